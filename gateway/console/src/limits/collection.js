// One of the limiter's collections, each of which is listed, added to, edited and deleted from in the same way.

import { call, path } from "../api.js";
import { ask, askToDelete, rowTools } from "../ui/dialog.js";
import { button, card, empty } from "../ui/dom.js";
import { pagedList } from "../ui/table.js";

export const ADMIN = "/api/v1/admin/rate-limits";

/**
 * @template T
 * @typedef {object} Collection
 * @property {string} title
 * @property {string} things Its name in the API.
 * @property {string} noun One member, for a person.
 * @property {(member: T) => string} id
 * @property {(member: T) => string} label
 * @property {import("../ui/table.js").Column<T>[]} columns
 * @property {(member?: T) => import("../ui/dom.js").Child[]} fields
 * @property {(values: import("../ui/form.js").Values, member?: T) => unknown} body
 * @property {string} invitation What to do when there are none.
 * @property {string} effect What deleting one does.
 */

/** @template T @param {Collection<T>} collection @param {() => unknown} changed */
export function collectionCard({ title, things, noun, id, label, columns, fields, body, invitation, effect }, changed) {
  const route = `${ADMIN}/${things}`;
  const done = () => [list.reload(), changed()];
  /** @param {T} member */
  function tools(member) {
    const own = route + path`/${id(member)}`;
    const what = `the ${noun} ${label(member)}`;
    return rowTools(
      label(member),
      () =>
        ask(`Edit ${what}`, fields(member), "Save", (values) => call("PUT", own, { body: body(values, member) }), done),
      () => askToDelete(what, effect, () => call("DELETE", own), done),
    );
  }
  const add = () =>
    ask(`New ${noun}`, fields(), "Create", (values) => call("POST", route, { body: body(values) }), done);
  const list = pagedList({
    route,
    things,
    columns: [...columns, ["Actions", tools, "tools"]],
    none: () => empty(`No ${title.toLowerCase()}`, invitation),
  });
  return card(title, [list.search, button(`New ${noun}`, add)], list.element);
}
