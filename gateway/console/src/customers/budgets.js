// How a customer stands under each quota.

import { addressOf } from "../ui/address.js";
import { card, empty, h, name, note } from "../ui/dom.js";
import { amount, moment } from "../ui/format.js";
import { panel } from "../ui/panel.js";
import { table } from "../ui/table.js";
import { readBudget, standing, track } from "../usage/budget.js";

/** Each takes a request or two. */
const MOST_SHOWN = 8;

/** Those that say most about a customer come first: wallets, other budgets, and other quotas. @param {Api.Metric[]} metrics */
export function byWeight(metrics) {
  const weight = (/** @type {Api.Metric} */ { wallet, sources, quota }) => (wallet ? 3 : sources ? 2 : quota ? 1 : 0);
  return metrics.toSorted((a, b) => weight(b) - weight(a));
}

/** @param {string} user @param {Api.Metric[]} metrics */
export function budgetsCard(user, metrics) {
  const limited = metrics.filter((metric) => metric.quota || metric.sources);
  /** @type {import("../ui/table.js").Column<{ metric: Api.Metric, budget: Api.Standing }>[]} */
  const columns = [
    ["Metric", ({ metric }) => h("a", { href: addressOf("usage", { metric: metric.name, user }) }, name(metric.name))],
    ["Standing", ({ budget }) => h("div", { class: "standing" }, standing(budget, user), track(budget, "track"))],
    ["Used", ({ metric, budget }) => amount(metric)(budget.current_usage), "figure"],
    ["Reserved", ({ metric, budget }) => amount(metric)(budget.reserved_units), "figure"],
    [
      "Left",
      ({ metric, budget }) => (budget.remaining === null ? "No limit" : amount(metric)(budget.remaining)),
      "figure",
    ],
    ["Until", ({ budget }) => (budget.window_end ? moment(budget.window_end) : "Prepaid"), "figure"],
  ];
  const { element, reload } = panel(async (read) => {
    if (!limited.length) return [empty("No metric has a quota")];
    const rowOf = async (/** @type {Api.Metric} */ metric) => ({
      metric,
      budget: await readBudget(read, metric, user),
    });
    const rows = await Promise.all(limited.slice(0, MOST_SHOWN).map(rowOf));
    const more = limited.length > MOST_SHOWN && note(`Usage has the other ${limited.length - MOST_SHOWN} quotas.`);
    return [table(columns, rows), more];
  });
  return { element: card("Budgets", [note("In their current windows")], element), reload };
}
