// A bucket that refills on the screen. It is worked out from one reply, so watching it costs no requests.

import { bar, h } from "../ui/dom.js";
import { number, wait } from "../ui/format.js";

const TICK_MS = 100;

export function gauge() {
  const level = bar("used", 0);
  const track = h("div", { class: "track tall", role: "meter", "aria-label": "Tokens in the bucket" }, level);
  const [tokens, refill] = [h("strong"), h("span", { class: "note" })];
  const element = h("div", { class: "gauge", hidden: true }, h("div", { class: "spread" }, tokens, refill), track);
  let ticking = 0;

  /** A reply rounds tokens down and time up, so this never shows more than the bucket holds. @param {Api.Bucket} bucket */
  function show({ limit, remaining, reset_after_seconds }) {
    const fullAt = performance.now() + reset_after_seconds * 1000;
    function tick() {
      const left = Math.max(0, fullAt - performance.now()) / 1000;
      const held = left ? remaining + (limit - remaining) * (1 - left / reset_after_seconds) : limit;
      level.style.width = `${(100 * held) / limit}%`;
      [track.ariaValueNow, track.ariaValueMax] = [`${Math.floor(held)}`, `${limit}`];
      tokens.textContent = `${number(Math.floor(held))} of ${number(limit)} tokens`;
      refill.textContent = left ? `Full in ${wait(left)}` : "Full";
      if (left && element.isConnected) ticking = setTimeout(tick, TICK_MS);
    }
    clearTimeout(ticking);
    element.hidden = false;
    tick();
  }

  return { element, show };
}
