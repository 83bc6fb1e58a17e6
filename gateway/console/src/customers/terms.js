// A customer's tier, own limits and billing anchor under one metric.

import { call, ifFound, metricRoute, path } from "../api.js";
import { OWN_LIMITS, ownLimitFields, ownLimitsText, readOwnLimits } from "../metrics/quota.js";
import { may } from "../permissions.js";
import { card, empty, facts, note } from "../ui/dom.js";
import { edit } from "../ui/edit.js";
import { asChoices, field, row, timeField } from "../ui/form.js";
import { moment } from "../ui/format.js";
import { action } from "../ui/notice.js";
import { panel } from "../ui/panel.js";

/** @typedef {Api.Schemas["meter.User"]} Terms */

/** A user with none has no record. @param {Promise<Terms>} reading @returns {Promise<Terms>} */
const orNone = async (reading) => (await ifFound(reading)) ?? {};

/** @param {Terms} terms */
const isPlain = (terms) =>
  !terms.tier && !terms.billing_anchor && terms.soft_limit === undefined && terms.hard_limit === undefined;

/** @param {Api.Metric} metric @param {string} user @param {() => unknown} changed */
export function termsCard(metric, user, changed) {
  const route = metricRoute(metric) + path`/users/${user}`;
  const { element, reload } = panel(async (read) => {
    const terms = await orNone(read(route));
    if (isPlain(terms))
      return [empty("The usual terms", "It has the limits of its package's tier, or else the quota's own.")];
    return [
      facts([
        ["Tier", terms.tier],
        ["Own limits", ownLimitsText(metric, terms)],
        ["Cycles from", terms.billing_anchor && moment(terms.billing_anchor)],
      ]),
    ];
  });
  /** @param {Terms} terms */
  function fields(terms) {
    const tiers = asChoices([...Object.keys(metric.quota?.tiers ?? {}), ...(terms.tier ? [terms.tier] : [])]);
    return [
      field("Tier", "tier", { value: terms.tier, choices: [["", "None"], ...tiers] }),
      row(...ownLimitFields(terms)),
      note(OWN_LIMITS),
      timeField("Billing cycles run from", "billing_anchor", "the first of the month", terms.billing_anchor),
    ];
  }
  const change = () =>
    edit({
      what: `the terms of ${user}`,
      read: () => orNone(call("GET", route)),
      fields,
      body: (values) => ({
        tier: values.text("tier") || null,
        ...readOwnLimits(values),
        billing_anchor: values.time("billing_anchor"),
      }),
      save: ({ whole, etag }) =>
        isPlain(whole) ? call("DELETE", route, { etag }) : call("PUT", route, { body: whole, etag }),
      done: () => [reload(), changed()],
    });
  return card("Terms", [may("full", "meter:customers") && action("Edit terms", change)], element);
}
