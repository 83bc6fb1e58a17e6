// The parts of a customer's page that cost calls of their own, and so load only when they are opened.

import { customerKeys } from "../keys/list.js";
import { may } from "../permissions.js";
import { settings } from "../ui/address.js";
import { h } from "../ui/dom.js";
import { metricSection } from "./by-metric.js";
import { chargesList } from "./charges.js";
import { historySection } from "./history.js";

/** @typedef {{ element: Node, reload: () => unknown, follow?: (overview: Api.Overview) => unknown }} Part */

/** @param {string} id */
function keysSection(id) {
  const { element, reload, create } = customerKeys(id);
  return { element: h("div", { class: "panel" }, create, element), reload };
}

/** @param {string} id @param {() => unknown} changed Is told of a change that the rest of the page shows too. */
export function moreSections(id, changed) {
  /** @type {Part[]} */
  const opened = [];
  /** @type {Api.Overview | null} */
  let latest = null;

  /** @param {string} title @param {string} about @param {(overview: Api.Overview) => Part} make */
  function section(title, about, make) {
    const details = h("details", {}, h("summary", {}, h("strong", {}, title), h("span", { class: "note" }, about)));
    function load() {
      const part = make(/** @type {Api.Overview} */ (latest));
      opened.push(part);
      details.append(part.element);
    }
    details.addEventListener("toggle", load, { once: true });
    return h("section", { class: "card folded", "aria-label": title }, details);
  }
  const byMetric = section("By metric", "Terms, team, grants, own prices, events and alarms", (overview) =>
    metricSection(overview, changed),
  );
  const element = h(
    "div",
    { class: "panel", hidden: true },
    section("Charges", "One-off charges and refunds", () => chargesList(id, changed)),
    may("read", "keys:admin") && section("Keys", "For your own API, and its portal links", () => keysSection(id)),
    (!id.includes("/") || may("read", "admin")) &&
      section("History", "Its packages, and what was changed", historySection),
    byMetric,
  );

  /** @param {Api.Overview | null} overview */
  function follow(overview) {
    // A link that names a metric is for what lies under it.
    if (overview && !latest && settings().has("metric")) byMetric.firstElementChild?.toggleAttribute("open", true);
    element.hidden = !overview;
    if (!overview) return;
    latest = overview;
    opened.forEach((part) => part.follow?.(overview));
  }
  return { element, follow, reload: () => Promise.all(opened.map((part) => part.reload())) };
}
