// One change, with what it was before and after side by side.

import { show } from "../ui/dialog.js";
import { compare } from "../ui/differences.js";
import { badge, button, facts, h, name, note } from "../ui/dom.js";
import { instant } from "../ui/format.js";
import { customerLink } from "../ui/links.js";
import { table } from "../ui/table.js";

/** @typedef {import("../ui/differences.js").Comparison} Comparison */

/** @param {Api.AuditEntry} entry */
export const verbOf = ({ before, after }) => (!before === !after ? "Changed" : after ? "Created" : "Deleted");

/** @param {Api.AuditEntry} entry */
export const titleOf = ({ what, id }) => `${what} ${id}`.trim();

/** Why it does not show all that changed, if it does not. @param {Api.AuditEntry} entry */
export function caveat({ id, what, before, after, abridged }) {
  if (abridged) return "Abridged: it is large, so only some of what differs was kept.";
  if (before || after) return "";
  if (!id) return "Erased: the customer that it was about has been erased, and these details with it.";
  return /plan|override/.test(what) ? "Private: only the plan's owner sees what changed." : "";
}

/** @type {import("../ui/table.js").Column<Comparison>[]} */
const COLUMNS = [
  ["Setting", ({ path, differs }) => h("span", {}, path, " ", differs && badge("differs", "warn"))],
  ["Before", ({ before, differs }) => before && h(differs ? "del" : "span", {}, before)],
  ["After", ({ after, differs }) => after && h(differs ? "ins" : "span", {}, after)],
];

/** @param {Api.AuditEntry} entry @param {string} [zone] */
export function showEntry(entry, zone) {
  const fields = compare(entry.before, entry.after).toSorted((a, b) => Number(b.differs) - Number(a.differs));
  // All of a thing that is made or deleted differs, so a mark would say nothing.
  const rows = entry.before && entry.after ? fields : fields.map((field) => ({ ...field, differs: false }));
  const warning = caveat(entry);
  const about = facts([
    ["When", instant(entry.at, zone)],
    ["Who", name(entry.who)],
    ["With the key", entry.key_id && name(entry.key_id)],
    ["Customer", entry.user_id && customerLink(entry.user_id)],
  ]);
  const comparison = rows.length > 0 && h("div", { class: "comparison" }, table(COLUMNS, rows));
  const close = button("Close", () => dialog.close());
  const content = [about, warning && note(warning), comparison, h("div", { class: "buttons" }, close)];
  const body = h("div", { class: "panel", tabindex: -1, autofocus: true }, ...content);
  const dialog = show(`${verbOf(entry)} ${titleOf(entry)}`, "wide", body);
}
