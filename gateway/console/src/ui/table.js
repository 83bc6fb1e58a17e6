import { h } from "./dom.js";

/**
 * @template T
 * @typedef {[title: string, cell: (row: T) => import("./dom.js").Child, style?: "figure" | "tools" | "whole"]} Column
 */

/**
 * One that is `false` is left out, as for a user who may not use its buttons.
 * @template T
 * @typedef {(Column<T> | false)[]} Columns
 */

/**
 * On a narrow screen each row is a block, and a cell shows its column's title from `data-title`.
 * @template T
 * @param {Columns<T>} all @param {T[]} rows
 */
export function table(all, rows) {
  const columns = all.filter((column) => column !== false);
  const titles = columns.map(([title, , style]) => h("th", { scope: "col", class: style }, h("span", {}, title)));
  /** @param {T} row */
  const cells = (row) =>
    columns.map(([title, cell, style]) => h("td", { class: style, "data-title": title }, cell(row)));
  const body = h("tbody", {}, ...rows.map((row) => h("tr", {}, ...cells(row))));
  const content = h("table", {}, h("thead", {}, h("tr", {}, ...titles)), body);
  const element = h("div", { class: "scroll" }, content);
  // The keyboard must reach a table that scrolls, and need not stop at one that fits.
  const sizes = new ResizeObserver(() =>
    element.scrollWidth > element.clientWidth ? (element.tabIndex = 0) : element.removeAttribute("tabindex"),
  );
  [element, content].forEach((part) => sizes.observe(part));
  return element;
}
