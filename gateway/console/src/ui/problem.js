// How a failure is shown.

import { ApiError, hasCode, mayHaveHappened } from "../api.js";
import { h } from "./dom.js";

/** Stops a save for a reason that the user can accept, by saving again. */
export class Caution extends Error {
  /** @param {string} message @param {Node} [detail] */
  constructor(message, detail) {
    super(message);
    this.detail = detail;
  }
}

/** Someone else has changed the thing, so the page beneath is out of date. */
export class Conflict extends Caution {}

/** Throws a failure again: in a person's words, if it is that the page was out of date. @param {unknown} error @returns {never} */
export function explainStale(error) {
  if (!hasCode(error, "precondition_failed")) throw error;
  throw new Conflict(
    "Someone has changed this since the page was read, so nothing was done. Cancel to see it as it is now.",
  );
}

/** For one form: it throws each warning once, and lets a repeat pass. */
export function warnings() {
  let last = "";
  return (/** @type {string | false | undefined} */ warning) => {
    if (!warning || warning === last) return;
    last = warning;
    throw new Caution(`${warning} Nothing is saved yet: press the button again to go on.`);
  };
}

/** An error, in the API's own words. @param {unknown} error */
export function problem(error) {
  if (error instanceof Caution) {
    return h("div", { class: "problem caution", role: "alert" }, h("p", {}, error.message), error.detail);
  }
  const code = error instanceof ApiError && h("code", {}, error.code);
  const doubt = mayHaveHappened(error) && h("strong", {}, " This may have been saved.");
  const message = error instanceof Error ? error.message : `${error}`;
  return h("p", { class: "problem", role: "alert" }, code, " ", doubt ? `${message}.` : message, doubt);
}
