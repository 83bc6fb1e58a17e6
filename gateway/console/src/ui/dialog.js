// Forms that open over the page.

import { ApiError, hasCode, mayHaveHappened, session } from "../api.js";
import { refresh } from "./address.js";
import { button, h } from "./dom.js";
import { form } from "./form.js";
import { action, announce } from "./notice.js";
import { Caution, Conflict, explainStale } from "./problem.js";

/**
 * @typedef {import("./dom.js").Child} Child
 * @typedef {object} Question
 * @property {string} title
 * @property {Child[]} fields
 * @property {string} verb
 * @property {(values: import("./values.js").Values) => Promise<string | void>} submit Returns what to announce.
 * @property {() => unknown} done Is called after that, unless the user has gone to another page.
 * @property {"wide" | "destructive"} [style]
 */

/** @param {string} title @param {string | undefined} style @param {Child[]} children */
export function show(title, style, ...children) {
  const dialog = h("dialog", { "aria-label": title, class: style }, h("h2", {}, title), ...children);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * What a form needs before it can open, or null if by then its user has left the page or opened another.
 * @template T
 * @param {Promise<T>} reading
 */
export async function ifStillWanted(reading) {
  const page = document.querySelector("h1");
  const found = await reading;
  return page?.isConnected && !document.querySelector("dialog") ? found : null;
}

/** It closes once `submit` has succeeded. @param {Question} question */
export function ask({ title, fields, verb, submit, done, style }) {
  const page = document.querySelector("h1");
  let [sending, isStale, wasLost] = [false, false, false];
  /** @param {import("./values.js").Values} values */
  async function finish(values) {
    sending = true;
    const sender = session.token;
    try {
      const outcome = await submit(values);
      if (outcome && sender === session.token) announce(outcome);
    } catch (error) {
      if (wasLost && error instanceof ApiError && error.code.endsWith("already_exists")) {
        throw new Caution(
          "It exists now, so your earlier attempt was probably saved, and this one was not. Cancel to see it, and edit it there.",
        );
      }
      wasLost ||= mayHaveHappened(error);
      isStale ||= wasLost || hasCode(error, "precondition_failed") || error instanceof Conflict;
      throw error;
    } finally {
      sending = false;
    }
    isStale = false;
    dialog.close();
    if (page?.isConnected) done();
  }
  // What has been sent can no longer be cancelled.
  const cancel = button("Cancel", () => sending || dialog.close(), { autofocus: style === "destructive" });
  const dialog = show(title, style, form(fields, verb, finish, cancel));
  dialog.addEventListener("cancel", (event) => sending && event.preventDefault());
  // The page beneath may show what no longer holds.
  dialog.addEventListener("close", () => isStale && page?.isConnected && refresh());
  return dialog;
}

/**
 * Asks before something that cannot be undone.
 * @param {"Delete" | "Void"} verb @param {string} what @param {string} effect
 * @param {() => Promise<unknown>} act @param {() => unknown} done
 */
export function confirm(verb, what, effect, act, done) {
  let wasLost = false;
  async function submit() {
    await act().catch((error) => {
      // The attempt whose reply was lost has done it.
      if (wasLost && error instanceof ApiError && error.code.endsWith("not_found")) return;
      wasLost ||= mayHaveHappened(error);
      explainStale(error);
    });
    return `${verb.replace(/e?$/, "ed")} ${what}.`;
  }
  ask({ title: `${verb} ${what}?`, fields: [h("p", {}, effect)], verb, submit, done, style: "destructive" });
}

/** A button in a row. @param {string} verb @param {string} what @param {() => unknown} act */
export const rowTool = (verb, what, act) =>
  action(verb, async () => act(), { class: "quiet", "aria-label": `${verb} ${what}` });

/** @param {string} what @param {() => unknown} edit @param {() => unknown} remove */
export const rowTools = (what, edit, remove) =>
  h("span", {}, rowTool("Edit", what, edit), rowTool("Delete", what, remove));
