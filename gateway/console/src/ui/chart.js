// Bars on a time axis, drawn at the width that they are given.

import { h, svg } from "./dom.js";
import { short } from "./format.js";

/**
 * @typedef {{ slot: number, place: number, style: string, tip: string, low: number, high: number }} Bar
 * @typedef {object} Plot
 * @property {string} title
 * @property {Bar[]} bars Each has `low` under `high`, and may hang below zero.
 * @property {number} abreast Bars that stand side by side in one slot.
 * @property {number} first
 * @property {number} last
 * @property {(slot: number) => string} label
 */

const [HEIGHT, TOP, BOTTOM, LEFT] = [240, 10, 26, 48];
const [LABEL_WIDTH, WIDEST_BAR] = [96, 96];

/** The least of 1, 2 or 5 times a power of ten that reaches `highest` in five steps. @param {number} highest */
function gridStep(highest) {
  const power = 10 ** Math.floor(Math.log10(highest / 5));
  return power * ([1, 2, 5].find((factor) => 5 * factor * power >= highest) ?? 10);
}

/** @param {Plot} plot @param {number} width */
function draw({ title, bars, abreast, first, last, label }, width) {
  const pitch = (width - LEFT) / (last - first + 1);
  const lowest = bars.reduce((lowest, bar) => Math.min(lowest, bar.low), 0);
  const highest = bars.reduce((highest, bar) => Math.max(highest, bar.high), 0) || (lowest ? 0 : 1);
  const grid = gridStep(highest - lowest);
  const [bottom, top] = [Math.floor(lowest / grid), Math.ceil(highest / grid)];
  const middleOf = (/** @type {number} */ slot) => LEFT + pitch * (slot - first + 0.5);
  const y = (/** @type {number} */ value) => TOP + ((HEIGHT - BOTTOM - TOP) * (top - value / grid)) / (top - bottom);

  const picture = svg("svg", { width, height: HEIGHT, role: "img", "aria-label": title });
  for (let line = bottom; line <= top; line++) {
    const at = y(line * grid);
    picture.append(svg("line", { class: !line && "zero", x1: LEFT, x2: width, y1: at, y2: at }));
    picture.append(svg("text", { x: LEFT - 8, y: at + 4, "text-anchor": "end" }, short(line * grid || 0)));
  }
  for (let slot = first; middleOf(slot) < width - 24; slot += Math.ceil(LABEL_WIDTH / pitch)) {
    const place = { class: "time", x: middleOf(slot), y: HEIGHT - 6, "text-anchor": "middle" };
    picture.append(svg("text", place, label(slot)));
  }
  const each = Math.min(pitch * 0.76, WIDEST_BAR) / abreast;
  for (const { slot, place, style, tip, low, high } of bars) {
    const x = middleOf(slot) + each * ((place % abreast) - abreast / 2);
    const box = { class: style, x, y: y(high), width: Math.max(each, 1), height: y(low) - y(high) };
    picture.append(svg("rect", box, svg("title", {}, tip)));
  }
  return picture;
}

/** @param {Plot} plot */
export function chart(plot) {
  const element = h("div", { class: "chart" });
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width > LEFT) element.replaceChildren(draw(plot, contentRect.width));
  }).observe(element);
  return element;
}
