// One metric's usage, budgets and alarms.

import { call, hasCode, path, session } from "../api.js";
import { card, columns, command, empty, h, heading } from "../ui/dom.js";
import { panel } from "../ui/panel.js";
import { alarmsCard } from "./alarms.js";
import { budgetCard } from "./budget.js";
import { Filter } from "./filter.js";
import { historyCard } from "./history.js";
import { topCard } from "./top.js";

/** Each hundred metrics cost a request. */
const MAX_METRIC_PAGES = 10;

/** @param {URLSearchParams} given */
export function usagePage(given) {
  const page = panel(async (signal) => {
    const [metrics, delegate] = await Promise.all([allMetrics(given.get("metric"), signal), mayDelegate(signal)]);
    if (!metrics.length) return [h("section", { class: "card" }, noMetrics())];

    const [top, cards] = [h("div"), h("div", { class: "panel" })];
    /** @type {Filter | undefined} */
    let shown;
    /** @param {URLSearchParams} given */
    function show(given) {
      const filter = new Filter(given, metrics, delegate ? undefined : session.principal);
      // Only another metric has other choices. Otherwise the controls stay, and keep the keyboard's place.
      if (filter.metric !== shown?.metric) {
        top.replaceChildren(filter.controls(show));
        if (shown) top.querySelector("select")?.focus();
      }
      if (shown) history.replaceState(null, "", filter.address());
      cards.replaceChildren(...cardsOf((shown = filter)));
    }
    show(given);
    return [top, cards];
  });
  return [heading("Usage"), page.element];
}

/** @param {Filter} filter */
function cardsOf(filter) {
  const route = path`/api/v1/meter/metrics/${filter.metric.name}`;
  if (!["sum", "count"].includes(filter.metric.aggregation)) {
    const budget = card("Budget", [], empty("No budget", "Only a metric that sums or counts can have a quota."));
    return [
      historyCard(route, filter),
      columns(
        topCard(route, filter, () => {}),
        budget,
      ),
    ];
  }
  const budget = budgetCard(route, filter);
  return [
    historyCard(route, filter),
    columns(topCard(route, filter, budget.suggest), budget.element),
    alarmsCard(route, filter),
  ];
}

/** @param {string | null} wanted @param {AbortSignal} signal @returns {Promise<Api.Metric[]>} */
async function allMetrics(wanted, signal) {
  const metrics = [];
  for (let page = 1; page <= MAX_METRIC_PAGES; page++) {
    const found = await call("GET", "/api/v1/meter/metrics", { query: { page, page_size: 100 }, signal });
    metrics.push(...found.metrics);
    if (page * found.page_size >= found.total) break;
  }
  // One that is not listed is either further on, or a 404 that says so.
  if (wanted && !metrics.some((metric) => metric.name === wanted)) {
    metrics.push(await call("GET", path`/api/v1/meter/metrics/${wanted}`, { signal }));
  }
  return metrics;
}

/** Only the server knows which claim holds a token's scopes, so it is asked for an empty report. @param {AbortSignal} signal */
async function mayDelegate(signal) {
  try {
    await call("GET", "/api/v1/meter/reports", { query: { all_users: true, from: "0", to: "0" }, signal });
    return true;
  } catch (error) {
    if (hasCode(error, "forbidden")) return false;
    throw error;
  }
}

const noMetrics = () =>
  empty(
    "There are no metrics yet",
    "A metric is something that you count or bill for. An admin creates one, and then your code sends it events:",
    command(
      "snug meter create-metric --name llm.tokens --hard-limit 2000 --dimension model\n" +
        "snug meter ingest --metric llm.tokens --units 620 --idempotency-key req-1",
    ),
  );
