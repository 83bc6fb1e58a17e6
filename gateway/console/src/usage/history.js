// Usage over time.

import { call } from "../api.js";
import { may } from "../permissions.js";
import { addressOf } from "../ui/address.js";
import { dateOf, slotLabel } from "../ui/calendar.js";
import { card, command, empty, h, name, note } from "../ui/dom.js";
import { download } from "../ui/download.js";
import { foldedLazily } from "../ui/form.js";
import { amount, number } from "../ui/format.js";
import { asOf } from "../ui/fresh.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { table } from "../ui/table.js";
import { usageChart } from "./chart.js";

/** @typedef {import("./filter.js").Filter} Filter */

/** The stylesheet has this many colours, and one more for the rest. */
const COLOURS = 6;

/** The table has this many columns at most, within the API's 10,000 buckets. */
const [MOST_COLUMNS, MOST_BUCKETS] = [50, 10_000];

/** @param {Filter} filter @param {number} limit */
const queryOf = ({ range, whose, granularity, split }, limit) => ({
  ...range,
  ...whose,
  granularity,
  group_by: split,
  limit: split && limit,
});

/** What the chart shows, with every group. @param {string} route @param {Filter} filter */
export function downloadUsage(route, filter) {
  const { metric, user, from, to, zone, granularity } = filter;
  const name = [metric.name, user || "everyone", from, to, zone, `by-${granularity}`];
  return download(`${route}/usage`, queryOf(filter, 0), name);
}

/** @param {string} route @param {Filter} filter */
export function historyCard(route, filter) {
  const { element } = panel(async (read) => {
    /** @type {Api.Usage} */
    const usage = await read(`${route}/usage`, queryOf(filter, COLOURS));
    if (usage.buckets.length) return [...figures(usage, filter), asTable(route, usage, filter), asOf()];
    const line = `snug meter ingest --metric ${filter.metric.name} --units 1 --idempotency-key first`;
    const find = action("Go to the latest usage", () => goToLatest(route, filter));
    return [
      empty(
        "No usage in this range",
        find,
        ...(filter.metric.sources || !may("use") ? [] : ["Or send an event:", command(line)]),
      ),
    ];
  });
  return card("Over time", [], element);
}

/** Highest first, and then all the others as one, if they add up. @param {Api.Usage} usage @param {Filter} filter */
function seriesOf({ groups, rest, rest_groups }, filter) {
  const highest = groups.toSorted((a, b) => Number(b.total) - Number(a.total));
  const series = highest.map((group, n) => ({ ...group, key: group.key || "(none)", style: `series-${n}` }));
  if (rest && filter.addsUp) series.push({ ...rest, key: `${number(rest_groups)} more`, style: "series-rest" });
  return series;
}

/** @param {Filter} filter */
function meaning({ metric: { unit, aggregation, sources }, user }) {
  const whose = user ? "" : ", of any one user";
  const kinds = { max: ` (the highest reading${whose})`, latest: ` (the last reading to be made${whose})` };
  const kind = { ...kinds, sum: "", count: "", unique_count: " (different values)" }[aggregation];
  return (sources?.measure === "cost" ? "" : unit) + kind;
}

/** @param {Api.Usage} usage @param {Filter} filter */
function figures(usage, filter) {
  const { metric, split } = filter;
  const series = split ? seriesOf(usage, filter) : [{ ...usage, key: metric.name, style: "series-0" }];
  const legend = series.map(({ key, style, total }) =>
    h("li", { class: style }, name(key), " ", amount(metric)(total)),
  );
  const total = h("strong", {}, amount(metric)(usage.total));
  return [
    h("p", { class: "headline" }, total, ` ${meaning(filter)}`, h("span", { class: "note" }, metric.description)),
    usageChart(series, filter),
    split && h("ul", { class: "legend" }, ...legend),
    !filter.addsUp && usage.rest && note(`The highest ${COLOURS} of ${number(COLOURS + usage.rest_groups)} are drawn.`),
  ];
}

/**
 * The figures, for the keyboard and for screen readers, with more groups than are drawn. It is made when it is opened.
 * @param {string} route @param {Api.Usage} drawn @param {Filter} filter
 */
function asTable(route, drawn, filter) {
  const label = slotLabel(filter.granularity, filter.zone, "full");
  /** @param {string} title @param {Api.Series} one @returns {import("../ui/table.js").Column<string>} */
  const column = (title, one) => {
    const values = new Map(one.buckets.map(({ start, value }) => [start, amount(filter.metric)(value)]));
    // A maximum or a last reading that is missing is not a zero.
    return [title, (start) => values.get(start) ?? (filter.addsUp ? "0" : "–"), "figure"];
  };
  /** @param {import("../ui/panel.js").Read} read */
  async function load(read) {
    const limit = Math.min(MOST_COLUMNS, Math.floor(MOST_BUCKETS / drawn.buckets.length) - 1);
    /** @type {Api.Usage} */
    const usage = drawn.rest && limit > COLOURS ? await read(`${route}/usage`, queryOf(filter, limit)) : drawn;
    const figures = [...seriesOf(usage, filter).map((one) => column(one.key, one)), column("All", usage)];
    const starts = usage.buckets.map((bucket) => bucket.start);
    return [table([["Start", (start) => label(Date.parse(start)), "whole"], ...figures], starts)];
  }
  return foldedLazily("Show as a table", () => panel(load).element);
}

/** Shows the days that have usage, in the last month that has any. @param {string} route @param {Filter} filter */
async function goToLatest(route, filter) {
  /** @param {string} from @param {string} granularity @returns {Promise<string[]>} */
  async function starts(from, granularity) {
    const query = { ...filter.whose, timezone: filter.zone, from, granularity };
    /** @type {Api.Usage} */
    const usage = await call("GET", `${route}/usage`, { query });
    return usage.buckets.map((bucket) => bucket.start);
  }
  const month = (await starts("0", "month")).at(-1);
  if (!month) throw new Error("nothing has been recorded here yet");
  const days = (await starts(month, "day")).map((start) => dateOf(start, filter.zone));
  location.hash = addressOf("usage", { ...filter.settings, from: days[0], to: days[days.length - 1] });
}
