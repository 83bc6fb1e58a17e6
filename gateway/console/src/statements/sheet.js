// One statement, as a customer is sent it.

import { path } from "../api.js";
import { button, facts, h, heading, name, note } from "../ui/dom.js";
import { download } from "../ui/download.js";
import { conditions, money, number } from "../ui/format.js";
import { backLink } from "../ui/links.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { table } from "../ui/table.js";
import { STATEMENTS } from "./list.js";
import { periodText } from "./period.js";

/** @param {Api.Statement["lines"][number]} line @param {string} zone */
function item({ kind, metric, when, description, from, to, amount, seats, package: packageId }, zone) {
  const [title, detail] = {
    usage: () => [metric, conditions(when)],
    credit: () => ["Credit", `Paid from ${metric}`],
    adjustment: () => [`Adjustment to ${metric ?? `the ${description}`}`, periodText({ from, to }, zone)],
    charge: () => [description, ""],
    fee: () => [
      `${Number(amount) < 0 ? "Unused time on" : "Fee for"} ${packageId}${seats && seats > 1 ? `, ${number(seats)} seats` : ""}`,
      periodText({ from, to }, zone),
    ],
    minimum: () => ["Minimum", "What usage fell short of it"],
    waiver: () => ["Waiver", "Usage that the package does not bill"],
    balance: () => ["Balance", Number(amount) < 0 ? "From the last statement" : "Carried to the next statement"],
  }[kind]();
  return h("div", {}, title, detail && note(detail));
}

/** @param {Api.Statement} statement */
export function sheet(statement) {
  const { id, user_id, closed_at, currency, lines, total, timezone, payment } = statement;
  /** @type {import("../ui/table.js").Column<(typeof lines)[number]>[]} */
  const columns = [
    ["Item", (line) => item(line, timezone)],
    ["Quantity", ({ units }) => Number(units) !== 0 && number(units ?? 0), "figure"],
    ["Amount", (line) => money(line.amount, currency), "figure"],
  ];
  return h(
    "article",
    { class: "sheet" },
    facts([
      ["Customer", h("bdi", {}, user_id)],
      [statement.from === statement.to ? "Date" : "Period", periodText(statement, timezone)],
      ["Issued", closed_at && new Date(closed_at).toLocaleDateString(undefined, { dateStyle: "medium" })],
      ["Number", statement.number !== null && String(statement.number)],
      ["Id", id && name(id)],
      ["Payment", payment.status !== "open" && payment.status],
    ]),
    table(columns, lines),
    h("p", { class: "spread total" }, h("span", {}, `Total, ${currency}`), h("strong", {}, money(total, currency))),
  );
}

/** @param {string} id */
export function statementPage(id) {
  const route = STATEMENTS + path`/${id}`;
  const title = heading("Statement");
  const page = panel(async (read) => {
    /** @type {Api.Statement} */
    const statement = await read(route);
    const file = ["statement", statement.user_id, statement.from.slice(0, 10), statement.currency];
    // A browser names a PDF after it.
    if (title.isConnected) document.title = file.join(" ");
    title.append(
      action("Download CSV", () => download(route, {}, file)),
      button("Print, or save as PDF", () => print(), { class: "primary" }),
    );
    return [h("section", { class: "card" }, sheet(statement))];
  });
  return [backLink("statements", "All statements"), h("div", { class: "panel paper" }, title, page.element)];
}
