import { METER } from "../api.js";
import { may } from "../permissions.js";
import { badge, button, empty, h, heading } from "../ui/dom.js";
import { metricLink } from "../ui/links.js";
import { fromApi, pagedList } from "../ui/list.js";
import { createMetric, kindText } from "./definition.js";
import { quotaText } from "./quota.js";
import { priceText } from "./tariff.js";

export function metricsPage() {
  const mayCreate = may("full", "meter:admin");
  const list = pagedList({
    things: "metrics",
    source: fromApi(`${METER}/metrics`, "metrics", () => ({ page_size: 20 })),
    /** @type {import("../ui/table.js").Column<Api.Metric>[]} */
    columns: [
      ["Metric", (metric) => metricLink(metric.name)],
      ["Kind", (metric) => h("span", {}, badge(kindText(metric)), metric.nested && badge("teams")), "whole"],
      ["Own quota", quotaText],
      ["Price", (metric) => metric.price && priceText(metric.price)],
      ["Description", (metric) => metric.description],
    ],
    none: () =>
      empty(
        "There are no metrics yet",
        "A metric is something that you count or bill for, such as tokens. A budget is one that adds others up.",
        mayCreate && button("Create the first metric", createMetric),
      ),
  });
  return [
    heading("Metrics", list.search, mayCreate && button("New metric", createMetric, { class: "primary" })),
    h("section", { class: "card" }, list.element),
  ];
}
