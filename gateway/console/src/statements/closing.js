// Previews a period, and then closes just what was previewed.

import { call } from "../api.js";
import { dateOf, later } from "../ui/calendar.js";
import { ask, rowTool, show } from "../ui/dialog.js";
import { button, card, h, name, note } from "../ui/dom.js";
import { checkbox, field, form, row, zoneField } from "../ui/form.js";
import { money, number } from "../ui/format.js";
import { fromItems, pagedList } from "../ui/list.js";
import { STATEMENTS } from "./list.js";
import { sheet } from "./sheet.js";

/**
 * @typedef {{ from?: string, to: string, timezone: string, allow_gap: boolean }} Span
 * @typedef {Span & { user_id?: string, all_users: boolean }} Period
 * @typedef {{ statements: Api.Statement[], total: number, skipped: string[] }} Closed
 */

/** @param {number} total */
const count = (total) => `${number(total)} statement${total === 1 ? "" : "s"}`;

/** @param {Api.Statement} statement */
function open(statement) {
  const close = button("Close the preview", () => dialog.close());
  const dialog = show("Preview", "wide", h("div", { class: "panel" }, sheet(statement), close));
}

/** @param {Period} period @param {Closed} closed @param {() => unknown} done */
function preview(period, { statements, total, skipped }, done) {
  const whom = period.user_id ?? "everyone who has never subscribed";
  const dates = `${period.from ?? "the time from the last close"} to ${later(period.to, -1)} (${period.timezone})`;
  async function submit() {
    /** @type {Closed} */
    const closed = await call("POST", STATEMENTS, { body: period });
    return `Closed the period, with ${count(closed.total)}.`;
  }
  const effect =
    `This bills ${whom} for ${dates}, and cannot be undone. Whatever changes in that time later is adjusted on the next ` +
    "statement. If it is cut short, close it again and it goes on.";
  const close = () => ask({ title: "Close the period?", fields: [h("p", {}, effect)], verb: "Close it", submit, done });

  const list = pagedList({
    things: "previews",
    source: fromItems(statements, () => ""),
    columns: [
      ["Customer", (statement) => name(statement.user_id)],
      ["Total", (statement) => money(statement.total, statement.currency), "figure"],
      ["Actions", (one) => rowTool("View", one.user_id, () => open(one)), "tools"],
    ],
    none: () => null,
  });
  const isClosed = statements.some((statement) => statement.id);
  const summary = `${dates.replace(/^t/, "T")} ${isClosed ? "is closed, with" : "would make"} ${count(total)}.`;
  const others = skipped.length > 10 ? `, and ${number(skipped.length - 10)} more` : "";
  return h(
    "div",
    { class: "panel" },
    h("div", { class: "spread" }, h("strong", {}, summary), button("Close this period", close)),
    total > statements.length && note(`These are the first ${statements.length}.`),
    skipped.length > 0 &&
      note(`Left out, since a period of their own overlaps it: ${skipped.slice(0, 10).join(", ")}${others}.`),
    list.element,
  );
}

/** @param {() => unknown} closed */
export function closingCard(closed) {
  const lastDay = later(`${dateOf(Date.now(), "UTC").slice(0, 8)}01`, -1);
  const result = h("div");
  let edits = 0;
  const clear = () => [edits++, result.replaceChildren()];

  /** @param {import("../ui/values.js").Values} values */
  async function look(values) {
    clear();
    const [asked, user] = [edits, values.text("user")];
    const range = {
      from: values.text("from") || undefined,
      to: later(values.text("to"), 1),
      timezone: values.text("zone") || "UTC",
      allow_gap: values.flag("allow_gap"),
    };
    const period = { ...range, user_id: user || undefined, all_users: !user };
    const found = await call("POST", STATEMENTS, { body: { ...period, dry_run: true }, onlyReads: true });
    if (asked === edits) result.replaceChildren(preview(period, found, () => [clear(), closed()]));
  }
  const fields = row(
    field("First day", "from", {
      type: "date",
      value: `${lastDay.slice(0, 8)}01`,
      hint: "Empty is from the last close.",
    }),
    field("Last day", "to", { type: "date", value: lastDay, required: true }),
    zoneField("zone"),
    field("For", "user", { placeholder: "Everyone" }),
    checkbox("Allow a gap", "allow_gap"),
  );
  const question = form([fields], "Preview", look);
  question.classList.add("inline");
  question.addEventListener("input", clear);
  return card("Close a period", [], question, result);
}
