// What a metric counts: its form, and its facts.

import { METER, call, metricRoute } from "../api.js";
import { ask } from "../ui/dialog.js";
import { facts, h } from "../ui/dom.js";
import { edit } from "../ui/edit.js";
import { checkbox, field, onlyIf, row } from "../ui/form.js";
import { moment } from "../ui/format.js";
import { metricLink } from "../ui/links.js";
import { warnings } from "../ui/problem.js";

/** @typedef {import("../ui/values.js").Values} Values */

const BUDGET = "budget";
const KINDS = {
  sum: "The sum of its events' units",
  count: "The number of its events",
  max: "The highest reading",
  latest: "The latest reading",
  unique_count: "The different values of a dimension",
  [BUDGET]: "Other metrics: it is a budget",
};
const MEASURES = { cost: "Their cost", wallet: "Their cost, as a wallet whose grants are money", units: "Their units" };
const RETENTION = "Older events are dropped for good, and their sums stay. Empty keeps them all.";
/** A field's name, its box in the form, and the label and text of its fact. */
const FLAGS = /** @type {const} */ ([
  [
    "nested",
    "Teams: a member's usage, such as acme/ada's, also counts for acme",
    "Teams",
    "A member also counts for those above it",
  ],
  ["delegates_only", "Only your backend may record usage, and customers may not", "Recorded by", "Your backend alone"],
]);

/** @param {Partial<Api.Metric>} metric */
const measureOf = ({ wallet, sources }) => (wallet ? "wallet" : sources?.measure);

/** @param {Api.Metric} metric */
export const kindText = (metric) =>
  metric.wallet
    ? "wallet"
    : metric.sources
      ? `budget of ${metric.sources.measure}`
      : metric.aggregation.replace("_", " ");

/** @param {Partial<Api.Metric>} metric */
function fields(metric) {
  const known = metric.sources ? BUDGET : metric.aggregation;
  // It never changes.
  const choices = Object.entries(KINDS).filter(([kind]) => !known || kind === known);
  const kind = field("Counts", "kind", { choices });
  const measure = field("Measures", "measure", { value: measureOf(metric), choices: Object.entries(MEASURES) });
  const currency = field("Currency", "currency", { value: metric.sources?.currency, placeholder: "USD" });
  const list = (/** @type {string[]} */ items = []) => ({ value: items.join("\n"), hint: "One to a line." });
  const counted = { value: metric.unique_by, required: true, readonly: !!known };
  return [
    field("Description", "description", { type: "lines", value: metric.description }),
    row(kind, field("Unit", "unit", { value: metric.unit, placeholder: "tokens" })),
    onlyIf(
      kind,
      ({ value }) => value === BUDGET,
      field("Source metrics", "sources", { type: "lines", required: true, ...list(metric.sources?.metrics) }),
      row(
        measure,
        onlyIf(measure, ({ value }) => value !== "units", currency),
      ),
    ),
    onlyIf(
      kind,
      ({ value }) => value !== BUDGET,
      field("Dimensions", "dimensions", {
        type: "lines",
        placeholder: "model",
        ...list(metric.dimensions),
        hint: "What usage can be split and priced by, one to a line.",
      }),
    ),
    onlyIf(kind, ({ value }) => value === "unique_count", field("Dimension to count", "unique_by", counted)),
    field("Days to keep events", "retain_days", { type: "number", value: metric.retain_days, hint: RETENTION }),
    ...FLAGS.map(([name, label]) => checkbox(label, name, metric[name])),
  ];
}

/** @param {Values} values */
function body(values) {
  const measure = values.text("measure");
  const sources = {
    metrics: values.words("sources"),
    measure: measure === "units" ? "units" : "cost",
    currency: values.text("currency") || undefined,
  };
  return {
    description: values.text("description"),
    unit: values.text("unit"),
    dimensions: values.words("dimensions"),
    sources: measure ? sources : null,
    wallet: measure === "wallet",
    retain_days: values.number("retain_days"),
    ...values.flags(FLAGS),
  };
}

export function createMetric() {
  let name = "";
  /** @param {Values} values */
  async function submit(values) {
    const aggregation = values.text("kind") === BUDGET ? "sum" : values.text("kind");
    const fixed = { name: values.text("name"), aggregation, unique_by: values.text("unique_by") };
    ({ name } = await call("POST", `${METER}/metrics`, { body: { ...fixed, ...body(values) } }));
    return `Created the metric ${name}.`;
  }
  const hint = "Lower-case letters, digits, dots, _ and -. Its quota and price come next.";
  const all = [field("Name", "name", { required: true, placeholder: "llm.tokens", hint }), ...fields({})];
  ask({ title: "New metric", fields: all, verb: "Create", submit, done: () => (location.hash = `#/metrics/${name}`) });
}

/** What an edit would take away. @param {Api.Metric} stored @param {Record<string, any>} edited */
function losses(stored, { dimensions, sources, retain_days }) {
  /** @param {string[]} [before] @param {string[]} [after] */
  const missing = (before = [], after = []) => before.filter((name) => !after.includes(name)).join(" or ");
  const [dimension, source] = [
    missing(stored.dimensions, dimensions),
    missing(stored.sources?.metrics, sources?.metrics),
  ];
  const notes = [
    dimension &&
      `Events that still carry ${dimension} will be refused, and so not billed. ` +
        `Usage can no longer be split or priced by ${dimension}, and a CSV of events will have no column for it.`,
    source && `New usage of ${source} will no longer count here, nor be held to these limits.`,
    retain_days &&
      retain_days < (stored.retain_days ?? Infinity) &&
      `Events older than ${retain_days} days will be dropped for good, and can then be neither listed nor voided.`,
  ];
  return notes.filter(Boolean).join(" ");
}

/** @param {string} name @param {() => unknown} done */
export function editMetric(name, done) {
  const [route, warn] = [metricRoute({ name }), warnings()];
  return edit({
    what: `the metric ${name}`,
    /** @returns {Promise<Api.Metric>} */
    read: () => call("GET", route),
    fields,
    body,
    async save({ whole, changed, stored, etag }) {
      warn(losses(stored, whole));
      await call("PATCH", route, { body: changed, etag });
    },
    done,
  });
}

/** @param {Api.Metric} metric */
export function definitionFacts(metric) {
  const { sources, aggregation, unique_by } = metric;
  const measure = measureOf(metric);
  return facts([
    ["Description", metric.description],
    ["Counts", measure ? MEASURES[measure].replace("Their", "Its sources'") : KINDS[aggregation]],
    ["Sources", sources && h("div", {}, ...sources.metrics.map((source) => h("div", {}, metricLink(source))))],
    ["Currency", sources?.currency],
    ["Unit", metric.unit],
    ["Dimensions", metric.dimensions.map((name) => (name === unique_by ? `${name} (counted)` : name)).join(", ")],
    ["Events kept", metric.retain_days ? `${metric.retain_days} days` : "For ever"],
    ...FLAGS.map(([name, , label, text]) => /** @type {[string, string]} */ ([label, metric[name] ? text : ""])),
    ["Updated", moment(metric.updated_at)],
  ]);
}
