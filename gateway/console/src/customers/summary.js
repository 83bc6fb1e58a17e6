// The few figures that say how a customer stands.

import { dayText } from "../statements/period.js";
import { facts } from "../ui/dom.js";
import { money } from "../ui/format.js";
import { amountOf } from "./budgets.js";

/** @param {Api.Overview} overview */
export function summary({ customer, package: offer, upcoming, budgets, currency }) {
  const bill = upcoming.map((statement) => money(statement.total, statement.currency));
  const credit = budgets.flatMap((budget) =>
    budget.currency && budget.credit_remaining !== null ? amountOf(budget)(budget.credit_remaining) : [],
  );
  const end = customer?.subscription?.cycle_end;
  return facts(
    [
      ["Package", offer?.name ?? "None"],
      ["Bill so far", bill.join("\n") || money(0, currency)],
      ["Credit left", credit.join("\n")],
      ["Cycle ends", end && dayText(end, "UTC")],
    ],
    "tiles summary",
  );
}
