// The credit that a customer has now. The portal shows it too.

import { dayText } from "../statements/period.js";
import { card, empty, h, note } from "../ui/dom.js";
import { amountOf, quantity } from "./budgets.js";

/** @param {Api.UserBudget} budget */
function balance(budget) {
  const format = amountOf(budget);
  /** @param {Api.Grant} grant */
  function line({ description, status, effective_at, expires_at, units, remaining }) {
    const starts = status === "pending" && effective_at && `Starts ${dayText(effective_at, "UTC")}. `;
    const ends = expires_at ? `Expires ${dayText(expires_at, "UTC")}` : "Never expires";
    const left = h("div", { class: "figure" }, format(remaining), note(`of ${format(units)}`));
    return h("li", {}, h("div", {}, description || "Credit", note(starts, ends)), left);
  }
  const left = h("strong", {}, quantity(budget, budget.credit_remaining ?? 0));
  return h(
    "div",
    {},
    h("p", { class: "used-of" }, left, ` left for ${budget.metric}`),
    h("ul", { class: "grants" }, ...budget.grants.map(line)),
  );
}

/** @param {Api.Overview} overview @param {import("../ui/dom.js").Child[]} tools */
export function creditCard({ budgets }, ...tools) {
  const balances = budgets.filter((budget) => budget.credit_remaining !== null).map(balance);
  return card("Credit", tools, ...(balances.length ? balances : [empty("No credit")]));
}
