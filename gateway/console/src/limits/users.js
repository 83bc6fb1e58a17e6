// Principals that have a tier, limits of their own or a bypass.

import { badge, h, name } from "../ui/dom.js";
import { field, limitFields, repeated } from "../ui/form.js";
import { rate } from "../ui/format.js";

/** @type {import("./collection.js").Collection<Api.Assignment>} */
export const USERS = {
  title: "Users",
  things: "users",
  noun: "user",
  invitation: "Everyone is on the default tier. Add a user to give your backend a higher tier or a bypass.",
  effect: "The principal returns to the default tier.",
  id: (user) => user.principal_id,
  label: (user) => user.principal_id,
  columns: [
    ["Principal", (user) => name(user.principal_id)],
    ["Tier", (user) => (user.bypass ? badge("bypass", "warn") : (user.tier ?? "default"))],
    [
      "Own limits",
      ({ custom_limits }) =>
        custom_limits.length > 0 &&
        h("div", {}, ...custom_limits.map((own) => h("div", {}, name(own.endpoint), ` ${rate(own)}`))),
    ],
  ],
  fields: (user) => [
    field("Principal", "principal_id", {
      value: user?.principal_id,
      readonly: !!user,
      required: true,
      hint: "A token's sub, or ip: and an address.",
    }),
    field("Tier", "tier", { value: user?.tier, placeholder: "Default" }),
    field("Bypass every limit", "bypass", { type: "checkbox", value: user?.bypass }),
    repeated(
      "Own limits, which replace the tier and every rule where they match",
      "limit",
      user?.custom_limits ?? [],
      (own) => [field("Pattern", "endpoint", { value: own?.endpoint, required: true }), ...limitFields(own)],
    ),
  ],
  body: (values, user) => ({
    principal_id: user?.principal_id ?? values.text("principal_id").trim(),
    tier: values.text("tier").trim() || null,
    bypass: values.flag("bypass"),
    custom_limits: Array.from({ length: values.count("endpoint") }, (_, n) => ({
      endpoint: values.text("endpoint", n).trim(),
      ...values.limits(n),
    })),
  }),
};
