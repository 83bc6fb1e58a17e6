// Who changed what, newest first.

import { rowTool } from "../ui/dialog.js";
import { changeText } from "../ui/differences.js";
import { empty, h, name, note } from "../ui/dom.js";
import { moment, number } from "../ui/format.js";
import { customerLink } from "../ui/links.js";
import { cursorList } from "../ui/list.js";
import { caveat, fieldsOf, showEntry, titleOf } from "./entry.js";
import { customerOf, deed, label } from "./kinds.js";

/** A row shows this many of its changes. */
const MOST_SHOWN = 3;
/** They say which thing it is, which the row does already. */
const UNSAID = new Set(["id", "user id", "idempotency key", "owner", "hint", "created at", "created by"]);

/** @param {Api.AuditEntry} entry */
const author = ({ who, key_id }) => h("div", {}, name(who), key_id && note("with a key"));

/** @param {Api.AuditEntry} entry @param {string} [zone] */
function summary(entry, zone) {
  const changes = fieldsOf(entry, zone).filter(({ path, differs }) => differs && !UNSAID.has(path));
  /** @param {import("../ui/differences.js").Comparison} field */
  const text = (field) => (entry.before && entry.after ? changeText(field) : field.after || field.before);
  const warning = caveat(entry);
  return h(
    "div",
    {},
    ...changes.slice(0, MOST_SHOWN).map((field) => h("div", { class: "brief" }, `${field.path}: ${text(field)}`)),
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
  function thing(entry) {
    const customer = customerOf(entry) !== filter.user_id && customerOf(entry);
    const isNamed = Boolean(customer) && customer === entry.id;
    return h(
      "div",
      {},
      `${deed(entry)} `,
      isNamed ? customerLink(entry.id) : entry.id && name(label(entry)),
      customer && !isNamed && note("Customer ", customerLink(customer)),
    );
  }
  return cursorList({
    route: "/api/v1/audit",
    things: "entries",
    query: () => filter,
    /** @type {import("../ui/table.js").Column<Api.AuditEntry>[]} */
    columns: [
      ["When", (entry) => moment(entry.at, zone), "whole"],
      ["Who", author],
      ["Change", thing],
      ["Details", (entry) => summary(entry, zone)],
      ["Actions", (entry) => rowTool("View", `“${titleOf(entry)}”`, () => showEntry(entry, zone)), "tools"],
    ],
    none: () => empty("No changes on record"),
  });
}
