// A bucket that refills on the screen. It is worked out from one reply, so watching it costs no requests.

import { bar, h, name, note } from "../ui/dom.js";
import { number, wait } from "../ui/format.js";

/** @typedef {{ subject: string, action: string }} Target */

const TICK_MS = 100;

export function gauge() {
  const level = bar("used", 0);
  const track = h("div", { class: "track tall", role: "meter", "aria-label": "Tokens in the bucket" }, level);
  const [tokens, refill, whose] = [h("strong"), h("span", { class: "note" }), note()];
  const element = h(
    "div",
    { class: "gauge", hidden: true },
    h("div", { class: "spread" }, tokens, refill),
    track,
    whose,
  );
  let ticking = 0;

  /**
   * A reply rounds tokens down and time up, so this never shows more than the bucket holds.
   * @param {Target} target @param {Api.Bucket} bucket */
  function show({ subject, action }, { limit, remaining, reset_after_seconds }) {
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
    whose.replaceChildren("The bucket of ", name(subject), action && ", for ", name(action));
    element.hidden = false;
    tick();
  }

  return { element, show };
}
