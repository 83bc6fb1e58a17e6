// A metric's quota: its form, and its facts.

import { call, metricRoute } from "../api.js";
import { empty, facts, h, note } from "../ui/dom.js";
import { edit } from "../ui/edit.js";
import { AMOUNT, field, checkbox, folded, onlyIf, repeated, row, zoneField } from "../ui/form.js";
import { amount, number } from "../ui/format.js";
import { metricLink } from "../ui/links.js";
import { warnings } from "../ui/problem.js";

/**
 * @typedef {import("../ui/values.js").Values} Values
 * @typedef {Api.Schemas["meter.MemberLimits"]} OwnLimits
 */

const WINDOWS = {
  month: "a month",
  week: "a week",
  day: "a day",
  billing_cycle: "a billing cycle",
  prepaid: "in all, prepaid",
};
const STATES = { on: "Enforced", off: "Off: it counts, and refuses nothing", none: "No quota" };
const LIMITS = /** @type {const} */ ([
  ["soft_limit", "Soft limit"],
  ["hard_limit", "Hard limit"],
]);
/** A field's name, its box in the form, and its line among the facts. */
const ALARM_FLAGS = /** @type {const} */ ([
  ["alert_on_reserve", "For a refused reservation too", "For refused reservations too"],
  ["rearm_alerts", "Again in a window, once a limit has risen", "Again once a limit has risen"],
  ["alert_on_credit_spent", "When a wallet's credit is spent", "When credit is spent"],
]);

export const OWN_LIMITS = "An empty limit is inherited, and the word none lifts it.";

/** For a tier, a member or a user, which inherits a limit that it leaves out. @param {OwnLimits} own */
export const ownLimitFields = (own = {}, prefix = "") =>
  LIMITS.map(([name, label]) => {
    const value = own[name] === null ? "none" : own[name];
    const options = { value, pattern: `${AMOUNT}|none`, placeholder: "Inherited" };
    return field(prefix ? `${prefix}'s ${label.toLowerCase()}` : label, prefix + name, { type: "amount", ...options });
  });

/** @param {Values} values */
export const readOwnLimits = (values, prefix = "") =>
  Object.fromEntries(
    LIMITS.map(([name]) => [
      name,
      values.text(prefix + name) === "none" ? null : values.text(prefix + name) || undefined,
    ]),
  );

/** @param {Api.Metric} metric @param {OwnLimits} own */
export function ownLimitsText(metric, own) {
  const set = LIMITS.flatMap(([name]) => {
    const [kind, limit] = [name.replace("_limit", ""), own[name]];
    return limit === undefined ? [] : limit === null ? `no ${kind} limit` : `${kind} ${amount(metric)(limit)}`;
  });
  return set.join(", ");
}

/** @param {Api.Metric} metric @param {Api.Schemas["meter.Tier"]} tier */
function tierText(metric, tier) {
  const member = ownLimitsText(metric, tier.member ?? {});
  return [ownLimitsText(metric, tier), member && `each member: ${member}`].filter(Boolean).join("; ");
}

/** @param {Values} values */
function readTier(values) {
  const member = readOwnLimits(values, "Tier member");
  const hasMember = Object.values(member).some((limit) => limit !== undefined);
  return { ...readOwnLimits(values), member: hasMember ? member : undefined };
}

/** @param {Api.Metric} metric */
export function quotaText(metric) {
  const { quota } = metric;
  if (!quota) return "";
  const limit = quota.hard_limit ?? quota.soft_limit;
  if (limit === null) return quota.window === "prepaid" ? "prepaid" : quota.tiers ? "by tier" : "no limit";
  const notes = [quota.hard_limit === null && "soft", !quota.enabled && "off"].filter(Boolean);
  return [`${amount(metric)(limit)} ${WINDOWS[quota.window]}`, ...notes].join(", ");
}

/** @param {Api.Metric} metric @param {Api.Metric[]} budgets Those that count its usage. */
export function quotaFacts(metric, budgets) {
  const limiting = budgets.filter((budget) => budget.quota?.enabled);
  const lines = limiting.map((budget) => h("div", {}, metricLink(budget.name), ` (${quotaText(budget)})`));
  const none = limiting.length
    ? empty("No quota of its own", "Its usage is still refused when one of these has run out.")
    : empty("No quota", "Usage is counted by the month, and no limit refuses it.");
  return [
    metric.quota ? ownFacts(metric, metric.quota) : none,
    lines.length > 0 && facts([["Also limited by", h("div", {}, ...lines)]]),
  ];
}

