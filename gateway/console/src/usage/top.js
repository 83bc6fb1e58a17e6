import { bar, card, empty, h, name } from "../ui/dom.js";
import { number } from "../ui/format.js";
import { panel } from "../ui/panel.js";

/**
 * @param {string} route
 * @param {import("./filter.js").Filter} filter
 * @param {(user?: string) => unknown} [found] Is told who leads, once that is known.
 */
export function topCard(route, filter, found) {
  if (filter.onlyUser) {
    return card(
      "Top users",
      [],
      empty("You see your own usage", "A token with the meter:delegate scope sees everyone's."),
    );
  }
  const { element } = panel(async (read) => {
    /** @type {{ entries: Api.Entry[] }} */
    const { entries } = await read(`${route}/top`, { ...filter.range, limit: 10 });
    found?.(entries[0]?.key);
    if (!entries.length) return [empty("No one has usage in this range", "Choose other dates above.")];
    const line = (/** @type {Api.Entry} */ { key, value }) =>
      h(
        "li",
        {},
        h("a", { href: filter.address({ user: key }), "aria-current": key === filter.user && "true" }, name(key)),
        h("span", { class: "track" }, bar("used", Number(value) / Number(entries[0].value))),
        h("span", { class: "figure" }, number(value)),
      );
    return [h("ol", { class: "ranking" }, ...entries.map(line))];
  });
  return card("Top users", [], element);
}
