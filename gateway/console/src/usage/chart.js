import { slotLabel, slots } from "../ui/calendar.js";
import { chart } from "../ui/chart.js";
import { amount } from "../ui/format.js";

/** @typedef {Api.Series & { key: string, style: string }} Drawn */

/** @param {Drawn[]} series @param {import("./filter.js").Filter} filter */
export function usageChart(series, { metric, granularity, zone, range, addsUp }) {
  const [calendar, fullLabel, tops] = [slots(granularity, zone), slotLabel(granularity, zone, "full"), new Map()];
  const bars = series.flatMap(({ key, style, buckets }, place) =>
    buckets.map(({ start, value }) => {
      const slot = calendar.of(start);
      const low = addsUp ? (tops.get(slot) ?? 0) : 0;
      tops.set(slot, low + Number(value));
      const tip = `${fullLabel(Date.parse(start))}\n${key}: ${amount(metric)(value)}`;
      return { slot, place, style, tip, low, high: low + Number(value) };
    }),
  );
  const [first, last] = [Date.parse(range.from), Date.parse(range.to) - 1].map(calendar.ofWall);
  const shortLabel = slotLabel(granularity, "UTC", "short");
  const label = (/** @type {number} */ slot) => shortLabel(calendar.wallOf(slot));
  return chart({ title: `Usage by the ${granularity}`, bars, abreast: addsUp ? 1 : series.length, first, last, label });
}
