// Puts one editor's changes on top of another's.

/** @param {unknown} a @param {unknown} b */
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** @param {unknown} value @returns {value is Record<string, any>} */
export const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** What tells an entry of a list from the others, in words that a person can read. @param {unknown} entry */
function identity(entry) {
  if (!isObject(entry)) return `${entry}`;
  if (isObject(entry.when)) {
    const conditions = Object.entries(entry.when).map(([name, value]) => `${name}: ${value}`);
    return conditions.sort().join(", ");
  }
  // Several limits may share a pattern.
  if (entry.endpoint) return `${entry.endpoint}, per ${entry.window_seconds} s`;
  return entry.metric ?? entry.name ?? (entry.max_requests && "default");
}

/**
 * A list's entries, by what tells them apart. A list whose entries have only their places, as a price's steps do, gives nothing.
 * @param {unknown[]} list @returns {Map<string, unknown> | undefined}
 */
export function keyed(list) {
  const entries = new Map();
  for (const entry of list) {
    const first = identity(entry);
    if (first === undefined) return;
    let key = first;
    for (let count = 2; entries.has(key); count++) key = `${first} (${count})`;
    entries.set(key, entry);
  }
  return entries;
}

/** @typedef {Map<string, unknown>} Entries */

/** @param {Entries} before @param {Entries} mine @param {Entries} theirs @returns {[string, unknown][]} */
function mergeEntries(before, mine, theirs) {
  const [first, second] = same([...before.keys()], [...mine.keys()]) ? [theirs, mine] : [mine, theirs];
  const keys = new Set([...first.keys(), ...second.keys()]);
  return [...keys].map((key) => [key, merge(before.get(key), mine.get(key), theirs.get(key))]);
}

/** Theirs, with whatever differs between `before` and `mine`. @param {any} before @param {any} mine @param {any} theirs @returns {any} */
export function merge(before, mine, theirs) {
  if (same(before, mine)) return theirs;
  // A reply leaves out a list or a map that is empty, and so may a form.
  if (Array.isArray(mine)) {
    const [old, own, other] = [before ?? [], mine, theirs ?? []].map((list) => Array.isArray(list) && keyed(list));
    return old && own && other ? mergeEntries(old, own, other).flatMap(([, entry]) => entry ?? []) : mine;
  }
  if (!isObject(mine)) return mine;
  const isMap = [before ?? {}, mine].flatMap(Object.values).every(isObject);
  const sides = isMap ? [before ?? {}, mine, theirs ?? {}] : [before, mine, theirs];
  if (!sides.every(isObject)) return mine;
  const [old, own, other] = sides.map((side) => new Map(Object.entries(side)));
  return Object.fromEntries(mergeEntries(old, own, other));
}
