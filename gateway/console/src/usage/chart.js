// Bars on a time axis, drawn at the width that they are given.

import { h, svg } from "../ui/dom.js";
import { number, short } from "../ui/format.js";

/**
 * @typedef {Api.Series & { key: string, style: string }} Drawn
 * @typedef {import("./filter.js").Granularity} Granularity
 * @typedef {{ stacked: boolean, span: number[], granularity: Granularity, zone: string }} Layout
 */

const [HEIGHT, TOP, BOTTOM, LEFT] = [240, 10, 26, 48];
const STEP_MS = { hour: 3_600_000, day: 86_400_000, month: 2_629_800_000 };
const LABEL_WIDTH = 96;

/** @param {Granularity} granularity @param {string} timeZone @param {boolean} withYear */
export function timeLabel(granularity, timeZone, withYear) {
  const { format } = new Intl.DateTimeFormat(undefined, {
    timeZone,
    year: withYear || granularity === "month" ? "numeric" : undefined,
    month: "short",
    day: granularity === "month" ? undefined : "numeric",
    hour: granularity === "hour" ? "numeric" : undefined,
  });
  return format;
}

/** The highest of 1, 2 or 5 times a power of ten that needs no more than five lines. @param {number} highest */
function gridStep(highest) {
  const power = 10 ** Math.floor(Math.log10(highest / 5));
  return power * ([1, 2, 5].find((factor) => 5 * factor * power >= highest) ?? 10);
}

/** Each bar's time, its series' place, and where it starts and ends. @param {Drawn[]} series @param {boolean} stacked */
function barsOf(series, stacked) {
  const tops = new Map();
  return series.flatMap(({ buckets }, place) =>
    buckets.map(({ start, value }) => {
      const low = stacked ? (tops.get(start) ?? 0) : 0;
      tops.set(start, low + Number(value));
      return { time: Date.parse(start), place, value, low, high: low + Number(value) };
    }),
  );
}

/** @param {Drawn[]} series @param {Layout} layout @param {number} width */
function draw(series, { stacked, span, granularity, zone }, width) {
  const [bars, step] = [barsOf(series, stacked), STEP_MS[granularity]];
  // A month's bar can begin before the range does, or end after it.
  const start = bars.reduce((start, bar) => Math.min(start, bar.time), span[0]);
  const end = bars.reduce((end, bar) => Math.max(end, bar.time + step), span[1]);
  const highest = bars.reduce((highest, bar) => Math.max(highest, bar.high), 0) || 1;
  const [grid, lines] = [gridStep(highest), Math.ceil(highest / gridStep(highest))];
  const x = (/** @type {number} */ time) => LEFT + ((width - LEFT) * (time - start)) / (end - start);
  const y = (/** @type {number} */ value) => HEIGHT - BOTTOM - ((HEIGHT - BOTTOM - TOP) * value) / (lines * grid);
  const slot = x(start + step) - LEFT;

  const picture = svg("svg", { width, height: HEIGHT, role: "img", "aria-label": `Usage by the ${granularity}` });
  for (let line = 0; line <= lines; line++) {
    const at = y(line * grid);
    picture.append(svg("line", { x1: LEFT, x2: width, y1: at, y2: at }));
    picture.append(svg("text", { x: LEFT - 8, y: at + 4, "text-anchor": "end" }, short(line * grid)));
  }
  const [label, fullLabel] = [false, true].map((withYear) => timeLabel(granularity, zone, withYear));
  for (let middle = start + step / 2; x(middle) < width - 24; middle += step * Math.ceil(LABEL_WIDTH / slot)) {
    picture.append(
      svg(
        "text",
        { x: x(middle), y: HEIGHT - 6, "text-anchor": "middle" },
        label(middle - (granularity === "hour" ? step / 2 : 0)),
      ),
    );
  }
  const whole = Math.min(slot * 0.76, 96);
  const each = stacked ? whole : whole / series.length;
  for (const { time, place, value, low, high } of bars) {
    const left = x(time) + (slot - whole) / 2 + (stacked ? 0 : place * each);
    const box = { x: left, y: y(high), width: Math.max(each, 1), height: y(low) - y(high) };
    const tip = svg("title", {}, `${fullLabel(time)}\n${series[place].key}: ${number(value)}`);
    picture.append(svg("rect", { ...box, class: series[place].style }, tip));
  }
  return picture;
}

/** @param {Drawn[]} series @param {Layout} layout */
export function chart(series, layout) {
  const element = h("div", { class: "chart" });
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width > LEFT) element.replaceChildren(draw(series, layout, contentRect.width));
  }).observe(element);
  return element;
}
