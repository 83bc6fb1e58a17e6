// A part of a page that loads by itself, and shows its own failure.

import { ApiError } from "../api.js";
import { button, h, note } from "./dom.js";

/** An error, in the API's own words. @param {unknown} error */
export function problem(error) {
  const code = error instanceof ApiError && error.code && h("code", {}, error.code);
  return h("p", { class: "problem", role: "alert" }, code, " ", error instanceof Error ? error.message : `${error}`);
}

/** @param {Element} control */
const labelOf = (control) => control.ariaLabel ?? control.textContent;

/**
 * Loads at once, and again on `reload`. After the platform's 429 it waits as it was told, and tries again.
 * @param {(signal: AbortSignal) => Promise<import("./dom.js").Child[]>} load
 */
export function panel(load) {
  const element = h("div", { class: "panel", tabindex: -1 }, note("Loading…"));
  let running = new AbortController();

  async function reload() {
    // An older answer must not replace a newer one.
    running.abort();
    const { signal } = (running = new AbortController());
    element.ariaBusy = "true";
    const children = await load(signal).catch((error) => {
      if (!(error instanceof ApiError && error.wait)) return [problem(error), button("Try again", reload)];
      setTimeout(() => element.isConnected && !signal.aborted && reload(), error.wait);
      return [note("Waiting for your platform limit. This loads by itself.")];
    });
    if (!signal.aborted) show(children);
  }

  /** Keeps the keyboard's place. @param {import("./dom.js").Child[]} children */
  function show(children) {
    const focused = element.contains(document.activeElement) && document.activeElement;
    element.replaceChildren(...h("div", {}, ...children).childNodes);
    element.ariaBusy = null;
    if (focused) {
      const same = [...element.querySelectorAll("button")].find((other) => labelOf(other) === labelOf(focused));
      (same && !same.disabled ? same : element).focus();
    }
  }

  reload();
  return { element, reload };
}
