// Tables, and the API's paged lists.

import { debounced } from "./debounce.js";
import { button, empty, h } from "./dom.js";
import { number } from "./format.js";
import { panel } from "./panel.js";

/**
 * @typedef {import("./dom.js").Child} Child
 */

/**
 * @template T
 * @typedef {[title: string, cell: (row: T) => Child, style?: "figure" | "tools"]} Column
 */

/**
 * On a narrow screen each row is a block, and a cell shows its column's title from `data-title`.
 * @template T
 * @param {Column<T>[]} columns @param {T[]} rows
 */
export function table(columns, rows) {
  const titles = columns.map(([title, , style]) => h("th", { scope: "col", class: style }, h("span", {}, title)));
  /** @param {T} row */
  const cells = (row) =>
    columns.map(([title, cell, style]) => h("td", { class: style, "data-title": title }, cell(row)));
  const body = h("tbody", {}, ...rows.map((row) => h("tr", {}, ...cells(row))));
  return h("table", {}, h("thead", {}, h("tr", {}, ...titles)), body);
}

/**
 * One of the API's lists, a page at a time. `search` is a box for the caller to place, if the list takes `q`.
 * @template T
 * @param {object} list
 * @param {string} list.route
 * @param {string} list.things The field of the reply that holds them.
 * @param {Column<T>[]} list.columns
 * @param {() => Child} list.none What to show when there are none.
 * @param {string} [list.searched] Says what the search covers, where that could surprise.
 * @param {import("../api.js").Query} [list.query]
 */
export function pagedList({ route, things, columns, none, query = {}, searched = "" }) {
  let [page, q] = [1, ""];

  /** @param {import("./panel.js").Read} read @returns {Promise<Child[]>} */
  async function load(read) {
    const found = await read(route, { page_size: 10, ...query, page, q });
    const pages = Math.max(1, Math.ceil(found.total / found.page_size));
    if (page > pages) {
      page = pages;
      return load(read);
    }
    if (!found.total)
      return [q ? empty(`No ${things} match`, `${searched} Try other words, or clear the search.`) : none()];
    const pager = h(
      "div",
      { class: "pager" },
      h("span", {}, `Page ${number(page)} of ${number(pages)}, ${number(found.total)} ${things}`),
      button("Previous", () => turnTo(page - 1), { disabled: page === 1 }),
      button("Next", () => turnTo(page + 1), { disabled: page === pages }),
    );
    return [table(columns, found[things]), pages > 1 && pager];
  }

  const { element, reload } = panel(load);

  /** @param {number} number */
  function turnTo(number) {
    page = Math.max(1, number);
    return reload();
  }

  // It asks once typing pauses, since each request spends platform budget.
  const searchSoon = debounced(400, () => turnTo(1));
  const search = h("input", { type: "search", placeholder: "Search", "aria-label": `Search ${things}` });
  search.addEventListener("input", () => {
    q = search.value.trim();
    searchSoon();
  });
  return { element, search, reload };
}
