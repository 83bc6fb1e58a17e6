// One price, with its steps and rules: its form, and its words.

import { h, name, note } from "../ui/dom.js";
import { field, folded, repeated, row } from "../ui/form.js";
import { conditions, money, number } from "../ui/format.js";
import { fromItems, pagedList } from "../ui/list.js";

/**
 * @typedef {import("../ui/values.js").Values} Values
 * @typedef {Api.Schemas["meter.Price"]} Price
 * @typedef {Api.Schemas["meter.PriceRule"]} Rule
 */

/** A form with more would take seconds to open. The others are kept as they are. */
const MOST_RULES = 200;
const MODES = Object.entries({
  graduated: "Graduated: each unit at its own step",
  volume: "Volume: all units at the step reached",
});

/** @param {Price | Rule} rate @param {string} currency */
function rateText({ per_unit, steps, mode }, currency) {
  if (!steps?.length) return per_unit === null || per_unit === undefined ? "" : `${money(per_unit, currency)} each`;
  const parts = steps.map(({ up_to, per_unit, flat }) => {
    const extra = Number(flat) ? ` plus ${money(flat ?? 0, currency)}` : "";
    return `${money(per_unit ?? 0, currency)}${extra} ${up_to ? `up to ${number(up_to)}` : "beyond"}`;
  });
  return (mode === "volume" ? "By volume: " : "") + parts.join(", ");
}

/** @param {Price} price */
export function priceText(price) {
  if (price.factor !== null && price.factor !== undefined) return `${number(price.factor)} × the usual price`;
  const [count, base] = [price.rules?.length ?? 0, rateText(price, price.currency ?? "")];
  return [base, count && `${number(count)} rule${count > 1 ? "s" : ""}`].filter(Boolean).join(", and ") || "No price";
}

/**
 * What a price charges, with each step's mode spelt out, so that a rule keeps its own when the price's changes.
 * @param {Price} price @returns {Price}
 */
export function termsOf({ per_unit, currency, factor, steps, mode = "graduated", rules = [] }) {
  const own = rules.map((rule) => (rule.steps?.length ? { ...rule, mode: rule.mode ?? mode } : rule));
  return { per_unit, currency, factor, steps, mode: steps?.length ? mode : undefined, rules: own };
}

/** The API refuses two rules for the same usage too, but names them by their places in a list. @param {Price} price */
export function checkRules({ rules = [] }) {
  const seen = new Set();
  for (const { when = {} } of rules) {
    const key = JSON.stringify(Object.entries(when).sort());
    if (seen.has(key))
      throw new Error(`two rules are for ${conditions(when) || "any usage"}; remove one, or change what it is for`);
    seen.add(key);
  }
}

/** @param {Price} price */
export function rulesList({ rules = [], currency = "" }) {
  const list = pagedList({
    things: "rules",
    source: fromItems(rules, (rule) => conditions(rule.when)),
    columns: [
      ["When", (rule) => name(conditions(rule.when))],
      ["Price", (rule) => rateText(rule, currency), "figure"],
    ],
    none: () => null,
  });
  return h("div", { class: "panel" }, rules.length > 10 && list.search, list.element);
}

/** @param {Price | Rule} rate */
const stepFields = ({ steps = [], mode }) =>
  folded(
    "Price by quantity",
    steps.length > 0,
    repeated("Steps, in place of one price. Leave the last unit of the last step empty", "step", steps, (step) => [
      field("Last unit", "up_to", { type: "amount", value: step?.up_to }),
      field("Price of each", "per_unit", { type: "amount", value: step?.per_unit, required: true }),
      field("Flat fee", "flat", { type: "amount", value: step?.flat }),
    ]),
    field("Charge", "mode", { value: mode, choices: MODES }),
  );

/** @param {Values} values */
function readRate(values) {
  const step = (/** @type {Values} */ row) =>
    Object.fromEntries(["up_to", "per_unit", "flat"].map((name) => [name, row.amount(name)]));
  const steps = values.rows("step").map(step);
  return { per_unit: values.amount("per_unit"), ...(steps.length ? { steps, mode: values.text("mode") } : {}) };
}

/**
 * @param {Api.Metric} metric @param {Price} price What the form starts from.
 * @param {boolean} isOwn Only a customer's own price can be a factor.
 */
export function priceForm(metric, price, isOwn) {
  const { rules = [] } = termsOf(price);
  const dimensions = [...new Set([...metric.dimensions, ...rules.flatMap((rule) => Object.keys(rule.when ?? {}))])];
  const kept = rules.slice(MOST_RULES);
  /** @param {Rule} [rule] */
  const ruleFields = (rule = {}) => [
    ...dimensions.map((name, n) => field(name, `when-${n}`, { value: rule.when?.[name], placeholder: "Any" })),
    field("Rule's price", "per_unit", { type: "amount", value: rule.per_unit }),
    stepFields(rule),
  ];
  /** @param {Values} values */
  function readRule(values) {
    const when = dimensions.map((name, n) => [name, values.text(`when-${n}`)]).filter(([, value]) => value);
    return { when: Object.fromEntries(when), ...readRate(values) };
  }
  const fields = [
    row(
      field("Price of a unit", "per_unit", { type: "amount", value: price.per_unit }),
      field("Currency", "currency", { value: price.currency, placeholder: metric.price?.currency ?? "USD" }),
      isOwn &&
        field("Or a factor", "factor", { type: "amount", value: price.factor, hint: "0.8 is 20% off the usual." }),
    ),
    stepFields(price),
    dimensions.length > 0 &&
      repeated("Rules. The one with the most conditions wins", "rule", rules.slice(0, MOST_RULES), ruleFields),
    kept.length > 0 && note(`${number(kept.length)} more rules are kept as they are.`),
  ];
  /** @param {Values} values */
  const read = (values) => ({
    ...readRate(values),
    currency: values.text("currency"),
    factor: values.amount("factor") ?? undefined,
    rules: [...values.rows("rule").map(readRule), ...kept],
  });
  return { fields, read };
}
