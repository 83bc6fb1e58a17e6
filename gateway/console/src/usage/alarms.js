import { badge, card, empty, name } from "../ui/dom.js";
import { moment, number } from "../ui/format.js";
import { pagedList } from "../ui/table.js";

/** @param {string} threshold */
function thresholdBadge(threshold) {
  if (threshold.startsWith("percent_")) return badge(`${threshold.replace("percent_", "")}% of the limit`);
  return badge(threshold.replace("_", " "), threshold === "hard_limit" ? "bad" : "warn");
}

/** Newest first, whatever the filter's dates. @param {string} route @param {import("./filter.js").Filter} filter */
export function alarmsCard(route, filter) {
  const { element } = pagedList({
    route: `${route}/alarms`,
    things: "alarms",
    query: filter.whose,
    /** @type {import("../ui/table.js").Column<Api.Alarm>[]} */
    columns: [
      ["User", (alarm) => name(alarm.scope.replace(/^user:/, ""))],
      ["Threshold", (alarm) => thresholdBadge(alarm.threshold)],
      [`When (${filter.zone})`, (alarm) => moment(alarm.triggered_at, filter.zone)],
      ["Usage", (alarm) => number(alarm.usage), "figure"],
      ["Limit", (alarm) => number(alarm.limit), "figure"],
    ],
    none: () =>
      empty(
        "No alarms",
        filter.metric.quota?.enabled
          ? "One fires when a user passes a limit of the quota."
          : "Give the metric a soft or a hard limit, and one fires when a user passes it.",
      ),
  });
  return card("Latest alarms", [], element);
}
