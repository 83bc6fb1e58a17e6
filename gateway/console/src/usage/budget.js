// One user's budget in its current window.

import { session } from "../api.js";
import { badge, bar, card, facts, h, name, note } from "../ui/dom.js";
import { moment, number } from "../ui/format.js";
import { panel } from "../ui/panel.js";

/**
 * It shows the filter's user. With none, it waits for `suggest` to name one.
 * @param {string} route @param {import("./filter.js").Filter} filter
 */
export function budgetCard(route, filter) {
  let user = filter.user;
  const { element, reload } = panel(async (read) => {
    if (!user) return [note("Choose a user to see a budget.")];
    return describe(await read(`${route}/check`, {}, { user_id: user }), user, filter);
  });

  function suggest(leader = session.principal) {
    if (user) return;
    user = leader;
    reload();
  }
  return { element: card("Budget", [note("In the current window")], element), suggest };
}

/** @param {Api.Budget} budget @param {string} user @param {import("./filter.js").Filter} filter */
function describe(budget, user, { metric, zone }) {
  const { current_usage, reserved_units, soft_limit, hard_limit, window_end } = budget;
  const [used, reserved] = [Number(current_usage), Number(reserved_units)];
  const scale = Math.max(used + reserved, Number(soft_limit), Number(hard_limit));
  /** @param {string} style @param {Api.Amount | null} limit */
  const mark = (style, limit) => limit !== null && bar(`mark ${style}`, Number(limit) / scale);
  /** @param {string} style @param {Api.Amount | null} value */
  const keyed = (style, value) => h("span", { class: `key ${style}` }, value === null ? "None" : number(value));

  const parts = [bar("used", used / scale), bar("reserved", reserved / scale)];
  const ends = window_end
    ? `The window ends ${moment(window_end, zone)} (${zone}).`
    : "It is prepaid, and never resets.";
  return [
    h("div", { class: "spread" }, h("strong", {}, name(user)), standing(budget)),
    h(
      "div",
      { class: "track tall", "aria-hidden": "true" },
      ...parts,
      mark("soft", soft_limit),
      mark("hard", hard_limit),
    ),
    facts(
      [
        ["Used", keyed("used", current_usage)],
        ["Reserved", keyed("reserved", reserved_units)],
        ["Soft limit", keyed("soft", soft_limit)],
        ["Hard limit", keyed("hard", hard_limit)],
      ],
      "tiles small",
    ),
    note(ends, !metric.quota?.enabled && " The metric has no quota in force, so nothing is refused."),
  ];
}

/** @param {Api.Budget} budget */
function standing({ current_usage, reserved_units, soft_limit, hard_limit, soft_limit_exceeded, hard_limit_exceeded }) {
  if (hard_limit_exceeded) return badge("Over the hard limit", "bad");
  if (hard_limit !== null && Number(current_usage) + Number(reserved_units) >= Number(hard_limit)) {
    return badge("At the hard limit", "bad");
  }
  if (soft_limit_exceeded) return badge("Over the soft limit", "warn");
  return soft_limit === null && hard_limit === null ? badge("No limit") : badge("Within budget", "good");
}
