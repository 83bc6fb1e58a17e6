// Usage over time, and the report of it.

import { call, send } from "../api.js";
import { button, card, command, empty, h, name, note } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { panel, problem } from "../ui/panel.js";
import { table } from "../ui/table.js";
import { dateOf, slotLabel } from "./calendar.js";
import { chart } from "./chart.js";

/** @typedef {import("./filter.js").Filter} Filter */

/** The stylesheet has this many colours, and one more for the rest. */
const COLOURS = 6;

/** @param {string} route @param {Filter} filter */
export function historyCard(route, filter) {
  const failure = h("div");
  /** @param {() => Promise<unknown>} act */
  const reporting = (act) => () => {
    failure.replaceChildren();
    return act().catch((error) => failure.append(problem(error)));
  };

  const { element } = panel(async (read) => {
    const query = { ...filter.range, ...filter.whose, granularity: filter.granularity, group_by: filter.split };
    /** @type {Api.Usage} */
    const usage = await read(`${route}/usage`, query);
    if (usage.buckets.length) return figures(usage, filter);
    const line = `snug meter ingest --metric ${filter.metric.name} --units 1 --idempotency-key first`;
    const find = button(
      "Go to the latest usage",
      reporting(() => goToLatest(route, filter)),
    );
    return [empty("No usage in this range", find, "Or send an event:", command(line))];
  });
  const tools = [
    button(
      "Download report",
      reporting(() => download(filter, filter.metric.name)),
    ),
    button(
      "Download for all metrics",
      reporting(() => download(filter, "")),
    ),
  ];
  return card("Over time", tools, failure, element);
}

/** @param {Api.Usage} usage @param {Filter} filter */
function figures(usage, filter) {
  const { unit, aggregation, description } = filter.metric;
  const stacked = filter.addsUp;
  const groups = usage.groups.toSorted((a, b) => Number(b.total) - Number(a.total));
  const series = filter.split
    ? groups.slice(0, COLOURS).map((group, n) => ({ ...group, key: group.key || "(none)", style: `series-${n}` }))
    : [{ ...usage, key: filter.metric.name, style: "series-0" }];
  const rest = groups.slice(COLOURS);
  if (stacked && rest.length) series.push({ ...sum(rest), key: `${number(rest.length)} more`, style: "series-rest" });

  const legend = series.map(({ key, style, total }) => h("li", { class: style }, name(key), " ", number(total)));
  const meaning = stacked ? unit : `${unit} (${aggregation.replace("_", " ")})`;
  return [
    h(
      "p",
      { class: "headline" },
      h("strong", {}, number(usage.total)),
      ` ${meaning}`,
      h("span", { class: "note" }, description),
    ),
    chart(series, filter),
    filter.split && h("ul", { class: "legend" }, ...legend),
    !stacked && rest.length > 0 && note(`The highest ${COLOURS} of ${number(groups.length)} are drawn.`),
    asTable(usage, filter.split ? series : [], filter),
  ];
}

/** In doubles, so this one series is exact to 15 digits only. @param {Api.Series[]} groups @returns {Api.Series} */
function sum(groups) {
  const values = new Map();
  for (const { start, value } of groups.flatMap((group) => group.buckets)) {
    values.set(start, (values.get(start) ?? 0) + Number(value));
  }
  const total = groups.reduce((total, group) => total + Number(group.total), 0);
  return { total, buckets: [...values].map(([start, value]) => ({ start, value })) };
}

/**
 * The chart's figures, for the keyboard and for screen readers. It can be long, so it is made when it is opened.
 * @param {Api.Usage} usage @param {import("./chart.js").Drawn[]} series @param {Filter} filter
 */
function asTable(usage, series, filter) {
  const label = slotLabel(filter.granularity, filter.zone, "full");
  /** @param {string} title @param {Api.Series} one @returns {import("../ui/table.js").Column<string>} */
  const column = (title, one) => {
    const values = new Map(one.buckets.map(({ start, value }) => [start, number(value)]));
    // A maximum or a last reading that is missing is not a zero.
    return [title, (start) => values.get(start) ?? (filter.addsUp ? "0" : "–"), "figure"];
  };
  const details = h("details", {}, h("summary", {}, "Show as a table"));
  const fill = () => {
    const figures = [...series.map((one) => column(one.key, one)), column("All", usage)];
    const starts = usage.buckets.map((bucket) => bucket.start);
    details.append(table([["Start", (start) => label(Date.parse(start))], ...figures], starts));
  };
  details.addEventListener("toggle", fill, { once: true });
  return details;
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
  location.hash = filter.address({ from: days[0], to: days[days.length - 1] });
}

/** @param {Filter} filter @param {string} metric Empty for all. */
async function download(filter, metric) {
  const query = { ...filter.range, ...filter.whose, metric, format: "csv" };
  const href = URL.createObjectURL(await (await send("GET", "/api/v1/meter/reports", { query })).blob());
  h("a", { href, download: `${metric || "usage"}_${filter.from}_${filter.to}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
