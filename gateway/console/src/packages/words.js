// A package's terms, in words.

import { priceText } from "../metrics/tariff.js";
import { money, number } from "../ui/format.js";

/** @param {Api.Package} offer */
export function feeText({ fee, seat_fee, currency, interval, trial }) {
  if (trial) return `Free for ${number(trial.days)} day${trial.days === 1 ? "" : "s"}`;
  const parts = [
    Number(fee) > 0 && money(fee, currency),
    Number(seat_fee) > 0 && `${money(seat_fee, currency)} per seat`,
  ];
  return parts.some(Boolean) ? `${parts.filter(Boolean).join(" + ")} a ${interval}` : "No fee";
}

/** @typedef {(metric: string) => string | null | undefined} CurrencyOf That of a metric whose units are money. */

/** @param {Api.Package} offer @param {CurrencyOf} currencyOf */
export function creditText({ credits = [] }, currencyOf) {
  /** @param {Api.Package["credits"][number]} credit */
  function line({ metric, units, per_seat, rollover_cycles: months }) {
    const currency = currencyOf(metric);
    const size = `${currency ? money(units, currency) : number(units)} of ${metric}${per_seat ? " per seat" : ""} a month`;
    return months ? `${size}, kept for ${months} more` : size;
  }
  return credits.map(line).join("\n");
}

/** @param {Api.Package} offer */
export const minimumText = ({ minimum, currency }) =>
  minimum
    ? `${money(minimum.amount, currency)} a month${minimum.wallet ? `, payable from ${minimum.wallet}` : ""}`
    : "";

/** @param {Api.Package} offer */
const pricesText = ({ prices = {} }) =>
  Object.entries(prices)
    .map(([metric, price]) => `${metric}: ${priceText(price)}`)
    .join("\n");

/** @param {unknown} value */
export const featureText = (value) => (value === true ? "Yes" : value === false ? "No" : `${value ?? ""}`);

/** @param {Api.Package} offer */
export const featuresText = ({ features = {} }) =>
  Object.entries(features)
    .map(([name, value]) => `${name}: ${featureText(value)}`)
    .join("\n");

/** @typedef {[label: string, text: (offer: Api.Package) => string]} Term */

/** Those that a subscriber keeps, since a change of one makes a new version. @param {Api.Metric[]} metrics @returns {Term[]} */
export const versionedTerms = (metrics) => [
  ["Fee", feeText],
  ["After the trial", ({ trial }) => (trial ? trial.then || "No package" : "")],
  [
    "Included credit",
    (offer) => creditText(offer, (name) => metrics.find((it) => it.name === name)?.sources?.currency),
  ],
  ["Beyond the credit", (offer) => (offer.waive_usage ? "Refused, and never billed" : "Billed")],
  ["Usage prices", (offer) => pricesText(offer) || "List prices"],
  ["Minimum spend", minimumText],
];

/** @type {Term[]} */
export const TIERS = [
  ["Limits tier", (offer) => offer.tier],
  ["Platform tier", (offer) => offer.platform_tier],
];
