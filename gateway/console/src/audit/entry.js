// One change, with what it was before and after side by side.

import { show } from "../ui/dialog.js";
import { compare } from "../ui/differences.js";
import { badge, button, facts, h, name, note } from "../ui/dom.js";
import { instant } from "../ui/format.js";
import { customerLink } from "../ui/links.js";
import { table } from "../ui/table.js";
import { customerOf, deed, exists, label } from "./kinds.js";

/** @typedef {import("../ui/differences.js").Comparison} Comparison */

/** @param {Api.AuditEntry} entry */
export const titleOf = (entry) => `${deed(entry)} ${label(entry)}`.trim();

/** Why it does not show all that changed, if it does not. @param {Api.AuditEntry} entry */
export function caveat({ id, what, before, after, abridged }) {
  if (abridged) return "Abridged: it is large, so only some of what differs was kept.";
  if (exists(before) || exists(after)) return "";
  if (!id) return "Erased: the customer that it was about has been erased, and these details with it.";
  return what.startsWith("throttle ") ? "Private: only the plan's owner sees what changed." : "";
}

/** @param {Api.AuditEntry} entry @param {string} [zone] @returns {Comparison[]} */
export function fieldsOf({ before, after }, zone) {
  const isTime = (/** @type {string} */ text) => /^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(text) && !isNaN(Date.parse(text));
  const readable = (/** @type {string} */ text) => (isTime(text) ? instant(text, zone) : text);
  return compare(before, after).map((field) => ({
    ...field,
    before: readable(field.before),
    after: readable(field.after),
  }));
}

/** @type {import("../ui/table.js").Column<Comparison>[]} */
const COLUMNS = [
  ["Setting", ({ path, differs }) => h("span", {}, path, " ", differs && badge("differs", "warn"))],
  ["Before", ({ before, differs }) => before && h(differs ? "del" : "span", {}, before)],
  ["After", ({ after, differs }) => after && h(differs ? "ins" : "span", {}, after)],
];

/** @param {Api.AuditEntry} entry @param {string} [zone] */
export function showEntry(entry, zone) {
  const fields = fieldsOf(entry, zone).toSorted((a, b) => Number(b.differs) - Number(a.differs));
  // All of a thing that is made or deleted differs, so a mark would say nothing.
  const rows =
    exists(entry.before) && exists(entry.after) ? fields : fields.map((field) => ({ ...field, differs: false }));
  const [warning, customer] = [caveat(entry), customerOf(entry)];
  const about = facts([
    ["When", instant(entry.at, zone)],
    ["Who", name(entry.who)],
    ["With the key", entry.key_id && name(entry.key_id)],
    ["Its id", entry.id && name(entry.id)],
    ["Customer", customer && customerLink(customer)],
  ]);
  const comparison = rows.length > 0 && h("div", { class: "side-by-side" }, table(COLUMNS, rows));
  const close = button("Close", () => dialog.close());
  const content = [about, warning && note(warning), comparison, h("div", { class: "buttons" }, close)];
  const body = h("div", { class: "panel", tabindex: -1, autofocus: true }, ...content);
  const dialog = show(titleOf(entry), "wide", body);
}
