// Who changed what, newest first.

import { rowTool } from "../ui/dialog.js";
import { changeText, differences } from "../ui/differences.js";
import { empty, h, name, note } from "../ui/dom.js";
import { moment, number } from "../ui/format.js";
import { customerLink } from "../ui/links.js";
import { cursorList } from "../ui/list.js";
import { caveat, showEntry, titleOf, verbOf } from "./entry.js";

/** A row shows this many of its changes. */
const MOST_SHOWN = 3;

/** @param {Api.AuditEntry} entry */
const author = ({ who, key_id }) => h("div", {}, name(who), key_id && note("with a key"));

/** @param {Api.AuditEntry} entry */
function summary(entry) {
  const changes = entry.before && entry.after ? [...differences(entry.before, entry.after).values()] : [];
  const warning = caveat(entry);
  return h(
    "div",
    {},
    ...changes.slice(0, MOST_SHOWN).map((field) => h("div", { class: "brief" }, `${field.path}: ${changeText(field)}`)),
    changes.length > MOST_SHOWN && note(`and ${number(changes.length - MOST_SHOWN)} more`),
    warning && note(warning),
  );
}

/**
 * It needs `may("read", "admin")`, and loads at once.
 * @param {import("../api.js").Query} filter As the API takes it. Times are shown in its `timezone`, or else the browser's.
 */
export function auditEntries(filter) {
  const zone = filter.timezone ? `${filter.timezone}` : undefined;
  /** @param {Api.AuditEntry} entry */
  const thing = (entry) =>
    h(
      "div",
      {},
      `${verbOf(entry)} ${entry.what} `,
      entry.id && name(entry.id),
      entry.user_id && entry.user_id !== filter.user_id && note("Customer ", customerLink(entry.user_id)),
    );
  return cursorList({
    route: "/api/v1/audit",
    things: "entries",
    query: () => filter,
    /** @type {import("../ui/table.js").Column<Api.AuditEntry>[]} */
    columns: [
      ["When", (entry) => moment(entry.at, zone), "whole"],
      ["Who", author],
      ["Change", thing],
      ["What differs", summary],
      ["Actions", (entry) => rowTool("View", titleOf(entry), () => showEntry(entry, zone)), "tools"],
    ],
    none: () => empty("No changes on record"),
  });
}
