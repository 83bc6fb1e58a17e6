// One metric's usage, budgets and alarms.

import { hasCode, path, session } from "../api.js";
import { card, columns, command, empty, h, heading } from "../ui/dom.js";
import { panel, problem } from "../ui/panel.js";
import { alarmsCard } from "./alarms.js";
import { budgetCard } from "./budget.js";
import { controls } from "./controls.js";
import { Filter } from "./filter.js";
import { historyCard } from "./history.js";
import { topCard } from "./top.js";

/** @typedef {import("../ui/panel.js").Read} Read */

/** @param {URLSearchParams} given */
export function usagePage(given) {
  const page = panel(async (read) => {
    const [metrics, delegate] = await Promise.all([allMetrics(read), mayDelegate(read)]);
    if (!metrics.length) return [h("section", { class: "card" }, noMetrics())];

    const cards = h("div", { class: "panel" });
    /** @param {URLSearchParams} given */
    function show(given) {
      const filter = new Filter(given, metrics, delegate ? undefined : session.principal);
      cards.replaceChildren(...(filter.fault ? [problem(filter.fault)] : cardsOf(filter)));
      return filter;
    }
    /** @param {URLSearchParams} given */
    function change(given) {
      const filter = show(given);
      history.replaceState(null, "", filter.address());
      return filter;
    }
    const [first, wanted] = [show(given), given.get("metric")];
    if (wanted && wanted !== first.metric.name) {
      cards.prepend(problem(`There is no metric "${wanted}", so this shows ${first.metric.name}.`));
    }
    return [controls(first, metrics, change), cards];
  });
  return [heading("Usage"), page.element];
}

/** @param {Filter} filter */
function cardsOf(filter) {
  const route = path`/api/v1/meter/metrics/${filter.metric.name}`;
  if (!filter.addsUp) {
    const budget = card("Budget", [], empty("No budget", "Only a metric that sums or counts can have a quota."));
    return [historyCard(route, filter), columns(topCard(route, filter), budget)];
  }
  const budget = budgetCard(route, filter);
  return [
    historyCard(route, filter),
    columns(topCard(route, filter, budget.suggest), budget.element),
    alarmsCard(route, filter),
  ];
}

/** A deployment has at most 10,000. @param {Read} read @returns {Promise<Api.Metric[]>} */
async function allMetrics(read) {
  const metrics = [];
  for (let page = 1; ; page++) {
    const found = await read("/api/v1/meter/metrics", { page, page_size: 100 });
    metrics.push(...found.metrics);
    if (page * found.page_size >= found.total) return metrics;
  }
}

/** Only the server knows which claim holds a token's scopes, so it is asked for an empty report. @param {Read} read */
async function mayDelegate(read) {
  try {
    await read("/api/v1/meter/reports", { all_users: true, from: "0", to: "0" });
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
