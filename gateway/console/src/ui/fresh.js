// Figures that go out of date: when the server gave them, and reading them again.

import { isLimited, serverNow } from "../api.js";
import { h } from "./dom.js";
import { clock } from "./format.js";

/** @param {string | number} time Defaults to now, for a reply that has just come. */
export const asOf = (time = serverNow()) => h("p", { class: "note as-of" }, `As of ${clock(time)}`);

/**
 * Each read spends platform budget, so none is made in a hidden tab, under a form, or once that budget is spent.
 * @param {Element} element It stops once this has left the page. @param {number} pauseMs @param {() => unknown} read
 */
export function keepFresh(element, pauseMs, read) {
  async function tick() {
    if (!element.isConnected) return;
    if (!document.hidden && !isLimited() && !document.querySelector("dialog")) await read();
    setTimeout(tick, pauseMs);
  }
  setTimeout(tick, pauseMs);
}
