// The form that chooses a period to close. It follows on from the last close, so that no time is left unbilled.

import { call } from "../api.js";
import { OVERVIEW } from "../customers/route.js";
import { dateOf, later, rangeFault } from "../ui/calendar.js";
import { card, h, note } from "../ui/dom.js";
import { field, form, row, zoneField } from "../ui/form.js";
import { moment } from "../ui/format.js";
import { warnings } from "../ui/problem.js";
import { usualZone } from "./closes.js";
import { preview } from "./preview.js";

/** @param {string} date */
const firstOfMonth = (date) => `${date.slice(0, 8)}01`;

/** The month that follows the last close, or else the last whole one. It has ended. @param {Api.Close[]} closes */
function suggestedEnd(closes) {
  const zone = usualZone(closes);
  const ended = later(firstOfMonth(dateOf(Date.now(), zone)), -1);
  if (!closes.length) return ended;
  const next = later(firstOfMonth(later(firstOfMonth(dateOf(closes[0].to, zone)), 31)), -1);
  return next <= ended ? next : "";
}

/** It is not found for a mistyped id. @param {string} user_id @returns {Promise<string | undefined>} */
async function ownZone(user_id) {
  /** @type {Api.Overview} */
  const { statements } = await call("GET", OVERVIEW, { query: { user_id } });
  return statements.statements[0]?.timezone;
}

/** @param {Api.Close[]} closes @param {() => unknown} closed */
export function closingCard(closes, closed) {
  const [last, lastDay, result, warn] = [closes.at(0), suggestedEnd(closes), h("div"), warnings()];
  let edits = 0;
  const clear = () => [edits++, result.replaceChildren()];

  /** @param {import("../ui/values.js").Values} values */
  async function look(values) {
    clear();
    const asked = edits;
    const [from, to, user] = ["from", "to", "user"].map((name) => values.text(name));
    const timezone = values.text("zone") || usualZone(closes);
    const fault = rangeFault(from, to, timezone);
    if (fault) throw new Error(fault);
    const zoneBefore = (user && (await ownZone(user))) || last?.timezone;
    warn(zoneBefore && zoneBefore !== timezone && `The last period was closed in ${zoneBefore}, and not ${timezone}.`);
    const whose = { user_id: user || undefined, all_users: !user };
    const element = await preview({ from: from || undefined, to: later(to, 1), timezone, ...whose }, closed);
    if (asked === edits) result.replaceChildren(element);
  }
  const fields = row(
    field("First day", "from", { type: "date", value: last ? "" : firstOfMonth(lastDay) }),
    field("Last day", "to", { type: "date", value: lastDay, required: true }),
    zoneField("zone", usualZone(closes), usualZone(closes)),
    field("For", "user", { placeholder: "Everyone" }),
  );
  const question = form([fields], "Preview", look);
  question.classList.add("inline");
  question.addEventListener("input", clear);
  const start = last
    ? `With no first day, it follows on from the last close, at ${moment(last.to, last.timezone)} (${last.timezone}).`
    : "With no first day, one customer's follows on from its last period.";
  return card("Close a period", [], note(`This bills those who have never subscribed. ${start}`), question, result);
}
