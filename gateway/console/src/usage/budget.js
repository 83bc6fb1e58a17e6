// One user's budget in its current window.

import { metricRoute } from "../api.js";
import { badge, bar, card, facts, h, note } from "../ui/dom.js";
import { amount, moment } from "../ui/format.js";
import { customerLink } from "../ui/links.js";
import { panel } from "../ui/panel.js";

/** The least that can be asked for, to find whether anything at all would be refused. */
const LEAST = "0.000000001";

/**
 * A mistyped id must not pass for a user who is within budget, so where nothing is used its past is read too.
 * @param {import("../ui/panel.js").Read} read @param {Api.Metric} metric @param {string} user_id
 * @returns {Promise<Api.Standing>}
 */
export async function readBudget(read, metric, user_id) {
  const route = metricRoute(metric);
  // On a source, units would need dimensions to be priced.
  const planned_units = metric.sources ? LEAST : undefined;
  /** @type {Api.Budget} */
  const budget = await read(`${route}/check`, {}, { user_id, planned_units });
  if (Number(budget.current_usage) || Number(budget.reserved_units)) return { ...budget, isKnown: true };
  const { buckets } = await read(`${route}/usage`, { user_id, from: "0", granularity: "month" });
  return { ...budget, isKnown: buckets.length > 0 };
}

/** With no user, it waits for `suggest` to name one. @param {Api.Metric} metric @param {string} user @param {string} zone */
export function budgetCard(metric, user, zone) {
  const { element, reload } = panel(async (read) => {
    if (!user) return [note("Choose a user to see a budget.")];
    return describe(await readBudget(read, metric, user), metric, user, zone);
  });

  /** @param {string} leader */
  function suggest(leader) {
    if (user) return;
    user = leader;
    reload();
  }
  return { element: card("Budget", [note("In the current window")], element), suggest };
}

/** @param {Api.Budget} budget @param {string} style */
export function track({ current_usage, reserved_units, soft_limit, hard_limit }, style) {
  const [used, reserved] = [Number(current_usage), Number(reserved_units)];
  const scale = Math.max(used + reserved, Number(soft_limit), Number(hard_limit));
  /** @param {string} style @param {Api.Amount | null} limit */
  const mark = (style, limit) => limit !== null && bar(`mark ${style}`, Number(limit) / scale);
  const parts = [bar("used", used / scale), bar("reserved", reserved / scale)];
  return h(
    "div",
    { class: style, "aria-hidden": "true" },
    ...parts,
    mark("soft", soft_limit),
    mark("hard", hard_limit),
  );
}

/** @param {Api.Standing} budget @param {Api.Metric} metric @param {string} user @param {string} zone */
function describe(budget, metric, user, zone) {
  const { current_usage, reserved_units, soft_limit, hard_limit, window_end } = budget;
  /** @param {string} style @param {Api.Amount | null} value */
  const keyed = (style, value) => h("span", { class: `key ${style}` }, value === null ? "None" : amount(metric)(value));
  const ends = window_end
    ? `The window ends ${moment(window_end, zone)} (${zone}).`
    : "It is prepaid, and never resets.";
  return [
    h("div", { class: "spread" }, h("strong", {}, customerLink(user, metric.name)), standing(budget, user)),
    track(budget, "track tall"),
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

/** @param {Api.Standing} budget @param {string} user */
export function standing({ isKnown, reason, blocked_by, current_usage, soft_limit, hard_limit, remaining }, user) {
  if (reason === "suspended") return badge("Suspended", "bad");
  if (!isKnown) return badge("Never seen");
  if (hard_limit !== null && Number(current_usage) > Number(hard_limit)) return badge("Over the hard limit", "bad");
  if (remaining !== null && Number(remaining) === 0) return badge("At the hard limit", "bad");
  if (blocked_by)
    return badge(`Blocked by ${blocked_by.user_id === user ? blocked_by.metric : blocked_by.user_id}`, "bad");
  if (soft_limit !== null && Number(current_usage) > Number(soft_limit)) return badge("Over the soft limit", "warn");
  return soft_limit === null && hard_limit === null ? badge("No limit") : badge("Within budget", "good");
}
