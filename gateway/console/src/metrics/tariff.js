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
const MODES = Object.entries({ graduated: "Each unit at its own step", volume: "All units at the step reached" });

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
    "Steps",
    steps.length > 0,
    repeated("In place of one price. The last has no end", "step", steps, (step) => [
      field("Up to", "up_to", { type: "amount", value: step?.up_to }),
      field("Each unit", "per_unit", { type: "amount", value: step?.per_unit, required: true }),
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
  const { rules = [] } = price;
  const dimensions = [...new Set([...metric.dimensions, ...rules.flatMap((rule) => Object.keys(rule.when ?? {}))])];
  const kept = rules.slice(MOST_RULES);
  /** @param {Rule} [rule] */
  const ruleFields = (rule = {}) => [
    ...dimensions.map((name, n) => field(name, `when-${n}`, { value: rule.when?.[name], placeholder: "Any" })),
    field("Rule's price", "per_unit", { type: "amount", value: rule.per_unit }),
    stepFields({ mode: price.mode, ...rule }),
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
