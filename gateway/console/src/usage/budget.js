// One user's budget in its current window.

import { metricRoute } from "../api.js";
import { badge, bar, button, card, facts, h, note } from "../ui/dom.js";
import { amount, moment } from "../ui/format.js";
import { asOf } from "../ui/fresh.js";
import { customerLink, metricLink } from "../ui/links.js";
import { panel } from "../ui/panel.js";
import { table } from "../ui/table.js";
import { budgetsOf } from "./catalog.js";

/**
 * @typedef {import("../ui/panel.js").Read} Read
 * @typedef {{ metric: string, check: Api.Budget }} Feed How a user stands under a budget that also counts a metric's usage.
 */

/** The least that can be asked for, to find whether anything at all would be refused. */
const LEAST = "0.000000001";

/** @param {Read} read @param {Api.Metric} metric @param {string} user_id @param {boolean} isSource @returns {Promise<Api.Budget>} */
const check = (read, metric, user_id, isSource) =>
  // On a source, units would need dimensions to be priced.
  read(`${metricRoute(metric)}/check`, {}, { user_id, planned_units: isSource ? undefined : LEAST });

/**
 * A mistyped id must not pass for a user who is within budget, so where nothing is used its past is read too.
 * @param {Read} read @param {Api.Metric} metric @param {string} user_id @param {Api.Budget[]} checks
 */
async function isKnown(read, metric, user_id, checks) {
  if (checks.some((budget) => Number(budget.current_usage) || Number(budget.reserved_units))) return true;
  const { buckets } = await read(`${metricRoute(metric)}/usage`, { user_id, from: "0", granularity: "month" });
  return buckets.length > 0;
}

/**
 * With no user, it waits for `suggest` to name one.
 * @param {Api.Metric} metric @param {Api.Metric[]} metrics @param {string} user @param {string} zone
 */
export function budgetCard(metric, metrics, user, zone) {
  const budgets = budgetsOf(metric, metrics);
  const limiting = budgets.filter((budget) => budget.quota?.enabled);
  const { element, reload } = panel(async (read) => {
    if (!user) return [note("Choose a user to see a budget.")];
    const [own, ...others] = await Promise.all([
      check(read, metric, user, budgets.length > 0),
      ...limiting.map((budget) => check(read, budget, user, false)),
    ]);
    const feeds = limiting.map((budget, place) => ({
      metric: budget.name,
      check: others[place],
      format: amount(budget),
    }));
    const state = standing({ ...own, isKnown: await isKnown(read, metric, user, [own, ...others]) }, user, feeds);
    /** @type {import("../ui/table.js").Column<(typeof feeds)[number]>[]} */
    const columns = [
      ["Also counts towards", (feed) => metricLink(feed.metric)],
      ["Standing", (feed) => standing(feed.check, user)],
      ["Left", ({ check, format }) => (check.remaining === null ? "No limit" : format(check.remaining)), "figure"],
    ];
    const ends = own.window_end
      ? `The window ends ${moment(own.window_end, zone)} (${zone}).`
      : "It is prepaid, and never resets.";
    return [
      h("div", { class: "spread" }, h("strong", {}, customerLink(user, metric.name)), state),
      track(own, "track tall"),
      figures(own, metric),
      feeds.length > 0 && table(columns, feeds),
      note(ends, !metric.quota?.enabled && !feeds.length && " No quota is in force, so no limit refuses its usage."),
      asOf(),
    ];
  });

  /** @param {string} leader */
  function suggest(leader) {
    if (user) return;
    user = leader;
    reload();
  }
  const refresh = button("Refresh", reload, { class: "quiet", "aria-label": "Refresh the budget" });
  return { element: card("Budget", [note("In the current window"), refresh], element), suggest };
}

/** With no limit there is nothing to be a share of. @param {Api.Budget} budget @param {string} style */
export function track({ current_usage, reserved_units, soft_limit, hard_limit }, style) {
  if (soft_limit === null && hard_limit === null) return null;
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

/** @param {Api.Budget} budget @param {Api.Metric} metric */
function figures({ current_usage, reserved_units, soft_limit, hard_limit }, metric) {
  /** @param {string} style @param {Api.Amount | null} value */
  const keyed = (style, value) => h("span", { class: `key ${style}` }, value === null ? "None" : amount(metric)(value));
  return facts(
    [
      ["Used", keyed("used", current_usage)],
      ["Reserved", keyed("reserved", reserved_units)],
      ["Soft limit", keyed("soft", soft_limit)],
      ["Hard limit", keyed("hard", hard_limit)],
    ],
    "tiles small",
  );
}

/** @param {Api.Budget} budget */
const isSpent = ({ remaining }) => remaining !== null && Number(remaining) === 0;

/** @param {Api.Standing} budget @param {string} user @param {Feed[]} feeds */
export function standing(budget, user, feeds = []) {
  const { isKnown = true, reason, blocked_by, current_usage, soft_limit, hard_limit } = budget;
  if (reason === "suspended") return badge("Suspended", "bad");
  if (hard_limit !== null && Number(current_usage) > Number(hard_limit)) return badge("Over the hard limit", "bad");
  if (isSpent(budget) && isKnown) return badge("At the hard limit", "bad");
  const blocker =
    blocked_by && !isSpent(budget)
      ? blocked_by.user_id === user
        ? blocked_by.metric
        : blocked_by.user_id
      : feeds.find(({ check }) => !check.allowed || isSpent(check))?.metric;
  if (!isKnown)
    return blocker || isSpent(budget) ? badge("Never seen, and would be refused", "bad") : badge("Never seen");
  if (blocker) return badge(`Blocked by ${blocker}`, "bad");
  if (soft_limit !== null && Number(current_usage) > Number(soft_limit)) return badge("Over the soft limit", "warn");
  if (soft_limit !== null || hard_limit !== null) return badge("Within budget", "good");
  const limiting = feeds.find(({ check }) => check.hard_limit !== null);
  return badge(limiting ? `Limited by ${limiting.metric}` : user.includes("/") ? "No limit of its own" : "No limit");
}
