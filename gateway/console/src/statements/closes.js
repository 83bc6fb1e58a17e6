// The periods that have been closed for everyone.

import { call } from "../api.js";
import { may } from "../permissions.js";
import { ask, rowTool } from "../ui/dialog.js";
import { badge, card, h, note } from "../ui/dom.js";
import { moment, number } from "../ui/format.js";
import { fromItems, pagedList } from "../ui/list.js";
import { periodText } from "./period.js";
import { CLOSES, STATEMENTS } from "./route.js";

/** Newest first. @param {import("../ui/panel.js").Read} read @returns {Promise<Api.Close[]>} */
export const readCloses = async (read) => (await read(CLOSES)).closes;

/** @param {Api.Close[]} closes */
export const usualZone = (closes) => closes[0]?.timezone ?? "UTC";

/** @param {number} total */
export const countText = (total) => `${number(total)} statement${total === 1 ? "" : "s"}`;

/** @param {Api.Close[]} closes @param {() => unknown} done */
export function closesCard(closes, done) {
  /** @param {Api.Close} close */
  const endBefore = (close) => closes[closes.indexOf(close) + 1]?.to;
  /** @param {Api.Close} close */
  function period(close) {
    const { from = null, to, timezone } = close;
    const start = from ?? endBefore(close);
    return start ? periodText({ from: start, to }, timezone) : `Until ${moment(to, timezone)}`;
  }
  /** @param {Api.Close} close */
  function state(close) {
    const { from, timezone, finished } = close;
    const end = endBefore(close);
    const gap = from && end && Date.parse(from) > Date.parse(end) && periodText({ from: end, to: from }, timezone);
    const word = finished ? badge("Closed", "good") : badge("Unfinished", "bad");
    return h("div", {}, word, gap && note(`The time before it is not closed: ${gap}`));
  }
  /** @param {Api.Close} close */
  function finish({ from, to, timezone }) {
    async function submit() {
      /** @type {Api.Closed} */
      const { total } = await call("POST", STATEMENTS, { body: { from, to, timezone, all_users: true } });
      return `Finished the close, with ${countText(total)}.`;
    }
    const effect = "It is still running, or was cut short. This bills those it has not reached, and no one twice.";
    ask({ title: "Finish the close?", fields: [h("p", {}, effect)], verb: "Finish it", submit, done });
  }
  const isUnfinished = closes.some((close) => !close.finished);
  const list = pagedList({
    things: "closes",
    source: fromItems(closes, () => "", 6),
    columns: [
      ["Period", period],
      ["Time zone", (close) => close.timezone],
      ["State", state],
      isUnfinished &&
        may("full", "meter:admin") && [
          "Actions",
          (close) => !close.finished && rowTool("Finish", period(close), () => finish(close)),
          "tools",
        ],
    ],
    none: () => null,
  });
  const warning = h(
    "p",
    { class: "problem caution" },
    "A close is unfinished, so some customers have no statement yet.",
  );
  return card("Closed periods", [], isUnfinished && warning, list.element);
}
