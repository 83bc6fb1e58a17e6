// One of the limiter's collections, each of which is listed, added to, edited and deleted from in the same way.

import { call, path } from "../api.js";
import { may } from "../permissions.js";
import { ask, confirm, rowTools } from "../ui/dialog.js";
import { button, card, empty, h, note } from "../ui/dom.js";
import { edit } from "../ui/edit.js";
import { fromApi, pagedList } from "../ui/list.js";
import { action } from "../ui/notice.js";
import { warnings } from "../ui/problem.js";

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
 * @property {() => Promise<(member?: T) => import("../ui/dom.js").Child[]>} form Reads what its fields offer.
 * @property {(values: import("../ui/values.js").Values) => Record<string, unknown>} body
 * @property {string} invitation What to do when there are none.
 * @property {string} effect What deleting one does.
 * @property {(member: T) => string | false} [warning] What to say before one is written, if anything.
 * @property {(member: T) => string} [caution] What to say of one that was just written, if anything.
 * @property {[label: string, parameter: string]} [filter] A box that narrows the list.
 */

/** @template {Record<string, any>} T @param {Collection<T>} collection @param {() => unknown} changed */
export function collectionCard(collection, changed) {
  const { title, things, noun, id, label, columns, form, body, invitation, effect, warning, caution, filter } =
    collection;
  const route = `${ADMIN}/${things}`;
  const notice = h("div", { role: "status" });
  const done = () => [list.reload(), changed()];

  /** For one form. @param {string} method @param {string} place */
  function writer(method, place) {
    const warn = warnings();
    return async (/** @type {any} */ member, /** @type {string | null} */ etag = null) => {
      warn(warning?.(member));
      const stored = await call(method, place, { body: member, etag });
      const text = caution?.(stored);
      notice.replaceChildren(...(text ? [note(text)] : []));
      return stored;
    };
  }

  async function add() {
    const write = writer("POST", route);
    /** @param {import("../ui/values.js").Values} values */
    const submit = async (values) => `Created the ${noun} ${label(await write(body(values)))}.`;
    ask({ title: `New ${noun}`, fields: (await form())(), verb: "Create", submit, done });
  }

  /** @param {T} member */
  function tools(member) {
    const own = route + path`/${id(member)}`;
    const what = `the ${noun} ${label(member)}`;
    async function change() {
      const write = writer("PUT", own);
      await edit({
        what,
        read: () => call("GET", own),
        fields: await form(),
        body,
        save: ({ whole, etag }) => write(whole, etag),
        done,
      });
    }
    const remove = () => call("DELETE", own, { etag: member.etag }).then(() => notice.replaceChildren());
    return rowTools(label(member), change, () => confirm("Delete", what, effect, remove, done));
  }

  const narrowed = h("input", { type: "checkbox", change: () => list.reload() });
  /** @type {ReturnType<typeof pagedList>} */
  const list = pagedList({
    things,
    source: fromApi(route, things, () => (filter ? { [filter[1]]: narrowed.checked } : {})),
    columns: [...columns, may("full") && ["Actions", tools, "tools"]],
    none: () =>
      narrowed.checked
        ? empty(
            `No such ${things}`,
            button("Show them all", () => narrowed.click()),
          )
        : empty(`No ${title.toLowerCase()}`, invitation),
  });
  const buttons = [
    filter && h("label", { class: "toggle" }, narrowed, filter[0]),
    list.search,
    may("full") && action(`New ${noun}`, add),
  ];
  const reload = () => [notice.replaceChildren(), list.reload()];
  return { element: card(title, buttons, notice, list.element), reload };
}
