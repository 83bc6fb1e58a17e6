import { call } from "../api.js";
import { may } from "../permissions.js";
import { ask, confirm, rowTools } from "../ui/dialog.js";
import { button, card, empty, name } from "../ui/dom.js";
import { edit } from "../ui/edit.js";
import { field, onlyIf } from "../ui/form.js";
import { limitsText } from "../ui/format.js";
import { fromApi, pagedList } from "../ui/list.js";
import { warnings } from "../ui/problem.js";
import { extraLimitFields, firstLimitFields, readLimits } from "./limits.js";

/** @typedef {import("../ui/values.js").Values} Values */

/** @param {Api.Plan} plan @param {Partial<Api.Override>} override */
function fields(plan, override) {
  const tiers = [...new Set([...Object.keys(plan.tiers ?? {}), ...(override.tier ? [override.tier] : [])])];
  /** @type {[string, string][]} */
  const choices = tiers.map((tier) => [tier, `The tier ${tier}`]);
  const tier = field("Gets", "tier", { value: override.tier, choices: [["", "Limits of its own"], ...choices] });
  tier.hidden = !tiers.length;
  return [tier, onlyIf(tier, ({ value }) => !value, firstLimitFields(override), extraLimitFields(override))];
}

/** @param {Values} values */
const body = (values) =>
  values.text("tier")
    ? { tier: values.text("tier"), limits: undefined, extra_limits: undefined }
    : { tier: undefined, ...readLimits(values) };

/** @param {Api.Override} override */
const overrideText = (override) => (override.tier ? `tier ${override.tier}` : limitsText(override));

/** @param {Api.Plan} plan @param {string} subject */
function canApply({ subject_namespaces: namespaces }, subject) {
  const prefix = subject.endsWith("*") ? subject.slice(0, -1) : null;
  const fits = (/** @type {string} */ start) =>
    subject.startsWith(start) || (prefix !== null && start.startsWith(prefix));
  return !namespaces.length || namespaces.some((namespace) => fits(`${namespace}:`));
}

/** @param {Api.Plan} plan @param {string} planRoute @param {() => unknown} changed */
export function overridesCard(plan, planRoute, changed) {
  const route = `${planRoute}/overrides`;
  /** @returns {void} */
  const done = () => void [list.reload(), changed()];

  /** The API has no read of one, so it is searched for. @param {string} subject @returns {Promise<Api.Override | undefined>} */
  async function find(subject) {
    for (let page = 1; ; page++) {
      const { overrides, total } = await call("GET", route, { query: { q: subject, page, page_size: 100 } });
      const found = overrides.find((/** @type {Api.Override} */ other) => other.subject === subject);
      if (found || page * 100 >= total) return found;
    }
  }

  function add() {
    const warn = warnings();
    /** @param {Values} values */
    async function submit(values) {
      const subject = values.text("subject");
      const namespaces = plan.subject_namespaces.join(", ");
      const existing = await find(subject);
      const notes = [
        !canApply(plan, subject) && `It can never apply: the plan takes only subjects in ${namespaces}.`,
        existing && `${subject} has an override, ${overrideText(existing)}, which this replaces.`,
      ];
      warn(notes.filter(Boolean).join(" "));
      await call("PUT", route, { body: { ...body(values), subject }, etag: existing?.etag ?? null });
      return `Set the override for ${subject}.`;
    }
    const subject = field("Subject", "subject", { required: true, hint: "One subject, or a prefix that ends in *." });
    ask({
      title: "Set an override",
      fields: [subject, ...fields(plan, {})],
      verb: "Save",
      submit,
      done,
      style: "wide",
    });
  }

  /** @param {Api.Override} override */
  function tools({ subject, etag }) {
    const what = `the override for ${subject}`;
    const read = async () => (await find(subject)) ?? Promise.reject(new Error(`${what} has been deleted`));
    const change = () =>
      edit({
        what,
        read,
        fields: (override) => fields(plan, override),
        body,
        save({ whole, values, etag }) {
          // It has a tier or limits, even if two editors have each chosen one.
          const isTier = whole.tier && (values.text("tier") || !whole.limits);
          const { tier, ...limits } = whole;
          return call("PUT", route, { body: { ...(isTier ? { tier } : limits), subject }, etag });
        },
        done,
        style: "wide",
      });
    const effect = "A shorter prefix's limits, or else the plan's, will apply.";
    const remove = () => call("DELETE", route, { query: { subject }, etag });
    return rowTools(subject, change, () => confirm("Delete", what, effect, remove, done));
  }

  const list = pagedList({
    things: "overrides",
    source: fromApi(route, "overrides"),
    /** @type {import("../ui/table.js").Columns<Api.Override>} */
    columns: [
      ["Subject", (override) => name(override.subject)],
      ["Limit", overrideText],
      may("full") && ["Actions", tools, "tools"],
    ],
    none: () =>
      empty("No overrides", "Add one to give a subject, or all with a prefix such as org:*, a limit of its own."),
  });
  return card("Overrides", [list.search, may("full") && button("Set an override", add)], list.element);
}
