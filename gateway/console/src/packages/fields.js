// A package's form.

import { priceForm } from "../metrics/tariff.js";
import { h, note } from "../ui/dom.js";
import { asChoices, checkbox, field, onlyIf, repeated, row } from "../ui/form.js";
import { Values } from "../ui/values.js";
import { packageChoices } from "./catalog.js";

/**
 * @typedef {Partial<Api.Package>} Draft
 * @typedef {{ metrics: Api.Metric[], packages: Api.Package[] }} Catalog What a package can name.
 */

const BILLED = { month: "Monthly, in advance", year: "Yearly, in advance", trial: "Never: it is a free trial" };
const FEATURE_KINDS = { true: "Included", false: "Not included", number: "A number", string: "Text" };

/** With the one that is chosen, even if it is no longer offered. @param {Api.Metric[]} metrics @param {string} [chosen] */
const metricChoices = (metrics, chosen) => asChoices([...metrics.map(({ name }) => name), ...(chosen ? [chosen] : [])]);

/** @param {Draft} offer @param {Catalog} catalog */
function feeFields({ id, fee, seat_fee, currency = "USD", interval, trial }, { packages }) {
  const billed = field("Fee is billed", "billed", {
    value: trial ? "trial" : interval,
    choices: Object.entries(BILLED),
  });
  const followers = packageChoices(packages.filter((other) => !other.trial && other.id !== id));
  return row(
    billed,
    onlyIf(
      billed,
      ({ value }) => value !== "trial",
      field("Flat fee", "fee", { type: "amount", value: fee, placeholder: "0" }),
      field("Fee per seat", "seat_fee", { type: "amount", value: seat_fee, placeholder: "0" }),
    ),
    onlyIf(
      billed,
      ({ value }) => value === "trial",
      field("Days of trial", "days", { type: "number", value: trial?.days, required: true }),
      field("After the trial", "then", { value: trial?.then, choices: [["", "No package"], ...followers] }),
    ),
    field("Currency", "currency", { value: currency, required: true }),
  );
}

/** @param {Draft} offer @param {Catalog} catalog */
function creditFields({ credits = [] }, { metrics }) {
  const creditable = metrics.filter((metric) => metric.wallet || (metric.quota && !metric.price));
  if (!creditable.length && !credits.length) return note("To include credit, first make a wallet under Metrics.");
  return repeated("Credit included each month", "credit", credits, (credit) => [
    field("Amount", "units", { type: "amount", value: credit?.units, required: true }),
    field("Credit for", "metric", { value: credit?.metric, choices: metricChoices(creditable, credit?.metric) }),
    field("Months it rolls over", "rollover", { type: "number", value: credit?.rollover_cycles, placeholder: "0" }),
    checkbox("Per seat", "per_seat", credit?.per_seat),
  ]);
}

/** @param {Draft} offer @param {Catalog} catalog */
function minimumFields({ minimum }, { metrics }) {
  const wallets = metricChoices(
    metrics.filter((metric) => metric.wallet),
    minimum?.wallet,
  );
  return row(
    field("Minimum spend a month", "minimum", { type: "amount", value: minimum?.amount, placeholder: "None" }),
    field("A shortfall is paid from", "wallet", {
      value: minimum?.wallet,
      choices: [["", "The statement"], ...wallets],
    }),
  );
}

/** Each row is a price's own form, which depends on the row's metric. @param {Draft} offer @param {Catalog} catalog */
function pricesForm({ prices = {} }, { metrics }) {
  const priced = metrics.filter((metric) => !metric.sources);
  /** By the element that holds their fields. @type {WeakMap<Element, (values: Values) => object>} */
  const readers = new WeakMap();
  /** @param {[string, import("../metrics/tariff.js").Price]} [entry] */
  function fields([chosen, price] = [priced[0].name, {}]) {
    const choice = field("Metric", "price", { value: chosen, choices: metricChoices(priced, chosen) });
    const holder = h("div", { class: "price-form" });
    /** @param {string} name @param {typeof price} start */
    function show(name, start) {
      const form = priceForm(priced.find((metric) => metric.name === name) ?? priced[0], start, true);
      holder.replaceChildren(...form.fields.filter((part) => part !== false));
      holder.querySelector("[name=currency]")?.setAttribute("placeholder", "The package's");
      readers.set(holder, form.read);
    }
    choice.addEventListener("change", ({ target }) => {
      const typed = readers.get(holder)?.(new Values(/** @type {Element} */ (holder.parentElement)));
      // Rules name the dimensions of the metric that they were for.
      show(/** @type {HTMLSelectElement} */ (target).value, { ...typed, rules: [] });
    });
    show(chosen, price);
    return [choice, holder];
  }
  /** @param {Values} row */
  const readRow = (row) => readers.get(/** @type {Element} */ (row.root.querySelector(".price-form")))?.(row);
  return {
    element:
      priced.length > 0 &&
      repeated("Usage prices that differ from the list's", "price", Object.entries(prices), fields),
    read: (/** @type {Values} */ values) => values.named("price", readRow),
  };
}

