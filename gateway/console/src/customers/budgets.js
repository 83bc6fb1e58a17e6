// A customer's usage against its limits. The portal shows it too.

import { may } from "../permissions.js";
import { addressOf } from "../ui/address.js";
import { card, empty, h, note } from "../ui/dom.js";
import { money, number } from "../ui/format.js";
import { standing, track } from "../usage/budget.js";

/** How its amounts are written. @param {Api.UserBudget} [budget] @returns {typeof number} */
export const amountOf = (budget) => (value) => (budget?.currency ? money(value, budget.currency) : number(value));

/** With its unit. @param {Api.UserBudget} budget @param {Api.Amount} value */
export const quantity = (budget, value) =>
  [amountOf(budget)(value), !budget.currency && budget.unit].filter(Boolean).join(" ");

/** It need not be the cycle that the bill is for. @param {Api.Budget} check */
function windowText({ window_start, window_end }) {
  if (!window_start || !window_end) return "Prepaid, so it never resets";
  const day = /** @type {const} */ ({ month: "short", day: "numeric", timeZone: "UTC" });
  const end = new Date(window_end).toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" });
  return `From ${new Date(window_start).toLocaleDateString(undefined, day)} until ${end} UTC`;
}

/** @param {Api.UserBudget} budget @param {Api.Overview} overview */
function line(budget, { user_id: user, budgets }) {
  const { metric, description, check } = budget;
  const { current_usage, reserved_units, soft_limit, hard_limit, remaining } = check;
  const format = amountOf(budget);
  const feeds = budgets.filter((other) => budget.feeds.includes(other.metric));
  const title = may("read") ? h("a", { href: addressOf("usage", { metric, user }) }, metric) : h("strong", {}, metric);
  const details = [
    remaining !== null && `${format(remaining)} left`,
    Number(reserved_units) !== 0 && `${format(reserved_units)} reserved`,
    soft_limit !== null && `soft limit ${format(soft_limit)}`,
  ];
  const used =
    hard_limit === null
      ? [quantity(budget, current_usage)]
      : [format(current_usage), ` of ${quantity(budget, hard_limit)}`];
  return h(
    "li",
    {},
    h("div", { class: "spread" }, title, standing(check, user, feeds)),
    description && note(description),
    h("p", { class: "used-of" }, h("strong", {}, used[0]), used[1]),
    (hard_limit ?? soft_limit) !== null && track(check, "track"),
    details.some(Boolean) && note(details.filter(Boolean).join(" · ")),
    note(windowText(check)),
  );
}

/** @param {Api.Overview} overview */
export function budgetsCard(overview) {
  /** Money first, and then whatever else has a limit. @param {Api.UserBudget} budget */
  const weight = ({ currency, check }) => (currency ? 2 : check.hard_limit === null ? 0 : 1);
  const lines = overview.budgets.toSorted((a, b) => weight(b) - weight(a)).map((budget) => line(budget, overview));
  return card("Usage", [], lines.length ? h("ul", { class: "budgets" }, ...lines) : empty("No usage yet"));
}
