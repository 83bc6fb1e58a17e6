// What a subject has left, as the server last said.

import { badge, bar, h, name, note } from "../ui/dom.js";
import { clock, number } from "../ui/format.js";
import { asOf } from "../ui/fresh.js";
import { table } from "../ui/table.js";

/** @typedef {{ subject: string, action: string }} Target */

/** For a plan with several limits. @type {import("../ui/table.js").Column<Api.Schemas["throttle.LimitStatus"]>[]} */
const COLUMNS = [
  ["Limit", (one) => h("span", {}, name(one.name ?? ""), " ", one.blocking && badge("blocking", "bad"))],
  ["Left", (one) => `${number(one.remaining ?? 0)} of ${number(one.limit ?? 0)}`, "figure"],
];

/** @param {Target} target @param {Api.Bucket} bucket */
export function gauge({ subject, action }, { limit, remaining, reset_at, reset_after_seconds, limits }) {
  const meter = { role: "meter", "aria-label": "Left to spend", "aria-valuenow": remaining, "aria-valuemax": limit };
  const left = h("strong", {}, `${number(remaining)} of ${number(limit)} left`);
  const full = note(reset_after_seconds ? `Full again at ${clock(reset_at * 1000)}` : "Full");
  return h(
    "div",
    { class: "gauge" },
    h("div", { class: "spread" }, left, full),
    h("div", { class: "track tall", ...meter }, bar("used", remaining / limit)),
    h("div", { class: "spread" }, note("For ", name(subject), action && ", doing ", name(action)), asOf()),
    limits && table(COLUMNS, limits),
  );
}
