import { h } from "./dom.js";

/**
 * @template T
 * @typedef {[title: string, cell: (row: T) => import("./dom.js").Child, style?: "figure" | "tools" | "whole"]} Column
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
  return h("div", { class: "scroll" }, h("table", {}, h("thead", {}, h("tr", {}, ...titles)), body));
}
