// The kinds of thing that the trail has, in the console's words.

/**
 * @typedef {object} Kind
 * @property {string} title In the filter.
 * @property {string} noun
 * @property {string} [made] The verb for an entry with no before, in place of "Created".
 * @property {string} [removed] The verb for one with no after, in place of "Deleted".
 * @property {string} [always] The verb for every entry.
 */

/** By the API's `what`. @type {Record<string, Kind>} */
export const KINDS = {
  "meter customer": { title: "Customers' details", noun: "the details of", made: "Set" },
  "meter subscription": { title: "Subscriptions", noun: "the subscription of", made: "Started", removed: "Ended" },
  "meter suspension": { title: "Suspensions", noun: "the suspension of" },
  "meter user": { title: "Customers' terms", noun: "the terms", made: "Set", removed: "Removed" },
  "meter grant": { title: "Credit", noun: "the credit", made: "Gave", removed: "Voided" },
  "meter charge": { title: "Charges", noun: "the charge", removed: "Voided" },
  "meter payment": { title: "Payments", noun: "the payment of" },
  "meter event": { title: "Voided events", noun: "the event", always: "Voided" },
  "meter erasure": { title: "Erasures", noun: "a customer", always: "Erased" },
  "meter package": { title: "Packages", noun: "the package" },
  "meter migration": { title: "Migrations", noun: "the subscribers of", always: "Migrated" },
  "meter period": { title: "Closed periods", noun: "the period", always: "Closed" },
  "meter sender": { title: "The sender of statements", noun: "the sender", made: "Set" },
  "meter metric": { title: "Metrics and quotas", noun: "the metric" },
  "meter price": { title: "Prices", noun: "a price of", made: "Added" },
  "meter webhook": { title: "Resent webhooks", noun: "webhooks", always: "Resent" },
  "throttle plan": { title: "Plans", noun: "the plan" },
  "throttle override": { title: "Plans' overrides", noun: "the override" },
  "rate-limit default": { title: "Platform limits: the default tier", noun: "the platform tier" },
  "rate-limit tier": { title: "Platform limits: tiers", noun: "the platform tier" },
  "rate-limit module": { title: "Platform limits: module rules", noun: "the module rule" },
  "rate-limit endpoint": { title: "Platform limits: endpoint rules", noun: "the endpoint rule" },
  "rate-limit user": { title: "Platform limits: users", noun: "the platform limits of" },
  "rate-limit everything": { title: "Platform limits: cleared caches", noun: "the cache of", always: "Cleared" },
  key: { title: "Keys", noun: "the key", removed: "Revoked" },
};

/** A version can be `false`, as a suspension's is. @param {unknown} version */
export const exists = (version) => version !== null && version !== undefined;

/** A key and an endpoint rule have ids that no one knows them by. @param {Api.AuditEntry} entry @returns {string} */
export function label({ what, id, before, after }) {
  const version = /** @type {Record<string, string> | null} */ (after ?? before);
  const isOpaque = what === "key" || what === "rate-limit endpoint";
  return (isOpaque && (version?.endpoint ?? version?.name)) || id;
}

/** A member of staff has keys and platform limits too, and is no customer. @param {Api.AuditEntry} entry */
export const customerOf = ({ what, who, user_id }) =>
  (what.startsWith("meter ") || (what === "key" && user_id !== who)) && user_id;

/** What was done, to go before the thing's id. @param {Api.AuditEntry} entry */
export function deed({ what, id, before, after }) {
  const { noun = what, made = "Created", removed = "Deleted", always } = KINDS[what] ?? {};
  if (what === "meter suspension" && exists(after)) return after ? "Suspended" : "Lifted the suspension of";
  const verb = always ?? (exists(before) === exists(after) ? "Changed" : exists(after) ? made : removed);
  return `${verb} ${id ? noun : noun.replace(/ of$/, " of someone")}`;
}
