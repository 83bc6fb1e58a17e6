// A statement's lines and its total, whether it is issued, previewed or still to come.

import { h, note } from "../ui/dom.js";
import { conditions, money, number } from "../ui/format.js";
import { table } from "../ui/table.js";
import { periodDays } from "./period.js";

/** @typedef {Api.Statement["lines"][number]} Line */

/** @param {number} seats */
export const seatsText = (seats) => `${number(seats)} seat${seats === 1 ? "" : "s"}`;

/** The price of every unit of a line, if that is all there is to it. @param {Line} line */
const onlyPrice = ({ rates = [] }) => (rates.length === 1 && !Number(rates[0].flat ?? 0) ? rates[0].per_unit : null);

/** Such as "$20.00 + $30.00 a seat each month". @param {Line} line @param {string} currency */
function termPrice({ term_price }, currency) {
  if (!term_price) return "";
  const { fee, seat_fee, interval } = term_price;
  const parts = [
    Number(fee) && money(fee ?? 0, currency),
    Number(seat_fee) && `${money(seat_fee ?? 0, currency)} a seat`,
  ];
  return `${parts.filter(Boolean).join(" + ")} each ${interval}`;
}

/** What it is, and then how it came about. @param {Line} line @param {Api.Statement} statement @returns {string[]} */
function words(line, { currency, timezone }) {
  const { metric, description, seats, rates = [], grants = [] } = line;
  const [days, isNegative] = [line.from && periodDays(line, timezone), Number(line.amount) < 0];
  /** @param {Line["rates"][number]} rate */
  function rateText({ units, per_unit, flat, amount }) {
    const extra = Number(flat ?? 0) ? ` + ${money(flat ?? 0, currency)}` : "";
    return `${number(units ?? 0)} × ${money(per_unit ?? 0, currency)}${extra} = ${money(amount, currency)}`;
  }
  /** @param {Line["grants"][number]} grant */
  const grantText = (grant) =>
    [grant.description || "Credit", grants.length > 1 && money(grant.amount, currency)].filter(Boolean).join(": ");
  return {
    usage: () => [metric ?? "", conditions(line.when), ...(onlyPrice(line) === null ? rates.map(rateText) : [])],
    credit: () => ["Paid from credit", ...grants.map(grantText)],
    adjustment: () => [`Adjustment to ${metric ?? `the ${description}`}`, days],
    charge: () => [description, days],
    fee: () => [
      `${isNegative ? "Unused time on" : "Fee for"} ${line.package}${seats && seats > 1 ? `, ${seatsText(seats)}` : ""}`,
      days,
      termPrice(line, currency),
    ],
    minimum: () => ["Minimum spend", "What usage fell short of it"],
    waiver: () => ["Usage waived", "The package does not bill it"],
    balance: () => ["Balance", isNegative ? "From the last statement" : "Carried to the next statement"],
  }[line.kind]();
}

/** @param {Api.Statement} statement */
export function linesTable(statement, totalLabel = "Total") {
  const { currency, lines, total } = statement;
  /** @param {Line} line */
  function item(line) {
    const [title, ...details] = words(line, statement);
    return h("div", {}, title, ...details.map((detail) => detail && note(detail)));
  }
  /** @param {Line} line */
  function unitPrice(line) {
    const price = onlyPrice(line);
    return price !== null && money(price, currency);
  }
  const hasUnits = lines.some(({ units }) => Number(units));
  /** @type {import("../ui/table.js").Columns<Line>} */
  const columns = [
    ["Item", item],
    hasUnits && ["Quantity", ({ units }) => Number(units) !== 0 && number(units ?? 0), "figure"],
    hasUnits && ["Unit price", unitPrice, "figure"],
    ["Amount", (line) => money(line.amount, currency), "figure"],
  ];
  const sum = [h("span", {}, `${totalLabel}, ${currency}`), h("strong", {}, money(total, currency))];
  return h("div", { class: "bill" }, table(columns, lines), h("p", { class: "spread total" }, ...sum));
}
