// Bars on a time axis, drawn at the width that they are given.

import { h, svg } from "../ui/dom.js";
import { number, short } from "../ui/format.js";
import { slotLabel, slots } from "./calendar.js";

/**
 * @typedef {Api.Series & { key: string, style: string }} Drawn
 * @typedef {import("./filter.js").Filter} Filter
 */

const [HEIGHT, TOP, BOTTOM, LEFT] = [240, 10, 26, 48];
const [LABEL_WIDTH, WIDEST_BAR] = [96, 96];

/** The least of 1, 2 or 5 times a power of ten that reaches `highest` in five steps. @param {number} highest */
function gridStep(highest) {
  const power = 10 ** Math.floor(Math.log10(highest / 5));
  return power * ([1, 2, 5].find((factor) => 5 * factor * power >= highest) ?? 10);
}

/** Each bar's slot in time, its series' place, and where it starts and ends. @param {Drawn[]} series @param {Filter} filter */
function barsOf(series, { granularity, zone, addsUp }) {
  const [calendar, label, tops] = [slots(granularity, zone), slotLabel(granularity, zone, "full"), new Map()];
  return series.flatMap(({ key, style, buckets }, place) =>
    buckets.map(({ start, value }) => {
      const slot = calendar.of(start);
      const low = addsUp ? (tops.get(slot) ?? 0) : 0;
      tops.set(slot, low + Number(value));
      const tip = `${label(Date.parse(start))}\n${key}: ${number(value)}`;
      return { slot, place, style, tip, low, high: low + Number(value) };
    }),
  );
}

/** @param {ReturnType<barsOf>} bars @param {number} abreast Bars in one slot. @param {Filter} filter @param {number} width */
function draw(bars, abreast, { granularity, zone, range }, width) {
  const calendar = slots(granularity, zone);
  const [first, last] = [Date.parse(range.from), Date.parse(range.to) - 1].map(calendar.ofWall);
  const pitch = (width - LEFT) / (last - first + 1);
  const highest = bars.reduce((highest, bar) => Math.max(highest, bar.high), 0) || 1;
  const grid = gridStep(highest);
  const lines = Math.ceil(highest / grid);
  const middleOf = (/** @type {number} */ slot) => LEFT + pitch * (slot - first + 0.5);
  const y = (/** @type {number} */ value) => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * value) / (lines * grid);

  const picture = svg("svg", { width, height: HEIGHT, role: "img", "aria-label": `Usage by the ${granularity}` });
  for (let line = 0; line <= lines; line++) {
    const at = y(line * grid);
    picture.append(svg("line", { x1: LEFT, x2: width, y1: at, y2: at }));
    picture.append(svg("text", { x: LEFT - 8, y: at + 4, "text-anchor": "end" }, short(line * grid)));
  }
  const label = slotLabel(granularity, "UTC", "short");
  for (let slot = first; middleOf(slot) < width - 24; slot += Math.ceil(LABEL_WIDTH / pitch)) {
    const place = { class: "time", x: middleOf(slot), y: HEIGHT - 6, "text-anchor": "middle" };
    picture.append(svg("text", place, label(calendar.wallOf(slot))));
  }
  const each = Math.min(pitch * 0.76, WIDEST_BAR) / abreast;
  for (const { slot, place, style, tip, low, high } of bars) {
    const x = middleOf(slot) + each * ((place % abreast) - abreast / 2);
    const box = { class: style, x, y: y(high), width: Math.max(each, 1), height: y(low) - y(high) };
    picture.append(svg("rect", box, svg("title", {}, tip)));
  }
  return picture;
}

/** @param {Drawn[]} series @param {Filter} filter */
export function chart(series, filter) {
  const [element, bars] = [h("div", { class: "chart" }), barsOf(series, filter)];
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width <= LEFT) return;
    element.replaceChildren(draw(bars, filter.addsUp ? 1 : series.length, filter, contentRect.width));
  }).observe(element);
  return element;
}
