import { metricRoute } from "../api.js";
import { badge, card, empty } from "../ui/dom.js";
import { amount, moment } from "../ui/format.js";
import { customerLink } from "../ui/links.js";
import { cursorList } from "../ui/list.js";

/** @param {string} threshold */
function thresholdBadge(threshold) {
  if (threshold.startsWith("percent_")) return badge(`${threshold.replace("percent_", "")}% of the limit`);
  if (threshold === "credit_spent") return badge("credit is spent", "warn");
  return threshold === "hard_limit" ? badge("refused at the hard limit", "bad") : badge("over the soft limit", "warn");
}

/** @param {Api.Metric} metric */
function whyNone({ quota }) {
  if (!quota) return "Give the metric a soft or a hard limit, and one fires when a user passes it.";
  return quota.enabled ? "One fires when a user passes a limit of the quota." : "None fires while the quota is off.";
}

/** Newest first. @param {Api.Metric} metric @param {string} user Empty for everyone. @param {string} zone */
export function alarmsCard(metric, user, zone) {
  const { element } = cursorList({
    route: `${metricRoute(metric)}/alarms`,
    things: "alarms",
    query: () => ({ user_id: user, all_users: !user }),
    /** @type {import("../ui/table.js").Column<Api.Alarm>[]} */
    columns: [
      ["User", (alarm) => customerLink(alarm.scope.replace(/^user:/, ""), metric.name)],
      ["Threshold", (alarm) => thresholdBadge(alarm.threshold)],
      [`When (${zone})`, (alarm) => moment(alarm.triggered_at, zone)],
      ["Usage", (alarm) => amount(metric)(alarm.usage), "figure"],
      ["Limit", (alarm) => amount(metric)(alarm.limit), "figure"],
    ],
    none: () => empty("No alarms", whyNone(metric)),
  });
  return card("Latest alarms", [], element);
}
