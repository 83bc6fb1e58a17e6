// The prices of a metric, or one customer's own, over time.

import { call, metricRoute, path } from "../api.js";
import { ask, confirm, rowTool } from "../ui/dialog.js";
import { badge, card, empty } from "../ui/dom.js";
import { foldedLazily, timeField } from "../ui/form.js";
import { moment } from "../ui/format.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";
import { warnings } from "../ui/problem.js";
import { table } from "../ui/table.js";
import { priceForm, priceText, rulesList } from "./tariff.js";

/** @typedef {Api.Schemas["meter.DatedPrice"]} Price */

/** @param {Price} price */
const hasBegun = ({ effective_from }) => !effective_from || Date.parse(effective_from) <= Date.now();

/** @param {Price} price */
const startText = ({ effective_from }) => (effective_from ? moment(effective_from) : "the start");

/** Its rules can be many, so they are listed when it is opened. @param {Price} price */
function described(price) {
  if (!price.rules?.length) return priceText(price);
  return foldedLazily(priceText(price), () => rulesList(price));
}

/** @param {Api.Metric} metric @param {string} user Empty for the metric's prices. */
export function pricesCard(metric, user) {
  const route = `${metricRoute(metric)}/prices`;
  /** @returns {Promise<Price[]>} */
  const readAll = async () => (await call("GET", route, { query: { user_id: user } })).prices;

  async function add() {
    const [seen, current] = await Promise.all([readAll(), call("GET", metricRoute(metric))]);
    const warn = warnings();
    const { fields, read } = priceForm(current, seen.findLast(hasBegun) ?? { currency: current.price?.currency });
    /** @param {import("../ui/values.js").Values} values */
    async function submit(values) {
      const price = { ...read(values), effective_from: values.time("from"), user_id: user || undefined };
      const known = new Set(seen.map((old) => JSON.stringify(old)));
      const others = (await readAll()).filter((other) => !known.has(JSON.stringify(other)));
      const notes = [
        ...others.map(
          (other) => `Since you opened this, someone has set ${priceText(other)}, from ${startText(other)}.`,
        ),
        price.effective_from &&
          Date.parse(price.effective_from) < Date.now() &&
          "That time is past, so reports will change, and statements be adjusted.",
      ];
      warn(notes.filter(Boolean).join(" "));
      await call("POST", route, { body: price });
      return "Saved the price.";
    }
    const title = `New price of ${metric.name}${user && ` for ${user}`}`;
    const all = [...fields, timeField("From", "from", "now")];
    ask({ title, fields: all, verb: "Save", submit, done: list.reload, style: "wide" });
  }

  /** @param {Price} price */
  function removal(price) {
    const what = `the price from ${startText(price)}`;
    const effect = `The price before it takes its time over.${hasBegun(price) ? " Reports will change, and statements be adjusted." : ""}`;
    const remove = () => call("DELETE", route + path`/${price.id ?? ""}`);
    return rowTool("Delete", what, () => confirm("Delete", what, effect, remove, list.reload));
  }

  /** @type {ReturnType<typeof panel>} */
  const list = panel(async (read) => {
    /** @type {{ prices: Price[] }} */
    const { prices } = await read(route, { user_id: user });
    if (!prices.length) {
      return [
        user ? empty("No prices of its own", "It pays the metric's.") : empty("No price", "Its usage is not billed."),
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
      ["Actions", removal, "tools"],
    ];
    return [table(columns, prices.toReversed())];
  });
  return card(user ? "Own prices" : "Prices", [action("New price", add)], list.element);
}
