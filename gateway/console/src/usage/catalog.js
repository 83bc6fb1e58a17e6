// What every page of the meter first finds out: which metrics there are.

import { METER } from "../api.js";
import { may } from "../permissions.js";
import { empty, h } from "../ui/dom.js";
import { readAll } from "../ui/list.js";

/** @typedef {import("../ui/panel.js").Read} Read */

/** A deployment has at most 10,000. @param {Read} read @returns {Promise<Api.Metric[]>} */
export const allMetrics = (read) => readAll(read, `${METER}/metrics`, "metrics");

/** Whether its events add up, so that it can have a quota. @param {Api.Metric} metric */
export const addsUp = ({ aggregation }) => aggregation === "sum" || aggregation === "count";

/** The budgets that count a metric's usage. @param {Api.Metric} metric @param {Api.Metric[]} metrics */
export const budgetsOf = ({ name }, metrics) => metrics.filter((other) => other.sources?.metrics.includes(name));

export const noMetrics = () =>
  h(
    "section",
    { class: "card" },
    empty(
      "There are no metrics yet",
      "A metric is something that you count or bill for. An admin creates one, and then your code sends it events.",
      may("full", "meter:admin") && h("a", { href: "#/metrics" }, "Go to Metrics"),
    ),
  );
