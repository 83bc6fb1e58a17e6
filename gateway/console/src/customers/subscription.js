// The package that a customer is on, and what is to follow it. The portal shows it too.

import { packageLink } from "../packages/catalog.js";
import { creditText, featuresText, feeText, minimumText } from "../packages/words.js";
import { may } from "../permissions.js";
import { seatsText } from "../statements/lines.js";
import { periodText } from "../statements/period.js";
import { card, empty, facts, h } from "../ui/dom.js";
import { moment, number } from "../ui/format.js";

/** Cycles turn in UTC. @param {string} time */
export const cycleTime = (time) => `${moment(time, "UTC")} UTC`;

/** @param {Api.Customer} customer */
export const pendingOf = ({ subscription, pending }) => subscription?.pending ?? pending;

/** @param {string | null} id @param {number | null} seats */
export const choiceText = (id, seats) =>
  id ? `${id}${seats && seats > 1 ? `, ${seatsText(seats)}` : ""}` : "no package";

/** @param {Api.Customer} customer */
export function pendingText(customer) {
  const pending = pendingOf(customer);
  if (!pending) return "";
  const what = pending.package ? `Moves to ${choiceText(pending.package, pending.seats)}` : "The subscription ends";
  return `${what} on ${cycleTime(pending.at)}.`;
}

/** @param {NonNullable<Api.Customer["subscription"]>} subscription @param {Api.Package} offer @param {Api.UserBudget[]} budgets */
function terms({ version, seats, cycle_start: from, cycle_end: to, paid_until }, offer, budgets) {
  const isStaff = may("read", "meter:delegate");
  const { trial } = offer;
  return facts([
    ["Package", isStaff ? h("span", {}, packageLink(offer.id, offer.name), `, version ${version}`) : offer.name],
    ["Fee", feeText(offer)],
    ["Seats", (seats > 1 || Number(offer.seat_fee) > 0) && number(seats)],
    ["Included credit", creditText(offer, (metric) => budgets.find((budget) => budget.metric === metric)?.currency)],
    ["Minimum spend", minimumText(offer)],
    ["This cycle", `${periodText({ from, to }, "UTC")} UTC`],
    ["Trial ends", trial && `${cycleTime(to)}, and then ${trial.then || "no package"}`],
    ["Term ends", paid_until !== to && cycleTime(paid_until)],
    ["Features", isStaff && featuresText(offer)],
  ]);
}

/**
 * @param {Api.Overview} overview
 * @param {false | { header: import("../ui/dom.js").Child[], pending: Node }} [tools] Those of its header, and of a pending change.
 */
export function packageCard({ customer, package: offer, budgets }, tools) {
  const { header = [], pending = null } = tools || {};
  const change = customer && pendingText(customer);
  return card(
    "Package",
    header,
    change && h("div", { class: "problem caution spread" }, change, pending),
    customer?.subscription && offer ? terms(customer.subscription, offer, budgets) : empty("No package"),
  );
}
