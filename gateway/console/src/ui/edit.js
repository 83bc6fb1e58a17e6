// Edits something that others may be changing too. The form opens on a fresh read, and saves only over that version.

import { hasCode } from "../api.js";
import { ask } from "./dialog.js";
import { Caution } from "./problem.js";
import { table } from "./table.js";
import { Values } from "./values.js";

/** @typedef {Record<string, any>} Fields */

/** The server sets these. */
const UNOWNED = ["created_at", "updated_at", "ignored_for", "etag", "next_price_at"];
/** Of one press of a button. */
const MAX_TRIES = 3;

/** @param {unknown} a @param {unknown} b */
const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** @param {unknown} value @returns {value is Fields} */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** Theirs, with whatever differs between `before` and `mine`. @param {any} before @param {any} mine @param {any} theirs @returns {any} */
function merge(before, mine, theirs) {
  if (same(before, mine)) return theirs;
  if (!isObject(before) || !isObject(mine) || !isObject(theirs)) return mine;
  const names = new Set([before, mine, theirs].flatMap(Object.keys));
  const own = (/** @type {Fields} */ side, /** @type {string} */ name) =>
    Object.hasOwn(side, name) ? side[name] : undefined;
  return Object.fromEntries(
    [...names].map((name) => [name, merge(own(before, name), own(mine, name), own(theirs, name))]),
  );
}

/** Each plain value, by its path. @param {unknown} value @param {string[]} path @returns {[string, string][]} */
function flat(value, path = []) {
  if (typeof value !== "object" || value === null) return [[path.join(" › ").replaceAll("_", " "), `${value ?? ""}`]];
  const parts = Object.entries(value).filter(([name]) => path.length || !UNOWNED.includes(name));
  return parts.flatMap(([name, part]) => flat(part, [...path, Array.isArray(value) ? `${Number(name) + 1}` : name]));
}

/** @param {unknown} from @param {unknown} to */
function changes(from, to) {
  const [old, now] = [new Map(flat(from)), new Map(flat(to))];
  const changed = [...old.keys(), ...now.keys()].filter((path) => (old.get(path) ?? "") !== (now.get(path) ?? ""));
  return new Map(changed.map((path) => [path, `${old.get(path) || "none"} → ${now.get(path) || "none"}`]));
}

/** @param {Map<string, string>} theirs @param {Map<string, string>} mine */
function conflict(theirs, mine) {
  /** @type {import("./table.js").Column<string>[]} */
  const columns = [
    ["Setting", (path) => path],
    ["Their change", (path) => theirs.get(path)],
    ["Your change", (path) => mine.get(path)],
  ];
  // The rows of a list have no names by which two versions could be matched.
  const listsIn = (/** @type {Map<string, string>} */ side) =>
    [...side.keys()].flatMap((path) => path.match(/^.*?(?= › \d+( ›|$))/)?.[0] ?? []);
  const shared = new Set(listsIn(theirs).filter((list) => listsIn(mine).includes(list)));
  const advice = shared.size
    ? `You have both changed ${[...shared].join(" and ")}, so saving again would undo their change there. To keep it, cancel and edit again.`
    : "Save again to put your changes on top of theirs.";
  return new Caution(
    `Someone has changed this since you opened it, so nothing was saved. ${advice}`,
    table(columns, [...new Set([...theirs.keys(), ...mine.keys()])]),
  );
}

/**
 * Makes a change that names an etag. That is also refused for a change that the form does not show, so it is made again
 * after `catchUp`, which reads the thing and throws if the user must see what it finds.
 * @template T
 * @param {() => Promise<T>} write @param {() => Promise<unknown>} catchUp
 */
export async function onLatest(write, catchUp) {
  for (let tries = 1; ; tries++) {
    try {
      return await write();
    } catch (error) {
      if (!hasCode(error, "precondition_failed") || tries === MAX_TRIES) throw error;
    }
    await catchUp();
  }
}

/**
 * @template {Fields} T
 * @param {object} editor
 * @param {string} editor.what Such as "the tier gold".
 * @param {() => Promise<T>} editor.read
 * @param {(stored: T) => import("./dom.js").Child[]} editor.fields
 * @param {(values: Values) => Fields} editor.body
 * @param {(edited: { whole: Fields, changed: Fields, stored: T, etag: string | null }) => Promise<unknown>} editor.save
 *   `whole` is for a `PUT`, and `changed` for a `PATCH`.
 * @param {() => unknown} editor.done
 * @param {"wide"} [editor.style]
 */
export async function edit({ what, read, fields, body, save, done, style }) {
  const page = document.querySelector("h1");
  let seen = await read();
  if (!page?.isConnected || document.querySelector("dialog")) return;

  /** @param {Values} values */
  async function submit(values) {
    const mine = body(values);
    const changed = Object.keys(mine).filter((name) => !same(before[name], mine[name]));
    if (!changed.length) return "Nothing was changed.";
    function write() {
      const merged = merge(before, mine, seen);
      const pick = (/** @type {string[]} */ names) => Object.fromEntries(names.map((name) => [name, merged[name]]));
      return save({ whole: pick(Object.keys(mine)), changed: pick(changed), stored: seen, etag: seen.etag ?? null });
    }
    await onLatest(write, async () => {
      const stored = await read();
      const theirs = changes(seen, stored);
      seen = stored;
      if (theirs.size) throw conflict(theirs, changes(before, mine));
    });
    return `Saved ${what}.`;
  }
  const dialog = ask({ title: `Edit ${what}`, fields: fields(seen), verb: "Save", submit, done, style });
  const before = body(new Values(/** @type {Element} */ (dialog.querySelector("form"))));
}
