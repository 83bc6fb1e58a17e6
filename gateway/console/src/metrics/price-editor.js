// The forms that add a price to a history, and correct one that is in it.

import { call, metricRoute } from "../api.js";
import { differences } from "../ui/differences.js";
import { note } from "../ui/dom.js";
import { edit } from "../ui/edit.js";
import { timeField } from "../ui/form.js";
import { warnings } from "../ui/problem.js";
import { EARLIEST, hasBegun, inForce, startText } from "./history.js";
import { checkRules, priceForm, priceText, termsOf } from "./tariff.js";

/** @typedef {import("./history.js").Price} Price */

const RESTATES = "Reports will change, and what has been billed will be adjusted on the next statements.";

/** @param {Price} one @param {Price} other */
const isSame = (one, other) => !differences(termsOf(one), termsOf(other)).size;

/**
 * @param {Api.Metric} metric @param {string} user
 * @param {object} editor
 * @param {string} editor.what
 * @param {string} [editor.title]
 * @param {(prices: Price[]) => Price} editor.base What the form starts from.
 * @param {import("../ui/dom.js").Child} editor.when
 * @param {(price: Price, prices: Price[], values: import("../ui/values.js").Values) => string | null | false} editor.start
 *   Null is now, and false that the history has it already.
 * @param {() => unknown} editor.done
 */
async function priceEditor(metric, user, { base, when, start, ...editor }) {
  const route = `${metricRoute(metric)}/prices`;
  /** Its dimensions may have changed since the page was read. @type {Api.Metric} */
  const current = await call("GET", metricRoute(metric));
  /** @type {ReturnType<typeof priceForm>} */
  let form;
  await edit({
    ...editor,
    async read() {
      /** @type {import("./history.js").Prices} */
      const { prices, etag } = await call("GET", route, { query: { user_id: user } });
      const terms = termsOf(base(prices));
      return { ...terms, currency: terms.currency || (current.price?.currency ?? "USD"), prices, etag };
    },
    fields: (price) => [...(form = priceForm(current, price, Boolean(user))).fields, when],
    body: (values) => form.read(values),
    async save({ whole, stored, etag, values }) {
      checkRules(whole);
      const effective_from = start(whole, stored.prices, values);
      if (effective_from === false) return;
      await call("POST", route, { body: { ...whole, effective_from, user_id: user || undefined }, etag });
    },
    style: "wide",
  });
}

/** It starts from the price in force. @param {Api.Metric} metric @param {string} user @param {() => unknown} done */
export function addPrice(metric, user, done) {
  const warn = warnings();
  return priceEditor(metric, user, {
    what: "the price",
    title: `New price of ${metric.name}${user && ` for ${user}`}`,
    base: (prices) => inForce(prices) ?? {},
    when: timeField("From", "from", "now"),
    start(price, prices, values) {
      const from = values.time("from");
      const isAt = (/** @type {Price} */ { effective_from }) =>
        Date.parse(effective_from ?? "") === Date.parse(from ?? "");
      const present = from ? prices.find(isAt) : inForce(prices);
      // As after a lost reply.
      if (present && isSame(present, price)) return false;
      const notes = [
        present && `There is a price from that time already, ${priceText(present)}, which this replaces.`,
        hasBegun({ effective_from: from }) && `That time is past. ${RESTATES}`,
      ];
      warn(from ? notes.filter(Boolean).join(" ") : "");
      return present && from ? (present.effective_from ?? from) : from;
    },
    done,
  });
}

/** It keeps its start, to the microsecond. @param {Api.Metric} metric @param {string} user @param {Price} price @param {() => unknown} done */
export function editPrice(metric, user, price, done) {
  const [warn, from] = [warnings(), price.effective_from ?? EARLIEST];
  const what = `the price from ${startText(price)}`;
  return priceEditor(metric, user, {
    what,
    base(prices) {
      const stored = prices.findLast((other) => (other.effective_from ?? EARLIEST) === from);
      if (!stored) throw new Error(`someone has deleted ${what}`);
      return stored;
    },
    when: note(
      hasBegun(price)
        ? "This corrects it for all of its time. To change it from now on, add a new price."
        : "It has not begun.",
    ),
    start() {
      const reach = price.effective_from ? "" : " It will also price any usage from before the metric had a price.";
      warn(hasBegun(price) && `This price has been in force. ${RESTATES}${reach}`);
      return from;
    },
    done,
  });
}
