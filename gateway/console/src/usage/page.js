// One metric's usage, budgets and alarms.

import { METER, metricRoute, session } from "../api.js";
import { may } from "../permissions.js";
import { remember, settings } from "../ui/address.js";
import { card, columns, empty, h, heading } from "../ui/dom.js";
import { download } from "../ui/download.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { problem } from "../ui/problem.js";
import { alarmsCard } from "./alarms.js";
import { budgetCard } from "./budget.js";
import { allMetrics, noMetrics } from "./catalog.js";
import { controls } from "./controls.js";
import { Filter } from "./filter.js";
import { downloadUsage, historyCard } from "./history.js";
import { topCard } from "./top.js";

export function usagePage() {
  const given = settings();
  const title = heading("Usage");
  const page = panel(async (read) => {
    const metrics = await allMetrics(read);
    if (!metrics.length) return [noMetrics()];

    const cards = h("div", { class: "panel" });
    const cardsOf = cardMaker(metrics);
    /** @param {string} text @param {(filter: Filter) => Promise<unknown>} save */
    const saving = (text, save) =>
      action(text, async () => {
        const filter = current();
        if (filter.fault) throw new Error(filter.fault);
        await save(filter);
      });
    const usage = saving("Download usage", (filter) => downloadUsage(metricRoute(filter.metric), filter));
    const costs = saving("Download costs", (filter) => report(filter, filter.metric.name));
    const allCosts = saving("Download costs of all metrics", (filter) => report(filter, ""));
    /** @param {URLSearchParams} given */
    function show(given) {
      const filter = new Filter(given, metrics, may("read", "meter:delegate") ? undefined : session.principal);
      cards.replaceChildren(...(filter.fault ? [problem(filter.fault)] : cardsOf(filter)));
      [costs.hidden, allCosts.hidden] = [!filter.isBilled, filter.isMember];
      if (title.isConnected) remember(filter.settings);
      return filter;
    }
    const [first, wanted] = [show(given), given.get("metric")];
    if (wanted && wanted !== first.metric.name) {
      cards.prepend(problem(`There is no metric "${wanted}", so this shows ${first.metric.name}.`));
    }
    const { element, current } = controls(first, metrics, show);
    title.append(usage, costs, allCosts);
    return [element, cards];
  });
  return [title, page.element];
}

/** A card that a change of the filter does not touch is kept, which saves its calls. @param {Api.Metric[]} metrics */
function cardMaker(metrics) {
  /** @type {Map<string, { key: string, element: Element }>} */
  const made = new Map();
  /** @param {string} name @param {unknown[]} inputs @param {() => Element} make */
  function kept(name, inputs, make) {
    const [key, last] = [JSON.stringify(inputs), made.get(name)];
    const element = last?.key === key && last.element.isConnected ? last.element : make();
    made.set(name, { key, element });
    return element;
  }
  return (/** @type {Filter} */ filter) => {
    const { metric, user, zone, range } = filter;
    function ranked() {
      if (!filter.addsUp) {
        const none = empty("No budget", "Only a metric that sums or counts can have a quota.");
        return columns(topCard(filter), card("Budget", [], none));
      }
      const budget = budgetCard(metric, metrics, user, zone);
      return columns(topCard(filter, budget.suggest), budget.element);
    }
    return [
      historyCard(metricRoute(metric), filter),
      kept("ranked", [metric.name, user, range], ranked),
      ...(filter.addsUp ? [kept("alarms", [metric.name, user, zone], () => alarmsCard(metric, user, zone))] : []),
    ];
  };
}

/** @param {Filter} filter @param {string} metric Empty for all. */
async function report({ range, whose, user, from, to, zone, isMember, isBilled }, metric) {
  // The button may be pressed before the page has caught up with the form.
  if (metric ? !isBilled : isMember) throw new Error("this usage has no costs of its own; download the usage instead");
  const name = [metric || "usage", user || "everyone", from, to, zone];
  await download(`${METER}/reports`, { ...range, ...whose, metric }, name);
}
