// When a customer was refused, and by whose limit.

import { METER } from "../api.js";
import { OWN_ZONE } from "../ui/calendar.js";
import { debounced } from "../ui/debounce.js";
import { badge, card, empty, h, name } from "../ui/dom.js";
import { moment, number } from "../ui/format.js";
import { cursorList } from "../ui/list.js";
import { amountOf } from "./budgets.js";

const MINUTE_MS = 60_000;

/** @param {Api.Refusal} refusal */
function why({ reason, metric, blocked_by, user_id }) {
  if (reason === "suspended") return badge("Suspended", "bad");
  return h(
    "span",
    {},
    "The ",
    name(blocked_by?.metric ?? metric ?? ""),
    " limit of ",
    name(blocked_by?.user_id ?? user_id),
  );
}

/** @param {Api.Overview} overview */
export function refusalsCard({ user_id, refusals: first, budgets }) {
  if (!first) return null;
  const until = h("input", { type: "datetime-local", max: "9999-12-31T00:00" });
  /** @param {Api.Refusal} refusal */
  const largest = ({ metric, largest }) =>
    metric && amountOf(budgets.find((budget) => budget.metric === metric))(largest);
  const list = cursorList({
    route: `${METER}/refusals`,
    things: "refusals",
    first,
    query: () => ({
      user_id,
      to: until.value && new Date(Math.max(0, Date.parse(until.value) + MINUTE_MS)).toISOString(),
    }),
    /** @type {import("../ui/table.js").Columns<Api.Refusal>} */
    columns: [
      [`Minute (${OWN_ZONE})`, (refusal) => moment(refusal.start), "whole"],
      ["User", (refusal) => name(refusal.user_id)],
      ["Metric", ({ metric }) => metric && name(metric)],
      ["Refused by", why],
      ["Times", (refusal) => number(refusal.count), "figure"],
      ["Most asked for", largest, "figure"],
    ],
    none: () =>
      empty(
        "No refusals",
        "Those by a budget or a suspension are kept for 35 days. A plan's page has those by its rate limits.",
      ),
  });
  until.addEventListener("change", debounced(400, list.restart));
  return card("Refusals", [first.refusals.length > 0 && h("label", { class: "toggle" }, "Up to", until)], list.element);
}
