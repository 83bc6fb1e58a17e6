import { metricRoute } from "../api.js";
import { addressOf, settings } from "../ui/address.js";
import { card, empty, h, name } from "../ui/dom.js";
import { amount } from "../ui/format.js";
import { panel } from "../ui/panel.js";
import { ranking } from "../ui/ranking.js";

/**
 * @param {import("./filter.js").Filter} filter
 * @param {(user: string) => unknown} [found] Is told who leads, once that is known.
 */
export function topCard(filter, found) {
  if (filter.onlyUser) {
    const why = "A token with the meter:delegate scope sees everyone's.";
    return card("Top users", [], empty("You see your own usage", why));
  }
  /** @param {string} user */
  function link(user) {
    const address = () => addressOf("usage", { ...filter.settings, ...Object.fromEntries(settings()), user });
    const element = h("a", { href: address(), "aria-current": user === filter.user && "true" }, name(user));
    // This card outlives a change of the step or the split.
    element.addEventListener("click", () => (element.href = address()));
    return element;
  }
  const { element } = panel(async (read) => {
    /** @type {{ entries: Api.Entry[] }} */
    const { entries } = await read(`${metricRoute(filter.metric)}/top`, { ...filter.range, limit: 10 });
    if (!entries.length) return [empty("No one has usage in this range", "Choose other dates above.")];
    found?.(entries[0].key);
    const places = entries.map(({ key, value }) => ({ label: link(key), value }));
    return [ranking(places, amount(filter.metric))];
  });
  return card("Top users", [], element);
}
