import { call, metricRoute } from "../api.js";
import { may } from "../permissions.js";
import { confirm, rowTool } from "../ui/dialog.js";
import { badge, card, empty, h, name, note } from "../ui/dom.js";
import { options } from "../ui/form.js";
import { amount, conditions, moment } from "../ui/format.js";
import { cursorList, searchBox } from "../ui/list.js";

/** By the API's `from`. @type {[string, string][]} */
const SPANS = [
  ["", "Last 30 days"],
  ["0", "All time"],
];

/** @param {Api.Metric} metric @param {string} user @param {() => unknown} changed */
export function eventsCard(metric, user, changed) {
  const route = metricRoute(metric);
  let key = "";
  const span = h("select", { "aria-label": "Span of events" }, ...options(SPANS, ""));

  /** @param {Api.Event} event */
  function voiding({ voided, user_id, idempotency_key }) {
    if (voided) return badge("voided");
    const act = () => call("POST", `${route}/void`, { body: { user_id, idempotency_key } });
    const effect = "It leaves usage and every budget. If it has been billed, the next statement gives that back.";
    /** @returns {void} */
    const done = () => void [list.reload(), changed()];
    const ask = () => confirm("Void", `the event ${idempotency_key}`, effect, act, done);
    return !metric.sources && may("full", "meter:admin") && rowTool("Void", idempotency_key, ask);
  }

  const list = cursorList({
    route: `${route}/events`,
    things: "events",
    query: () => ({ user_id: user, idempotency_key: key, from: key ? "" : span.value }),
    /** @type {import("../ui/table.js").Column<Api.Event>[]} */
    columns: [
      ["When", (event) => moment(event.timestamp), "whole"],
      ["User", (event) => name(event.user_id)],
      // A budget puts its source's id before the key.
      ["Key", ({ idempotency_key: key }) => name(metric.sources ? key.replace(/^\d+:/, "") : key)],
      ["Dimensions", (event) => conditions(event.dimensions)],
      ["Units", (event) => amount(metric)(event.units), "figure"],
      ["Actions", voiding, "tools"],
    ],
    none: () => empty(key ? "No event has that key" : "No events in that time"),
  });
  span.addEventListener("change", list.restart);
  const search = searchBox("Find an event by its key", "", (typed) => [(key = typed), list.restart()]);
  search.placeholder = "Find a key";
  return card("Events", [metric.sources ? note("To void one, choose its metric above") : search, span], list.element);
}
