import { metricRoute } from "../api.js";
import { card, note } from "../ui/dom.js";
import { amount } from "../ui/format.js";
import { customerLink } from "../ui/links.js";
import { panel } from "../ui/panel.js";
import { ranking } from "../ui/ranking.js";

/** Those directly below a user. @param {Api.Metric} metric @param {string} user */
export function teamCard(metric, user) {
  const { element } = panel(async (read) => {
    /** @type {{ entries: Api.Entry[] }} */
    const { entries } = await read(`${metricRoute(metric)}/top`, { user_id: user, limit: 20 });
    const places = entries.map(({ key, value }) => ({ label: customerLink(key, metric.name), value }));
    return [places.length ? ranking(places, amount(metric)) : note("No one below it has usage.")];
  });
  return card("Team", [note("In the last 30 days")], element);
}
