// A part of a page that loads by itself, and shows its own failure.

import { ApiError, call } from "../api.js";
import { button, h, note } from "./dom.js";
import { problem } from "./problem.js";

/**
 * Makes a call that changes nothing: a `GET`, or a `POST` if it has a body.
 * @typedef {(route: string, query?: import("../api.js").Query, body?: object) => Promise<any>} Read
 */

/** @param {Element} control */
const labelOf = (control) => control.ariaLabel ?? control.textContent;

/**
 * Loads at once, and again on `reload`.
 * @param {(read: Read) => Promise<import("./dom.js").Child[]>} load
 */
export function panel(load) {
  const element = h("div", { class: "panel", tabindex: -1 }, note("Loading…"));
  let running = new AbortController();

  async function reload() {
    // An older answer must not replace a newer one.
    running.abort();
    const { signal } = (running = new AbortController());
    element.ariaBusy = "true";
    const children = await load(patiently(signal)).catch((error) => [problem(error), button("Try again", reload)]);
    if (!signal.aborted) show(children);
  }

  /**
   * Each read waits out a 429 by itself. The wait is for one request, so a whole load would never fit in it.
   * @param {AbortSignal} signal @returns {Read}
   */
  const patiently = (signal) => async (route, query, body) => {
    for (;;) {
      try {
        return await call(body ? "POST" : "GET", route, { query, body, signal, onlyReads: true });
      } catch (error) {
        if (!(error instanceof ApiError && error.code === "rate_limited") || signal.aborted) throw error;
        show([note("Waiting for your platform limit. This loads by itself.")]);
        await new Promise((resume) => setTimeout(resume, Math.max(error.wait, 1000)));
        if (!element.isConnected) throw error;
      }
    }
  };

  /** Keeps the keyboard's place. @param {import("./dom.js").Child[]} children */
  function show(children) {
    const focused = element.contains(document.activeElement) && document.activeElement;
    element.replaceChildren(...h("div", {}, ...children).childNodes);
    element.ariaBusy = null;
    if (focused) {
      const same = [...element.querySelectorAll("button")].find((other) => labelOf(other) === labelOf(focused));
      (same && !same.disabled ? same : element).focus({ preventScroll: true });
    }
  }

  reload();
  return { element, reload };
}
