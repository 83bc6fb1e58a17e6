// One of the limiter's collections, each of which is listed, added to, edited and deleted from in the same way.

import { call, path } from "../api.js";
import { ask, askToDelete, rowTools } from "../ui/dialog.js";
import { button, card, empty, h, note } from "../ui/dom.js";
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
 * @property {(member: T) => string} [caution] What to say of one that was just written, if anything.
 */

/** @template T @param {Collection<T>} collection @param {() => unknown} changed */
export function collectionCard(collection, changed) {
  const { title, things, noun, id, label, columns, fields, body, invitation, effect, caution } = collection;
  const route = `${ADMIN}/${things}`;
  const notice = h("div", { role: "status" });
  /** @param {string} method @param {string} place @param {unknown} [body] */
  async function write(method, place, body) {
    const stored = await call(method, place, { body });
    const text = body ? caution?.(stored) : "";
    notice.replaceChildren(...(text ? [note(text)] : []));
  }
  const done = () => [list.reload(), changed()];
  /** @param {T} member */
  function tools(member) {
    const own = route + path`/${id(member)}`;
    const what = `the ${noun} ${label(member)}`;
    return rowTools(
      label(member),
      () => ask(`Edit ${what}`, fields(member), "Save", (values) => write("PUT", own, body(values, member)), done),
      () => askToDelete(what, effect, () => write("DELETE", own), done),
    );
  }
  const add = () => ask(`New ${noun}`, fields(), "Create", (values) => write("POST", route, body(values)), done);
  const list = pagedList({
    route,
    things,
    columns: [...columns, ["Actions", tools, "tools"]],
    none: () => empty(`No ${title.toLowerCase()}`, invitation),
  });
  const reload = () => [notice.replaceChildren(), list.reload()];
  return { element: card(title, [list.search, button(`New ${noun}`, add)], notice, list.element), reload };
}
