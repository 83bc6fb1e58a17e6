// Tiers, module rules and endpoint rules: each is a name and a limit.

import { badge, h, name, note } from "../ui/dom.js";
import { checkbox, field, limitFields, row } from "../ui/form.js";
import { rate } from "../ui/format.js";

/** @typedef {Api.Limits & Record<string, string> & Api.Reach} Rule */

/**
 * @param {"name" | "module" | "endpoint"} key The field that names a rule. Only an endpoint's can change.
 * @param {string} title @param {string} hint
 * @returns {Pick<import("./collection.js").Collection<Rule>, "id" | "label" | "columns" | "form" | "body">}
 */
const namedBy = (key, title, hint) => ({
  id: (rule) => rule.id ?? rule[key],
  label: (rule) => rule[key],
  columns: [
    [title, (rule) => name(rule[key])],
    ["Limit", rate, "whole"],
  ],
  form: async () => (rule) => [
    field(title, key, { value: rule?.[key], readonly: rule && key !== "endpoint", required: true, hint, wide: true }),
    row(...limitFields(rule)),
  ],
  body: (values) => ({ [key]: values.text(key), ...values.limits() }),
});

/** @param {Rule} rule */
const limitAndReach = (rule) =>
  h(
    "div",
    {},
    rate(rule),
    rule.always && " ",
    rule.always && badge("always"),
    rule.ignored_for.length > 0 && note(badge("ignored", "warn"), ` for ${rule.ignored_for.join(", ")}`),
  );

/**
 * A rule that applies on top of a tier.
 * @param {"module" | "endpoint"} key @param {string} title @param {string} hint
 * @returns {Omit<import("./collection.js").Collection<Rule>, "title" | "things" | "noun" | "invitation">}
 */
function onTop(key, title, hint) {
  const named = namedBy(key, title, hint);
  return {
    ...named,
    columns: [named.columns[0], ["Limit", limitAndReach]],
    async form() {
      const fields = await named.form();
      return (rule) => [...fields(rule), checkbox("Apply whatever the tier", "always", rule?.always)];
    },
    body: (values) => Object.assign({ always: values.flag("always") }, named.body(values)),
    warning: (rule) => coversConsole(rule[key]) && lockOut(rule),
    effect: "Its paths will be limited by the other rules that match, or by each principal's tier alone.",
    caution: (rule) =>
      rule.ignored_for.length
        ? `${rule[key]} is ignored for these tiers, as it is no stricter: ${rule.ignored_for.join(", ")}. ` +
          "Edit it to apply whatever the tier."
        : "",
  };
}

/** Whether a module or a pattern takes in the routes that would undo it. @param {string} name */
const coversConsole = (name) => /^(admin$|([A-Z,]+ )?(\/api(\/v1)?)?\/(admin|\*\*))/.test(name);

/** A warning, if a limit is too low for the console to work under. @param {Api.Limits} limit */
export const lockOut = (limit) =>
  (limit.max_requests < 20 || limit.window_seconds > 6 * limit.max_requests) &&
  `At ${rate(limit)}, anyone on it is soon locked out of this console and the API, and that may be you. ` +
    "Give yourself a bypass first, under Users.";

export const TIERS = {
  ...namedBy("name", "Name", "Letters, digits, dots, _ and -."),
  title: "Tiers",
  things: "tiers",
  noun: "tier",
  invitation: "Add one, and then assign users to it below.",
  warning: lockOut,
  effect: "A tier can be deleted only once no one is assigned to it.",
};

export const MODULES = {
  ...onTop("module", "Module", "The path segment after /api/v1/, such as meter."),
  title: "Module rules",
  things: "modules",
  noun: "module rule",
  invitation: "Add one to hold everything under /api/v1/MODULE to a stricter limit than the tier's.",
};

export const ENDPOINTS = {
  ...onTop(
    "endpoint",
    "Pattern",
    "A path in which * stands for one segment, and a last ** for the rest. It may follow methods: PUT,PATCH /items/*.",
  ),
  title: "Endpoint rules",
  things: "endpoints",
  noun: "endpoint rule",
  invitation: "Add one to hold a costly path, such as /api/v1/meter/reports, to a stricter limit.",
};
