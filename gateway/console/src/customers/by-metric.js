// What a customer has under one metric: terms, team, grants, own prices, events and alarms.

import { pricesCard } from "../metrics/prices.js";
import { may } from "../permissions.js";
import { remember, settings } from "../ui/address.js";
import { OWN_ZONE } from "../ui/calendar.js";
import { columns, h } from "../ui/dom.js";
import { asChoices, field } from "../ui/form.js";
import { panel } from "../ui/panel.js";
import { alarmsCard } from "../usage/alarms.js";
import { addsUp, allMetrics, noMetrics } from "../usage/catalog.js";
import { eventsCard } from "./events.js";
import { byWeight, grantsCard, takesGrants } from "./grants.js";
import { teamCard } from "./team.js";
import { termsCard } from "./terms.js";

/** @param {Api.Overview} overview @param {() => unknown} changed */
export function metricSection(overview, changed) {
  const id = overview.user_id;
  const cards = h("div", { class: "panel" });
  /** @type {false | ReturnType<typeof grantsCard>} */
  let grants = false;
  const reload = () => grants && grants.reload();

  /** @param {Api.Metric} metric */
  function show(metric) {
    const isMember = metric.nested && id.includes("/");
    const hasTerms = !!metric.quota && may("read", "meter:customers");
    grants = takesGrants(metric, id) && grantsCard(metric, id, changed);
    const all = [
      columns(hasTerms && termsCard(metric, id, changed), metric.nested && teamCard(metric, id)),
      grants && grants.element,
      !metric.sources && !isMember && pricesCard(metric, id),
      eventsCard(metric, id, () => [changed(), reload()]),
      addsUp(metric) && alarmsCard(metric, id, OWN_ZONE),
    ];
    cards.replaceChildren(...all.filter((card) => card !== false));
  }

  const { element } = panel(async (read) => {
    const metrics = byWeight(await allMetrics(read), overview);
    if (!metrics.length) return [noMetrics()];
    const named = (/** @type {string | null} */ name) => metrics.find((metric) => metric.name === name) ?? metrics[0];
    const first = named(settings().get("metric"));
    const choice = field("Metric", "metric", {
      value: first.name,
      choices: asChoices(metrics.map(({ name }) => name)),
    });
    choice.addEventListener("change", ({ target }) => {
      const metric = /** @type {HTMLSelectElement} */ (target).value;
      remember({ metric });
      show(named(metric));
    });
    show(first);
    return [h("div", { class: "metric-choice" }, choice), cards];
  });
  return { element, reload };
}
