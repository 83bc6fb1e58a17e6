// What an owner can set in a plan. This one table gives the form, the body that it sends, and the plan's page.

import { may } from "../permissions.js";
import { checkbox, field, onlyIf, repeated, row } from "../ui/form.js";
import { limitText, limitsText, number } from "../ui/format.js";
import { extraLimitFields, firstLimitFields, readLimits } from "./limits.js";

/**
 * @typedef {import("../ui/values.js").Values} Values
 * @typedef {Exclude<keyof Api.Plan, "id" | "owner" | "created_at" | "updated_at" | "etag">} Name
 * @typedef {object} PlanField
 * @property {(name: Name, plan: Partial<Api.Plan>) => import("../ui/dom.js").Child} input
 * @property {(name: Name, values: Values) => unknown} read
 * @property {(plan: Api.Plan) => [label: string, text: string | false]} [fact]
 * @property {string} [rareRow] Folds it away under "More settings", beside the others that name the same row.
 */

/**
 * A field that one control holds.
 * @param {string} label @param {import("../ui/form.js").FieldOptions} options
 * @param {"text" | "number" | "flag" | "lines" | "words"} reader
 * @returns {PlanField}
 */
const control = (label, options, reader) => ({
  input: (name, plan) => field(label, name, { ...options, value: shown(plan[name]) }),
  read: (name, values) => values[reader](name),
});

/** @param {unknown} value */
const shown = (value) => (Array.isArray(value) ? value.join("\n") : /** @type {string | number | boolean} */ (value));

/** @param {string} label */
const flag = (label) => control(label, { type: "checkbox" }, "flag");
/** @param {string} label @param {"lines" | "words"} reader */
const list = (label, reader) => control(label, { type: "lines", hint: "One to a line." }, reader);
/** @param {string} label */
const optionalNumber = (label) => control(label, { type: "number", placeholder: "Default" }, "number");
/** @param {string} label @param {Record<string, string>} texts By value. */
const choice = (label, texts) => control(label, { choices: Object.entries(texts) }, "text");

/** @type {PlanField} */
const actions = {
  input: (_, plan) =>
    repeated("Actions", "action", Object.entries(plan.actions ?? {}), (action) => [
      field("Action", "action", { value: action?.[0], required: true }),
      field("Cost", "cost", { type: "number", value: action?.[1].cost ?? 1, required: true }),
    ]),
  read: (_, values) => values.named("action", (row) => ({ cost: row.number("cost") })),
  fact(plan) {
    const costs = Object.entries(plan.actions).map(([action, { cost }]) => `${action} costs ${number(cost)}`);
    return ["Actions", costs.join("\n")];
  },
};

/** An empty prefix is not the same as none, so a box tells them apart. @type {PlanField} */
const customerPrefix = {
  input(name, { customer_prefix: prefix }) {
    if (typeof prefix !== "string" && !may("full", "meter:delegate")) return null;
    const follows = checkbox("Follow subscriptions", "follows", typeof prefix === "string");
    const hint = "A subject, less this and up to its first /, is a customer. It may be empty.";
    const text = field("Customer prefix", name, { value: prefix, hint });
    return row(
      follows,
      onlyIf(follows, ({ checked }) => checked, text),
    );
  },
  read: (name, values) => (values.flag("follows") ? values.text(name) : null),
  fact: ({ customer_prefix: prefix }) => [
    "Follows subscriptions",
    typeof prefix === "string" && (prefix ? `of subjects that start with ${prefix}` : "of all subjects"),
  ],
};

const HEADERS = {
  both: "Standard and legacy",
  standard: "Standard: RateLimit-*",
  legacy: "Legacy: X-RateLimit-*",
  structured: "Structured: RateLimit and RateLimit-Policy",
};

/** In the order in which they are shown. The type demands every field of the contract. @type {Record<Name, PlanField>} */
const FIELDS = {
  description: {
    ...control("Description", { type: "lines" }, "text"),
    fact: (plan) => ["Description", plan.description],
  },
  limits: {
    input: (_, plan) => firstLimitFields(plan),
    read: (_, values) => readLimits(values).limits,
    fact: (plan) => ["Limit", limitText(plan.limits)],
  },
  extra_limits: {
    input: (_, plan) => extraLimitFields(plan),
    read: (_, values) => readLimits(values).extra_limits,
    fact: (plan) => ["Extra limits", (plan.extra_limits ?? []).map(limitText).join("\n")],
  },
  tiers: {
    input: (_, plan) =>
      repeated("Tiers, which an override or a package can give", "tier", Object.entries(plan.tiers ?? {}), (tier) => [
        field("Tier", "tier", { value: tier?.[0], required: true, wide: true }),
        firstLimitFields(tier?.[1] ?? {}),
        extraLimitFields(tier?.[1] ?? {}),
      ]),
    read: (_, values) => values.named("tier", readLimits),
    fact({ tiers = {} }) {
      const lines = Object.entries(tiers).map(([tier, limits]) => `${tier} – ${limitsText(limits)}`);
      return ["Tiers", lines.join("\n")];
    },
  },
  customer_prefix: customerPrefix,
  enforcement: {
    ...choice("When a check is denied", {
      soft: "Soft: answer as usual, and say that it is denied",
      hard: "Hard: answer 429, too many requests",
    }),
    fact: (plan) => ["Enforcement", plan.shadow ? "shadow: counts denials, but allows everything" : plan.enforcement],
  },
  actions,
  strict_actions: {
    ...flag("Refuse other actions"),
    fact: (plan) => ["Other actions", plan.strict_actions && "refused"],
  },
  shadow: flag("Shadow: count denials, but allow everything"),
  subject_namespaces: {
    ...list("Subject namespaces", "words"),
    rareRow: "lists",
    fact: (plan) => ["Namespaces", plan.subject_namespaces.join(", ")],
  },
  tags: {
    ...list("Tags", "lines"),
    rareRow: "lists",
    fact: (plan) => ["Tags", plan.tags.join(", ")],
  },
  refund_window_seconds: {
    ...optionalNumber("Refund window (seconds)"),
    rareRow: "checks",
    fact: ({ refund_window_seconds: seconds }) => ["Refund window", seconds !== null && `${number(seconds)} seconds`],
  },
  max_cost: {
    ...optionalNumber("Highest cost"),
    rareRow: "checks",
    fact: (plan) => ["Highest cost", plan.max_cost !== null && number(plan.max_cost)],
  },
  headers_mode: {
    ...choice("Headers", HEADERS),
    rareRow: "checks",
    fact: (plan) => ["Headers", HEADERS[plan.headers_mode]],
  },
};

export const PLAN_FIELDS = /** @type {[Name, PlanField][]} */ (Object.entries(FIELDS));
