// Principals that have a tier, limits of their own or a bypass.

import { session } from "../api.js";
import { badge, h, name } from "../ui/dom.js";
import { asChoices, checkbox, field, limitFields, repeated } from "../ui/form.js";
import { rate } from "../ui/format.js";
import { readAll } from "../ui/list.js";
import { readNow } from "../ui/read.js";
import { ADMIN } from "./collection.js";

/** @type {import("./collection.js").Collection<Api.Assignment>} */
export const USERS = {
  title: "Users",
  things: "users",
  noun: "user",
  invitation: "Everyone is on the default tier. Add a user to give someone a higher tier, or limits of their own.",
  effect: "The principal returns to the default tier.",
  id: (user) => user.principal_id,
  label: (user) => user.principal_id,
  columns: [
    ["Principal", (user) => name(user.principal_id)],
    [
      "Tier",
      (user) => h("span", {}, user.tier ?? "default", user.bypass && " ", user.bypass && badge("bypass", "warn")),
    ],
    [
      "Own limits",
      ({ custom_limits }) =>
        custom_limits.length > 0 &&
        h("div", {}, ...custom_limits.map((own) => h("div", {}, name(own.endpoint), ` ${rate(own)}`))),
    ],
  ],
  warning: (user) =>
    user.principal_id === session.principal &&
    !user.bypass &&
    "This is you, with no bypass. A low tier, or a low limit of your own, can lock you out of undoing it.",
  filter: ["Only bypasses", "bypass"],
  async form() {
    const tiers = asChoices((await readAll(readNow, `${ADMIN}/tiers`, "tiers")).map((tier) => tier.name));
    const hint = "A token's sub, or ip: and an address.";
    return (user) => [
      field("Principal", "principal_id", { value: user?.principal_id, readonly: !!user, required: true, hint }),
      field("Tier", "tier", { value: user?.tier, choices: [["", "Default"], ...tiers] }),
      checkbox("Bypass every limit", "bypass", user?.bypass),
      repeated(
        "Own limits, which replace the tier and every rule where they match",
        "limit",
        user?.custom_limits ?? [],
        (own) => [
          field("Pattern", "endpoint", { value: own?.endpoint, required: true, wide: true }),
          ...limitFields(own),
        ],
      ),
    ];
  },
  body: (values) => ({
    principal_id: values.text("principal_id"),
    tier: values.text("tier") || null,
    bypass: values.flag("bypass"),
    custom_limits: values.rows("limit").map((row) => ({ endpoint: row.text("endpoint"), ...row.limits() })),
  }),
};
