// Tiers, module rules and endpoint rules: each is a name and a limit.

import { name } from "../ui/dom.js";
import { field, limitFields, row } from "../ui/form.js";
import { rate } from "../ui/format.js";

/** @typedef {Api.Limits & Record<string, string>} Rule */

/**
 * @param {"name" | "module" | "endpoint"} key The field that names a rule. Only an endpoint's can change.
 * @param {string} title @param {string} hint
 * @returns {Pick<import("./collection.js").Collection<Rule>, "id" | "label" | "columns" | "fields" | "body">}
 */
const namedBy = (key, title, hint) => ({
  id: (rule) => rule.id ?? rule[key],
  label: (rule) => rule[key],
  columns: [
    [title, (rule) => name(rule[key])],
    ["Limit", rate],
  ],
  fields: (rule) => [
    field(title, key, { value: rule?.[key], readonly: rule && key !== "endpoint", required: true, hint }),
    row(...limitFields(rule)),
  ],
  body: (values) => ({ [key]: values.text(key).trim(), ...values.limits() }),
});

const RULE_EFFECT = "Its paths will be limited by the other rules that match, or by each principal's tier alone.";

export const TIERS = {
  ...namedBy("name", "Name", "Letters, digits, dots, _ and -."),
  title: "Tiers",
  things: "tiers",
  noun: "tier",
  invitation: "Add one, and then assign users to it below.",
  effect: "A tier can be deleted only once no one is assigned to it.",
};

export const MODULES = {
  ...namedBy("module", "Module", "The path segment after /api/v1/, such as meter."),
  title: "Module rules",
  things: "modules",
  noun: "module rule",
  invitation: "Add one to hold everything under /api/v1/MODULE to a stricter limit than the tier's.",
  effect: RULE_EFFECT,
};

export const ENDPOINTS = {
  ...namedBy("endpoint", "Pattern", "A path in which * stands for one segment, and a last ** for the rest."),
  title: "Endpoint rules",
  things: "endpoints",
  noun: "endpoint rule",
  invitation: "Add one to hold a costly path, such as /api/v1/meter/reports, to a stricter limit.",
  effect: RULE_EFFECT,
};