/** @param {Api.Metric} metric @param {NonNullable<Api.Metric["quota"]>} quota */
function ownFacts(metric, quota) {
  /** @param {Api.Amount | null} limit */
  const limitText = (limit) => (limit === null ? "None" : `${amount(metric)(limit)} ${WINDOWS[quota.window]}`);
  const tiers = Object.entries(quota.tiers ?? {}).map(([tier, own]) => `${tier} – ${tierText(metric, own)}`);
  const alarms = [
    quota.alert_percents && `At ${quota.alert_percents.map((percent) => `${percent}%`).join(", ")} of the hard limit`,
    ...ALARM_FLAGS.map(([name, , fact]) => quota[name] && fact),
  ];
  return facts([
    ["State", quota.enabled ? STATES.on : STATES.off],
    [
      "Hard limit",
      quota.window === "prepaid" && quota.hard_limit === null ? "What grants give" : limitText(quota.hard_limit),
    ],
    ["Soft limit", limitText(quota.soft_limit)],
    ["Time zone", quota.timezone],
    ["Each member", quota.member && ownLimitsText(metric, quota.member)],
    ["Tiers", tiers.join("\n")],
    ["Alarms", alarms.filter(Boolean).join("\n")],
  ]);
}

/** @param {Api.Metric} metric @param {Partial<NonNullable<Api.Metric["quota"]>>} quota */
function fields({ nested }, quota) {
  const state = field("State", "state", {
    value: quota.enabled === false ? "off" : "on",
    choices: Object.entries(STATES),
  });
  const percents = { value: quota.alert_percents?.join(", "), placeholder: "50, 90", pattern: String.raw`[\d,\s]*` };
  const settings = [
    row(
      ...LIMITS.map(([name, label]) => field(label, name, { type: "amount", value: quota[name], placeholder: "None" })),
    ),
    row(
      field("Period", "window", { value: quota.window, choices: Object.entries(WINDOWS) }),
      zoneField("timezone", quota.timezone),
    ),
    nested && row(...ownLimitFields(quota.member ?? {}, "Member")),
    repeated("Tiers, which a customer can be given", "tier", Object.entries(quota.tiers ?? {}), (tier) => [
      field("Tier", "tier", { value: tier?.[0], required: true }),
      ...ownLimitFields(tier?.[1]),
      ...(nested ? ownLimitFields(tier?.[1].member ?? {}, "Tier member") : []),
    ]),
    note(
      "Passing a soft limit raises an alarm, and a hard limit refuses. ",
      "In a tier, an empty limit is the quota's, and the word none lifts it.",
      " A prepaid quota with no hard limit allows only what is granted.",
    ),
    folded(
      "Alarms",
      false,
      field("Also at these percentages of the hard limit", "alert_percents", percents),
      ...ALARM_FLAGS.map(([name, label]) => checkbox(label, name, quota[name])),
    ),
  ];
  return [state, onlyIf(state, ({ value }) => value !== "none", ...settings)];
}

/** @param {Values} values */
function read(values) {
  if (values.text("state") === "none") return null;
  // A limit that is left out would be kept.
  const member = Object.entries(readOwnLimits(values, "Member")).map(([name, limit]) => [name, limit ?? null]);
  return {
    enabled: values.text("state") === "on",
    soft_limit: values.amount("soft_limit"),
    hard_limit: values.amount("hard_limit"),
    window: values.text("window"),
    timezone: values.text("timezone"),
    member: member.some(([, limit]) => limit) ? Object.fromEntries(member) : null,
    tiers: values.named("tier", readTier),
    alert_percents: (values.text("alert_percents").match(/\d+/g) ?? []).map(Number),
    ...values.flags(ALARM_FLAGS),
  };
}

/** Says how many users each tier that is about to go has. @param {string} route @param {string[]} tiers */
async function stranded(route, tiers) {
  const notes = [];
  for (const tier of tiers) {
    const { total } = await call("GET", `${route}/users`, { query: { tier, page_size: 1 } });
    if (total)
      notes.push(`The tier ${tier} has ${number(total)} user${total > 1 ? "s" : ""}, who will lose its limits.`);
  }
  return notes.join(" ");
}

/** @param {Api.Metric} metric @param {() => unknown} done */
export function editQuota(metric, done) {
  const [route, warn] = [metricRoute(metric), warnings()];
  return edit({
    what: `the quota of ${metric.name}`,
    /** @returns {Promise<Api.Metric>} */
    read: () => call("GET", route),
    fields: (stored) => fields(stored, stored.quota ?? {}),
    body: (values) => ({ quota: read(values) }),
    async save({ changed, stored, etag }) {
      const removed = Object.keys(stored.quota?.tiers ?? {}).filter((tier) => !changed.quota?.tiers?.[tier]);
      warn(await stranded(route, removed));
      await call("PATCH", route, { body: changed, etag });
    },
    done,
  });
}
