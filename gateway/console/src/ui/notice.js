// Says how a change ended, wherever the user has gone since. Once it has signed out, nothing is said.

import { session } from "../api.js";
import { button, h } from "./dom.js";
import { problem } from "./problem.js";

const SHOWN_MS = 6000;

const place = () => /** @type {HTMLElement} */ (document.querySelector("#notices"));

export const clearNotices = () => place().replaceChildren();

/** @param {string} text */
export function announce(text) {
  const notice = h("p", { class: "done" }, text);
  place().append(notice);
  setTimeout(() => notice.remove(), SHOWN_MS);
}

/** It stays until it is dismissed. @param {string} what @param {unknown} error */
export function reportFailure(what, error) {
  const dismiss = button("Dismiss", () => notice.remove(), { class: "quiet" });
  const notice = h("div", {}, h("strong", {}, `${what} failed`), problem(error), dismiss);
  place().append(notice);
}

/**
 * A button whose work takes a while. It ignores a double click, and any click until that work has ended.
 * @param {string} text @param {() => Promise<unknown>} act @param {import("./dom.js").Attributes} attributes
 */
export function action(text, act, attributes = {}) {
  /** @param {Event} event */
  async function click(event) {
    if (element.ariaDisabled || /** @type {MouseEvent} */ (event).detail > 1) return;
    element.ariaDisabled = "true";
    const sender = session.token;
    await act().catch((error) => sender === session.token && reportFailure(element.ariaLabel ?? text, error));
    element.ariaDisabled = null;
  }
  const element = h("button", { type: "button", click, ...attributes }, text);
  return element;
}
