// One currency's revenue, of all packages or of one: its totals, its chart and its tables.

import { monthText } from "../statements/period.js";
import { addressOf, remember, settings } from "../ui/address.js";
import { card, facts, h, note } from "../ui/dom.js";
import { asChoices, options } from "../ui/form.js";
import { money } from "../ui/format.js";
import { asOf } from "../ui/fresh.js";
import { table } from "../ui/table.js";
import { byKind, byPackage, revenueChart } from "./chart.js";
import { PARTS, packageName } from "./parts.js";

/** No package's id starts so. */
const NONE = "-";
const SPLITS = { "": "By kind", package: "By package" };
const MEANING =
  "A statement counts in the month in which its period ends, and a void one nowhere. " +
  "Other is minimums, charges, adjustments and balances.";

/** @param {Api.Revenue} sums */
const packageKey = (sums) => sums.package ?? NONE;

/** A link to the statements that are so. @param {Api.Revenue} sums @param {"open" | "failed"} payment */
function unpaid(sums, payment) {
  const [text, month] = [money(sums[payment], sums.currency), sums.month ?? ""];
  return Number(sums[payment]) ? h("a", { href: addressOf("statements", { month, payment }) }, text) : text;
}

/** @param {Api.RevenueSum} name @param {string} label @returns {import("../ui/table.js").Column<Api.Revenue>} */
const sumColumn = (name, label) => [label, (sums) => money(sums[name], sums.currency), "figure"];

const SUM_COLUMNS = [...PARTS.map(([name, label]) => sumColumn(name, label)), sumColumn("total", "Total")];

/** The settings that it can honour, and the sums that they choose. @param {Api.RevenueReport} report */
function chosenOf(report) {
  const given = settings();
  const largest = report.totals.toSorted((a, b) => Number(b.total) - Number(a.total))[0];
  const whole = report.totals.find((sums) => sums.currency === given.get("currency")) ?? largest;
  const [packages, months, rows] = [report.packages, report.months, report.rows].map((list) =>
    list.filter((sums) => sums.currency === whole.currency),
  );
  const one = packages.find((sums) => packageKey(sums) === given.get("package"));
  const axis = months.map((sums) => sums.month ?? "");
  const own = one ? rows.filter((sums) => sums.package === one.package) : months;
  return { total: one ?? whole, one, packages, rows, axis, months: own, split: one ? "" : (given.get("split") ?? "") };
}

/** @param {Api.RevenueReport} report */
export function reportView(report) {
  const element = h("div", { class: "panel" });

  /** @param {string} label @param {string} name @param {[string, string][]} choices @param {string} value */
  function choice(label, name, choices, value) {
    function change() {
      remember({ [name]: select.value });
      show();
      [...element.querySelectorAll("select")].find((other) => other.name === name)?.focus();
    }
    const select = h("select", { "aria-label": label, name, change }, ...options(choices, value));
    return select;
  }

  function show() {
    const { total, one, packages, rows, axis, months, split } = chosenOf(report);
    const { currency } = total;
    /** @type {[string, string][]} */
    const offered = packages.map((sums) => [packageKey(sums), packageName(sums)]);
    const tools = [
      choice("Currency", "currency", asChoices(report.totals.map((sums) => sums.currency)), currency),
      choice("Package", "package", [["", "All packages"], ...offered], one ? packageKey(one) : ""),
      !one && choice("Split", "split", Object.entries(SPLITS), split),
    ];
    const tiles = facts(
      [
        ["Billed", money(total.total, currency)],
        ["Paid", money(total.paid, currency)],
        ["Open", unpaid(total, "open")],
        ["Failed", unpaid(total, "failed")],
        ["Void", Number(total.voided) !== 0 && money(total.voided, currency)],
      ],
      "tiles summary",
    );
    const series = split === "package" ? byPackage(packages, rows) : byKind(total, months);
    /** @type {import("../ui/table.js").Columns<Api.Revenue>} */
    const monthly = [
      ["Month", (sums) => monthText(sums.month ?? ""), "whole"],
      ...SUM_COLUMNS,
      ["Open", (sums) => unpaid(sums, "open"), "figure"],
      ["Failed", (sums) => unpaid(sums, "failed"), "figure"],
    ];
    const unpaidSums = [sumColumn("open", "Open"), sumColumn("failed", "Failed")];
    element.replaceChildren(
      tiles,
      card("By month", tools, revenueChart(series, axis, currency)),
      card("By package", [], table([["Package", packageName], ...SUM_COLUMNS, ...unpaidSums], packages)),
      card("Months", [asOf(report.as_of)], table(monthly, months.toReversed()), note(MEANING)),
    );
  }
  show();
  return element;
}
