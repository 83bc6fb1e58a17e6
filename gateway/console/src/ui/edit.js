// Edits something that others may be changing too. The form opens on a fresh read, and saves only over that version.

import { hasCode, mayHaveHappened } from "../api.js";
import { ask, ifStillWanted } from "./dialog.js";
import { changeText, differences } from "./differences.js";
import { merge, same } from "./merge.js";
import { Conflict } from "./problem.js";
import { table } from "./table.js";
import { Values } from "./values.js";

/**
 * @typedef {Record<string, any>} Fields
 * @typedef {ReturnType<typeof differences>} Differences
 */

/** Of one press of a button. */
const MAX_TRIES = 3;
/** A price list can differ in thousands. */
const MOST_SHOWN = 50;

/** @param {Fields} fields @param {string[]} names */
const pick = (fields, names) => Object.fromEntries(names.map((name) => [name, fields[name]]));

/** @param {Differences} theirs @param {Differences} mine @param {string[]} replaced The paths of theirs that a save would undo. */
function conflict(theirs, mine, replaced) {
  /** @param {Differences} side */
  const change = (side) => (/** @type {string} */ path) => {
    const field = side.get(path);
    return field && changeText(field);
  };
  /** @type {import("./table.js").Column<string>[]} */
  const columns = [
    ["Setting", (path) => path],
    ["Their change", change(theirs)],
    ["Your change", change(mine)],
  ];
  const paths = [...new Set([...replaced, ...theirs.keys(), ...mine.keys()])];
  const advice = replaced.length
    ? `Saving again replaces their change of ${replaced.slice(0, 5).join("; ")}${replaced.length > 5 ? " and more" : ""}, and keeps any others.`
    : "Save again to keep both their changes and yours.";
  const cut = paths.length > MOST_SHOWN ? ` These are the first ${MOST_SHOWN} of ${paths.length} changes.` : "";
  return new Conflict(
    `Someone has changed this since you opened it, so nothing was saved. ${advice}${cut}`,
    table(columns, paths.slice(0, MOST_SHOWN)),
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
 * @param {string} [editor.title] Makes it the form of something new, which starts from what is read and is saved even unchanged.
 * @param {() => Promise<T>} editor.read
 * @param {(stored: T) => import("./dom.js").Child[]} editor.fields
 * @param {(values: Values) => Fields} editor.body In the shape of what is read.
 * @param {(edited: { whole: Fields, changed: Fields, stored: T, etag: string | null, values: Values }) => Promise<unknown>} editor.save
 *   `whole` is for a `PUT`, and `changed` for a `PATCH`.
 * @param {() => unknown} editor.done
 * @param {"wide"} [editor.style]
 */
export async function edit({ what, title, read, fields, body, save, done, style }) {
  const first = await ifStillWanted(read());
  if (!first) return;
  let seen = first;
  /** What the form held at each save whose reply was lost. @type {Fields[]} */
  const doubtful = [];

  /** @param {Values} values */
  async function submit(values) {
    const mine = body(values);
    // The server may hold any of these, so undoing what one of them did is a change too.
    const bases = [opened, ...doubtful];
    const names = [...new Set([mine, ...bases].flatMap(Object.keys))];
    const changed = names.filter((name) => bases.some((base) => !same(base[name], mine[name])));
    if (!changed.length && !title) return "Nothing was changed.";
    const onTopOf = (/** @type {Fields} */ stored) =>
      pick(
        bases.reduce((merged, base) => merge(base, mine, merged), stored),
        names,
      );

    async function write() {
      const whole = onTopOf(seen);
      try {
        await save({ whole, changed: pick(whole, changed), stored: seen, etag: seen.etag ?? null, values });
      } catch (error) {
        if (mayHaveHappened(error)) doubtful.push(mine);
        throw error;
      }
    }
    async function catchUp() {
      const old = pick(seen, names);
      seen = await read();
      const now = pick(seen, names);
      const own = [mine, ...doubtful].map((held) => differences(old, merge(opened, held, old)));
      const isOwn = (/** @type {import("./differences.js").Comparison} */ { path, after }) =>
        own.some((made) => made.get(path)?.after === after);
      const theirs = new Map([...differences(old, now)].filter(([, field]) => !isOwn(field)));
      if (!theirs.size) return;
      // A list of words to which both have added ends as neither side has it, and loses nothing.
      const [saved, typed] = [differences(now, onTopOf(now)), differences(now, mine)];
      const replaced = [...theirs.keys()].filter(
        (path) => saved.has(path) && saved.get(path)?.after === typed.get(path)?.after,
      );
      throw conflict(theirs, differences(opened, mine), replaced);
    }
    await onLatest(write, catchUp);
    return `Saved ${what}.`;
  }
  const dialog = ask({ title: title ?? `Edit ${what}`, fields: fields(seen), verb: "Save", submit, done, style });
  const opened = body(new Values(/** @type {Element} */ (dialog.querySelector("form"))));
}
