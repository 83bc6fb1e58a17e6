// What closing a period would bill, and then closing just that period.

import { call, hasCode } from "../api.js";
import { remember } from "../ui/address.js";
import { later } from "../ui/calendar.js";
import { ask, rowTool, show } from "../ui/dialog.js";
import { button, facts, h, name, note } from "../ui/dom.js";
import { money } from "../ui/format.js";
import { pagedList } from "../ui/list.js";
import { Caution } from "../ui/problem.js";
import { countText } from "./closes.js";
import { dayText } from "./period.js";
import { STATEMENTS } from "./route.js";
import { sheet } from "./sheet.js";

/** @typedef {{ from?: string, to: string, timezone: string, user_id?: string, all_users: boolean }} Period */

const PAGE_SIZE = 10;
const MOST_SKIPPED = 10;

/** @param {Period} period */
const datesText = ({ from, to, timezone }) =>
  `${from ? dayText(from, "UTC") : "the last close"} to ${dayText(later(to, -1), "UTC")} (${timezone})`;

/** @param {Api.Statement} statement */
function open(statement) {
  const close = button("Close the preview", () => dialog.close());
  const dialog = show("Preview", "wide", h("div", { class: "panel" }, sheet(statement), close));
}

/** @param {Period} period @param {() => unknown} done */
function askToClose(period, done) {
  let allow_gap = false;
  async function submit() {
    try {
      /** @type {Api.Closed} */
      const { total } = await call("POST", STATEMENTS, { body: { ...period, allow_gap } });
      return `Closed the period, with ${countText(total)}.`;
    } catch (error) {
      if (!hasCode(error, "period_gap")) throw error;
      allow_gap = true;
      throw new Caution(
        "This leaves a gap after the last close, which is not billed until you close it too. Nothing is closed yet. " +
          "Cancel and empty the first day to follow on, or press the button again to leave the gap.",
      );
    }
  }
  const effect =
    `This bills ${period.user_id ?? "everyone who has never subscribed"} from ${datesText(period)}, and cannot be undone. ` +
    "Whatever changes in that time later is adjusted on the next statement.";
  ask({ title: "Close the period?", fields: [h("p", {}, effect)], verb: "Close it", submit, done });
}

/**
 * Each reply costs the server a whole dry run, so the next is asked for only when its first page is.
 * @param {Period} period @param {Api.Closed} first @returns {import("../ui/list.js").Source<Api.Statement>}
 */
function previewed(period, first) {
  const replies = [first];
  const all = () => replies.flatMap((reply) => reply.statements);
  return async (read, page) => {
    while (all().length < page * PAGE_SIZE) {
      const { length } = replies;
      const { preview_cursor } = replies[length - 1];
      if (!preview_cursor) break;
      replies[length] = await read(STATEMENTS, {}, { ...period, dry_run: true, preview_cursor });
    }
    const total = replies.at(-1)?.preview_cursor ? first.total : all().length;
    return { items: all().slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE), total, size: PAGE_SIZE };
  };
}

/** @param {Period} period @param {() => unknown} done */
export async function preview(period, done) {
  /** @type {Api.Closed} */
  const first = await call("POST", STATEMENTS, { body: { ...period, dry_run: true }, onlyReads: true });
  const { statements, total, totals = [], skipped } = first;
  const issued = statements.filter((statement) => statement.id).length;
  // An unfinished close has drafts too, and can go on.
  const isClosed = issued > 0 && issued === statements.length && !first.preview_cursor;
  const summary = `From ${datesText(period)} ${isClosed ? "is already closed, with" : "would make"} ${countText(total)}.`;
  // The address may hold a page of the last preview.
  remember({ "statements.page": "" });
  const list = pagedList({
    things: "statements",
    source: previewed(period, first),
    columns: [
      ["Customer", (statement) => name(statement.user_id)],
      ["Total", (statement) => money(statement.total, statement.currency), "figure"],
      ["Actions", (statement) => rowTool("View", statement.user_id, () => open(statement)), "tools"],
    ],
    none: () => null,
  });
  const left = skipped.slice(0, MOST_SKIPPED).join(", ") + (skipped.length > MOST_SKIPPED ? " and more" : "");
  const close = !isClosed && button("Close this period", () => askToClose(period, done), { class: "primary" });
  return h(
    "div",
    { class: "panel" },
    h("div", { class: "spread" }, h("strong", { role: "status" }, summary), close),
    totals.length > 0 &&
      facts(
        totals.map(({ currency, total }) => [`Total, ${currency}`, money(total, currency)]),
        "tiles",
      ),
    left && note(`Left out, since a period of their own overlaps it: ${left}.`),
    list.element,
  );
}
