// The fields for a set of limits, which a plan, each of its tiers and an override all have.

import { field, limitFields, onlyIf, repeated, row, zoneField } from "../ui/form.js";

/**
 * @typedef {import("../ui/values.js").Values} Values
 * @typedef {{ limits?: Api.Limits, extra_limits?: Api.Limits[] }} LimitSet
 */

const KINDS = Object.entries({
  token_bucket: "Token bucket",
  fixed_window: "Fixed window",
  sliding_window: "Sliding window",
  concurrency: "Concurrency",
});
const COUNTS = Object.entries({ cost: "Each check's cost", calls: "One for each check" });

/** @param {Partial<Api.Limits>} limit */
function fieldsOf(limit = {}) {
  const kind = field("Kind", "algorithm", { value: limit.algorithm, choices: KINDS });
  const burst = field("Burst", "burst", { type: "number", value: limit.burst, placeholder: "The max" });
  const counts = field("Counts", "counts", { value: limit.counts, choices: COUNTS });
  return [
    ...limitFields(limit),
    kind,
    onlyIf(kind, ({ value }) => value === "token_bucket", burst),
    onlyIf(kind, ({ value }) => value === "fixed_window", zoneField("timezone", limit.timezone, "None")),
    onlyIf(kind, ({ value }) => value !== "concurrency", counts),
    field("Limit's name", "name", { value: limit.name, placeholder: "default" }),
  ];
}

/** @param {Values} values */
const read = (values) => ({
  ...values.limits(),
  algorithm: values.text("algorithm"),
  burst: values.number("burst") ?? undefined,
  timezone: values.text("timezone") || undefined,
  counts: values.text("counts") || undefined,
  name: values.text("name") || undefined,
});

/** @param {LimitSet} set */
export const firstLimitFields = (set) => row(...fieldsOf(set.limits));

/** @param {LimitSet} set */
export const extraLimitFields = (set) =>
  repeated("More limits, all of which must have room", "limit", set.extra_limits ?? [], fieldsOf);

/** @param {Values} values */
export const readLimits = (values) => ({ limits: read(values), extra_limits: values.rows("limit").map(read) });
