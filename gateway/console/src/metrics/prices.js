// The prices of a metric, or one customer's own, over time.

import { call, metricRoute, path } from "../api.js";
import { ask, confirm, rowTool } from "../ui/dialog.js";
import { badge, card, empty } from "../ui/dom.js";
import { onLatest } from "../ui/edit.js";
import { foldedLazily, timeField } from "../ui/form.js";
import { moment } from "../ui/format.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { warnings } from "../ui/problem.js";
import { table } from "../ui/table.js";
import { priceForm, priceText, rulesList } from "./tariff.js";

/**
 * @typedef {Api.Schemas["meter.DatedPrice"]} Price
 * @typedef {Api.Schemas["meter.ListPricesResponse"]} Prices
 */

/** @param {Price} price */
const hasBegun = ({ effective_from }) => !effective_from || Date.parse(effective_from) <= Date.now();

/** @param {Price} price */
const startText = ({ effective_from }) => (effective_from ? moment(effective_from) : "the start");

/** Its rules can be many, so they are listed when it is opened. @param {Price} price */
function described(price) {
  if (!price.rules?.length) return priceText(price);
  return foldedLazily(priceText(price), () => rulesList(price));
}

/**
 * @param {Api.Metric} metric @param {string} user Empty for the metric's prices.
 * @param {() => unknown} [done] Loads more than this card again, after a change.
 */
export function pricesCard(metric, user, done) {
  const route = `${metricRoute(metric)}/prices`;
  /** @returns {Promise<Prices>} */
  const readAll = () => call("GET", route, { query: { user_id: user } });

  async function add() {
    const [first, current] = await Promise.all([readAll(), call("GET", metricRoute(metric))]);
    let seen = first;
    const [warn, warnOfOthers] = [warnings(), warnings()];
    const { fields, read } = priceForm(
      current,
      seen.prices.findLast(hasBegun) ?? { currency: current.price?.currency },
      Boolean(user),
    );
    async function catchUp() {
      const known = new Set(seen.prices.map((old) => JSON.stringify(old)));
      seen = await readAll();
      const others = seen.prices.filter((other) => !known.has(JSON.stringify(other)));
      const notes = others.map(
        (other) => `Since you opened this, someone has set ${priceText(other)}, from ${startText(other)}.`,
      );
      warnOfOthers(notes.join(" "));
    }
    /** @param {import("../ui/values.js").Values} values */
    async function submit(values) {
      const price = { ...read(values), effective_from: values.time("from"), user_id: user || undefined };
      if (price.effective_from && Date.parse(price.effective_from) < Date.now()) {
        warn("That time is past, so reports will change, and statements be adjusted.");
      }
      await onLatest(() => call("POST", route, { body: price, etag: seen.etag }), catchUp);
      return "Saved the price.";
    }
    const title = `New price of ${metric.name}${user && ` for ${user}`}`;
    const all = [...fields, timeField("From", "from", "now")];
    ask({ title, fields: all, verb: "Save", submit, done: done ?? list.reload, style: "wide" });
  }

  /** @param {Price} price @param {string} etag */
  function removal(price, etag) {
    const what = `the price from ${startText(price)}`;
    const effect = `The price before it takes its time over.${hasBegun(price) ? " Reports will change, and statements be adjusted." : ""}`;
    const remove = () => call("DELETE", route + path`/${price.id ?? ""}`, { etag });
    return rowTool("Delete", what, () => confirm("Delete", what, effect, remove, done ?? list.reload));
  }

  /** @type {ReturnType<typeof panel>} */
  const list = panel(async (read) => {
    /** @type {Prices} */
    const { prices, etag } = await read(route, { user_id: user });
    if (!prices.length) {
      return [
        user
          ? empty("No prices of its own", "It pays its package's, or else the metric's.")
          : empty("No price", "Its usage is not billed."),
      ];
    }
    const current = prices.findLast(hasBegun);
    /** @param {Price} price */
    const state = (price) =>
      price === current ? badge("in force", "good") : badge(hasBegun(price) ? "past" : "to come");
    /** @type {import("../ui/table.js").Column<Price>[]} */
    const columns = [
      ["From", startText, "whole"],
      ["State", state, "whole"],
      ["Price", described],
      ["Actions", (price) => removal(price, etag), "tools"],
    ];
    return [table(columns, prices.toReversed())];
  });
  return card(user ? "Own prices" : "Prices", [action("New price", add)], list.element);
}
