import { bar, h } from "./dom.js";
import { number } from "./format.js";

/** @typedef {{ label: Node, value: Api.Amount }} Place */

/** Highest first. @param {Place[]} places @param {(value: Api.Amount) => string} format */
export function ranking(places, format = number, style = "used") {
  const line = (/** @type {Place} */ { label, value }) =>
    h(
      "li",
      {},
      label,
      h("span", { class: "track" }, bar(style, Number(value) / Number(places[0].value))),
      h("span", { class: "figure" }, format(value)),
    );
  return h("ol", { class: "ranking" }, ...places.map(line));
}