/** @param {[string, unknown]} [entry] */
function featureFields([name, value] = ["", true]) {
  const isFlag = typeof value === "boolean";
  const kind = field("Is", "kind", {
    value: isFlag ? `${value}` : typeof value,
    choices: Object.entries(FEATURE_KINDS),
  });
  /** @param {string} wanted @param {"amount" | "text"} type */
  const box = (wanted, type) =>
    onlyIf(
      kind,
      (is) => is.value === wanted,
      field("Value", "value", { type, value: typeof value === wanted ? `${value}` : "", required: type === "amount" }),
    );
  return [
    field("Feature", "feature", { value: name, required: true }),
    kind,
    box("number", "amount"),
    box("string", "text"),
  ];
}

/** @param {Values} row */
function readFeature(row) {
  const [kind, value] = [row.text("kind"), row.text("value")];
  return kind === "string" ? value : kind === "number" ? Number(value) : kind === "true";
}

/** @param {string} title @param {string | false} effect @param {import("../ui/dom.js").Child[]} fields */
const part = (title, effect, ...fields) => [
  h("div", { class: "part" }, h("h3", {}, title), effect && note(effect)),
  ...fields,
];

/** @param {Draft} offer @param {Catalog} catalog */
export function packageForm(offer, catalog) {
  const { version, name, tier, platform_tier, features = {} } = offer;
  const prices = pricesForm(offer, catalog);
  const tiers = catalog.metrics.flatMap((metric) => Object.keys(metric.quota?.tiers ?? {}));
  const fields = [
    row(
      !version &&
        field("Id", "id", {
          required: true,
          placeholder: "pro",
          hint: "Lower-case letters, digits and -. It cannot be changed.",
        }),
      field("Name", "name", { value: name, hint: "Customers read it." }),
    ),
    ...part(
      "Fee, credit and prices",
      !!version &&
        `A change here makes version ${version + 1}, for new subscribers. The others keep theirs until you migrate them.`,
      feeFields(offer, catalog),
      creditFields(offer, catalog),
      checkbox("Stop usage when the credit is spent, and never bill for it", "waive_usage", offer.waive_usage),
      minimumFields(offer, catalog),
      prices.element,
    ),
    ...part(
      "Limits and features",
      !!version && "A change here, or of the name, holds for every subscriber at once.",
      row(
        field("Limits tier", "tier", {
          value: tier,
          suggestions: tiers,
          hint: "The tier of this name in each quota and plan.",
        }),
        field("Platform tier", "platform_tier", { value: platform_tier, hint: "For its own calls to Snug." }),
      ),
      repeated("Features", "feature", Object.entries(features), featureFields),
    ),
  ];
  /** @param {Values} values */
  function read(values) {
    const [billed, least] = [values.text("billed"), values.amount("minimum")];
    return {
      ...Object.fromEntries(["name", "currency", "tier", "platform_tier"].map((name) => [name, values.text(name)])),
      fee: values.amount("fee"),
      seat_fee: values.amount("seat_fee"),
      interval: billed === "year" ? "year" : "month",
      trial: billed === "trial" ? { days: values.number("days"), then: values.text("then") } : null,
      credits: values.rows("credit").map((row) => ({
        metric: row.text("metric"),
        units: row.amount("units"),
        per_seat: row.flag("per_seat"),
        rollover_cycles: row.number("rollover") ?? 0,
      })),
      waive_usage: values.flag("waive_usage"),
      minimum: least && { amount: least, wallet: values.text("wallet") },
      prices: prices.read(values),
      features: values.named("feature", readFeature),
    };
  }
  return { fields, read };
}
