// One metric's usage, budgets and alarms.

import { METER, metricRoute, session } from "../api.js";
import { remember, settings } from "../ui/address.js";
import { card, columns, empty, h, heading } from "../ui/dom.js";
import { download } from "../ui/download.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { problem } from "../ui/problem.js";
import { alarmsCard } from "./alarms.js";
import { budgetCard } from "./budget.js";
import { allMetrics, mayDelegate, noMetrics } from "./catalog.js";
import { controls } from "./controls.js";
import { Filter } from "./filter.js";
import { historyCard } from "./history.js";
import { topCard } from "./top.js";

export function usagePage() {
  const given = settings();
  const title = heading("Usage");
  const page = panel(async (read) => {
    const [metrics, delegate] = await Promise.all([allMetrics(read), mayDelegate(read)]);
    if (!metrics.length) return [noMetrics()];

    const cards = h("div", { class: "panel" });
    /** @param {URLSearchParams} given */
    function show(given) {
      const filter = new Filter(given, metrics, delegate ? undefined : session.principal);
      cards.replaceChildren(...(filter.fault ? [problem(filter.fault)] : cardsOf(filter)));
      if (title.isConnected) remember(filter.settings);
      return filter;
    }
    const [first, wanted] = [show(given), given.get("metric")];
    if (wanted && wanted !== first.metric.name) {
      cards.prepend(problem(`There is no metric "${wanted}", so this shows ${first.metric.name}.`));
    }
    const { element, current } = controls(first, metrics, show);
    title.append(
      action("Download report", async () => report(current(), current().metric.name)),
      action("Download for all metrics", async () => report(current(), "")),
    );
    return [element, cards];
  });
  return [title, page.element];
}

/** @param {Filter} filter */
function cardsOf(filter) {
  const { metric, user, zone } = filter;
  const history = historyCard(metricRoute(metric), filter);
  if (!filter.addsUp) {
    const budget = card("Budget", [], empty("No budget", "Only a metric that sums or counts can have a quota."));
    return [history, columns(topCard(filter), budget)];
  }
  const budget = budgetCard(metric, user, zone);
  return [history, columns(topCard(filter, budget.suggest), budget.element), alarmsCard(metric, user, zone)];
}

/** @param {Filter} filter @param {string} metric Empty for all. */
function report({ fault, range, whose, user, from, to, zone }, metric) {
  if (fault) throw new Error(fault);
  const name = [metric || "usage", user || "everyone", from, to, zone];
  return download(`${METER}/reports`, { ...range, ...whose, metric }, name);
}
