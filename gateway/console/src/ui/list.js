// Lists that come a page at a time.

import { remember, settings } from "./address.js";
import { debounced } from "./debounce.js";
import { button, empty, h } from "./dom.js";
import { number } from "./format.js";
import { panel } from "./panel.js";
import { table } from "./table.js";
import { tidy } from "./values.js";

/**
 * @typedef {import("./dom.js").Child} Child
 * @typedef {import("./panel.js").Read} Read
 */

/**
 * @template T
 * @typedef {(read: Read, page: number, q: string) => Promise<{ items: T[], total: number, size: number }>} Source
 */

/**
 * One of the API's lists. `query` is asked at each load.
 * @param {string} route @param {string} things @param {() => import("../api.js").Query} query @returns {Source<any>}
 */
export const fromApi =
  (route, things, query = () => ({})) =>
  async (read, page, q) => {
    const found = await read(route, { page_size: 10, ...query(), page, q });
    return { items: found[things], total: found.total, size: found.page_size };
  };

/** Items that are all at hand. @template T @param {T[]} all @param {(item: T) => string} textOf @returns {Source<T>} */
export const fromItems =
  (all, textOf, size = 10) =>
  async (_read, page, q) => {
    const words = q.toLowerCase().split(/\s+/);
    const found = all.filter((item) => words.every((word) => textOf(item).toLowerCase().includes(word)));
    return { items: found.slice((page - 1) * size, page * size), total: found.length, size };
  };

/** Every page of a list that the API keeps short. @param {Read} read @param {string} route @param {string} things */
export async function readAll(read, route, things) {
  const all = [];
  for (let page = 1; ; page++) {
    const found = await read(route, { page, page_size: 100 });
    all.push(...found[things]);
    if (page * found.page_size >= found.total) return all;
  }
}

/** It asks once typing pauses, since each request spends platform budget. @param {string} label @param {string} value @param {(text: string) => unknown} search */
export function searchBox(label, value, search) {
  const box = h("input", { type: "search", placeholder: "Search", "aria-label": label, value });
  const searchSoon = debounced(400, () => box.isConnected && search(tidy(box.value)));
  box.addEventListener("input", searchSoon);
  return box;
}

/** @param {string} text @param {false | (() => unknown)} previous @param {false | (() => unknown)} next */
const pager = (text, previous, next) =>
  (previous || next) &&
  h(
    "div",
    { class: "pager" },
    h("span", {}, text),
    button("Previous", () => previous && previous(), { disabled: !previous }),
    button("Next", () => next && next(), { disabled: !next }),
  );

/**
 * A list with numbered pages. `search` is a box for the caller to place, if the source can search.
 * @template T
 * @param {object} list
 * @param {string} list.things
 * @param {Source<T>} list.source
 * @param {import("./table.js").Columns<T>} [list.columns]
 * @param {(items: T[]) => Child} [list.view] In place of a table of `columns`.
 * @param {() => Child} list.none What to show when there are none.
 */
export function pagedList({ things, source, columns = [], view = (items) => table(columns, items), none }) {
  let q = settings().get(`${things}.q`) ?? "";
  let page = Math.max(1, parseInt(settings().get(`${things}.page`) ?? "") || 1);

  /** @param {Read} read @returns {Promise<Child[]>} */
  async function load(read) {
    const { items, total, size } = await source(read, page, q);
    const pages = Math.max(1, Math.ceil(total / size));
    if (page > pages) {
      page = pages;
      return load(read);
    }
    if (!total) return [q ? empty(`No ${things} match`, "Try other words, or clear the search.") : none()];
    const place = `Page ${number(page)} of ${number(pages)}, ${number(total)} ${things}`;
    const turn = (/** @type {number} */ to) => to >= 1 && to <= pages && (() => turnTo(to));
    return [view(items), pager(place, turn(page - 1), turn(page + 1))];
  }

  const { element, reload } = panel(load);

  /** @param {number} number @param {string} words */
  function turnTo(number, words = q) {
    [page, q] = [number, words];
    remember({ [`${things}.q`]: q, [`${things}.page`]: page > 1 ? page : "" });
    return reload();
  }
  const search = searchBox(`Search ${things}`, q, (words) => turnTo(1, words));
  return { element, reload, restart: () => turnTo(1), search };
}

/**
 * A list that grows, and so is paged by cursor.
 * @template T
 * @param {object} list
 * @param {string} list.route
 * @param {string} list.things
 * @param {() => import("../api.js").Query} list.query
 * @param {import("./table.js").Columns<T>} list.columns
 * @param {() => Child} list.none
 * @param {Record<string, any> | null} [list.first] A first page that is at hand, and saves the first load its call.
 */
export function cursorList({ route, things, query, columns, none, first }) {
  /** Of this page and those before it. @type {string[]} */
  let cursors = [];
  /** @param {string[]} others */
  function turnTo(others) {
    cursors = others;
    return reload();
  }
  /** @type {ReturnType<typeof panel>} */
  const { element, reload } = panel(async (read) => {
    const trail = cursors;
    const found = first ?? (await read(route, { page_size: 10, ...query(), cursor: trail.at(-1) }));
    first = null;
    if (!found[things].length && !trail.length) return [none()];
    const previous = trail.length > 0 && (() => turnTo(trail.slice(0, -1)));
    const next = !!found.next_cursor && (() => turnTo([...trail, found.next_cursor]));
    return [table(columns, found[things]), pager(`Page ${number(trail.length + 1)}`, previous, next)];
  });
  return { element, reload, restart: () => turnTo([]) };
}
