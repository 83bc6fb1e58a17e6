// The prices of a metric, or one customer's own, over time.

import { call, metricRoute, path } from "../api.js";
import { may } from "../permissions.js";
import { confirm, rowTool } from "../ui/dialog.js";
import { differences } from "../ui/differences.js";
import { badge, card, empty, h } from "../ui/dom.js";
import { onLatest } from "../ui/edit.js";
import { foldedLazily } from "../ui/form.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { table } from "../ui/table.js";
import { hasBegun, inForce, isReplaced, startText } from "./history.js";
import { addPrice, editPrice } from "./price-editor.js";
import { priceText, rulesList } from "./tariff.js";

/**
 * @typedef {import("./history.js").Price} Price
 * @typedef {import("./history.js").Prices} Prices
 */

/** Its rules can be many, so they are listed when it is opened. @param {Price} price */
function described(price) {
  if (!price.rules?.length) return priceText(price);
  return foldedLazily(priceText(price), () => rulesList(price));
}

/** @param {Price} price @param {Price[]} prices */
function state(price, prices) {
  if (price === inForce(prices)) return badge("in force", "good");
  return badge(isReplaced(price, prices) ? "corrected" : hasBegun(price) ? "past" : "to come");
}

/**
 * @param {Api.Metric} metric @param {string} user Empty for the metric's prices.
 * @param {() => unknown} [changed] Loads more than this card again, after a change.
 */
export function pricesCard(metric, user, changed) {
  const route = `${metricRoute(metric)}/prices`;
  const mayChange = may("full", "meter:admin");
  const done = () => (changed ?? list.reload)();

  /** @param {Price} price @param {Prices} shown */
  function remove(price, shown) {
    let { etag } = shown;
    const write = () => call("DELETE", route + path`/${price.id ?? ""}`, { etag });
    // The etag also changes with any other customer's price.
    async function catchUp() {
      /** @type {Prices} */
      const now = await call("GET", route, { query: { user_id: user } });
      const isGone = !now.prices.some(({ id }) => id === price.id);
      if (isGone || !differences(shown.prices, now.prices).size) etag = now.etag;
    }
    const effect = `The price before it takes its time over.${hasBegun(price) ? " Reports will change, and statements be adjusted." : ""}`;
    confirm("Delete", `the price from ${startText(price)}`, effect, () => onLatest(write, catchUp), done);
  }

  /** @param {Price} price @param {Prices} shown */
  function tools(price, shown) {
    const what = `the price from ${startText(price)}`;
    return h(
      "span",
      {},
      !isReplaced(price, shown.prices) && rowTool("Edit", what, () => editPrice(metric, user, price, done)),
      rowTool("Delete", what, () => remove(price, shown)),
    );
  }

  /** @type {ReturnType<typeof panel>} */
  const list = panel(async (read) => {
    /** @type {Prices} */
    const shown = await read(route, { user_id: user });
    if (!shown.prices.length) {
      return [
        user
          ? empty("No prices of its own", "It pays its package's, or else the metric's.")
          : empty("No price", "Its usage is not billed."),
      ];
    }
    /** @type {import("../ui/table.js").Columns<Price>} */
    const columns = [
      ["From", startText, "whole"],
      ["State", (price) => state(price, shown.prices), "whole"],
      ["Price", described],
      mayChange && ["Actions", (price) => tools(price, shown), "tools"],
    ];
    return [table(columns, shown.prices.toReversed())];
  });
  const add = mayChange && action("New price", () => addPrice(metric, user, done));
  return card(user ? "Own prices" : "Prices", [add], list.element);
}
