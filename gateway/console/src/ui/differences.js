// What differs between two versions of a thing, in words.

import { isObject, keyed } from "./merge.js";

/** @typedef {{ path: string, before: string, after: string, differs: boolean }} Comparison */

/** The API's names for what the forms call something else. */
const WORDS = new Map(
  Object.entries({
    nested: "teams",
    delegates_only: "only your backend records usage",
    retain_days: "days to keep events",
    per_unit: "price of a unit",
    up_to: "last unit",
    flat: "flat fee",
    effective_from: "from",
    custom_limits: "own limits",
    algorithm: "kind",
    sub: "acts as",
  }),
);
/** The names inside these are a user's own, and stay as they were typed. */
const MAPS = new Set(["actions", "tiers", "prices", "features", "metadata", "when", "dimensions"]);
/** They change with anything else. */
const UNSAID = new Set(["etag", "updated_at"]);

/** @param {unknown} value */
function textOf(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  // A reply writes every amount with a point, and a form does not.
  return `${value ?? ""}`.replace(/^(-?\d+)\.0$/, "$1");
}

/** Each plain value, by its path. @param {unknown} value @param {string[]} path @returns {[string, string][]} */
function flatten(value, path = [], isMap = false) {
  if (Array.isArray(value)) {
    if (!value.some(isObject)) return [[path.join(" › "), value.map(textOf).join(", ")]];
    const entries = keyed(value) ?? new Map(value.map((entry, place) => [`${place + 1}`, entry]));
    return [...entries].flatMap(([key, entry]) => flatten(entry, [...path, key]));
  }
  if (!isObject(value)) return [[path.join(" › ") || "value", textOf(value)]];
  return Object.entries(value).flatMap(([name, part]) => {
    if (isMap) return flatten(part, [...path, name]);
    // A rule's conditions are in its path already.
    if (UNSAID.has(name) || (name === "when" && path.length && isObject(part))) return [];
    // Where a limit that is left out is inherited, this one is lifted.
    const shown = part === null && name.endsWith("_limit") ? "no limit" : part;
    return flatten(shown, [...path, WORDS.get(name) ?? name.replaceAll("_", " ")], MAPS.has(name));
  });
}

/** Every field that either version has. @param {unknown} from @param {unknown} to @returns {Comparison[]} */
export function compare(from, to) {
  const [old, now] = [from, to].map((version) => new Map(flatten(version ?? {})));
  return [...new Set([...old.keys(), ...now.keys()])].flatMap((path) => {
    const [before, after] = [old.get(path) ?? "", now.get(path) ?? ""];
    // A reply leaves out some flags that are off.
    return before || after ? { path, before, after, differs: (before || "no") !== (after || "no") } : [];
  });
}

/** By their paths. @param {unknown} from @param {unknown} to */
export const differences = (from, to) =>
  new Map(compare(from, to).flatMap((field) => (field.differs ? [[field.path, field]] : [])));

/** @param {Comparison} field */
export const changeText = ({ before, after }) => `${before || "none"} → ${after || "none"}`;
