// A bucket that refills on the screen. It is worked out from one reply, so watching it costs no requests.

import { badge, bar, h, name, note } from "../ui/dom.js";
import { number, wait } from "../ui/format.js";
import { table } from "../ui/table.js";

/** @typedef {{ subject: string, action: string }} Target */

const TICK_MS = 100;

/** For a plan with several limits. @type {import("../ui/table.js").Column<Api.Schemas["throttle.LimitStatus"]>[]} */
const COLUMNS = [
  ["Limit", (one) => h("span", {}, name(one.name ?? ""), " ", one.blocking && badge("blocking", "bad"))],
  ["Left when read", (one) => `${number(one.remaining ?? 0)} of ${number(one.limit ?? 0)}`, "figure"],
];

/**
 * What a bucket holds when it is `left` seconds from full. A reply rounds its tokens down, which hides up to one, so the
 * plan's rate is used if it fits the reply. Under an override it may not.
 * @param {Api.Limits} planned @param {Api.Bucket} bucket @param {number} left
 */
function refilled(planned, { limit, remaining, reset_after_seconds }, left) {
  const rate = planned.max_requests / planned.window_seconds;
  const fits = Math.abs(limit - reset_after_seconds * rate - remaining) <= 1 + rate;
  const evenly = remaining + (limit - remaining) * (1 - left / reset_after_seconds);
  return Math.max(evenly, fits ? limit - left * rate : 0);
}

/** @param {Api.Limits | false} planned The plan's one token bucket. Any other limit stays as it was read until it is clear. */
export function gauge(planned) {
  const level = bar("used", 0);
  const track = h("div", { class: "track tall", role: "meter", "aria-label": "Tokens in the bucket" }, level);
  const [tokens, refill, whose] = [h("strong"), h("span", { class: "note" }), note()];
  const each = h("div");
  const element = h(
    "div",
    { class: "gauge", hidden: true },
    h("div", { class: "spread" }, tokens, refill),
    track,
    whose,
    each,
  );
  let ticking = 0;

  /**
   * A reply rounds tokens down and time up, so this never shows more than the bucket holds.
   * @param {Target} target @param {Api.Bucket} bucket */
  function show({ subject, action }, bucket) {
    const { limit, remaining, reset_after_seconds, limits } = bucket;
    const fullAt = performance.now() + reset_after_seconds * 1000;
    function tick() {
      const left = Math.max(0, fullAt - performance.now()) / 1000;
      const held = !left ? limit : planned && !limits ? refilled(planned, bucket, left) : remaining;
      level.style.width = `${(100 * held) / limit}%`;
      [track.ariaValueNow, track.ariaValueMax] = [`${Math.floor(held)}`, `${limit}`];
      tokens.textContent = `${number(Math.floor(held))} of ${number(limit)} tokens`;
      refill.textContent = left ? `Full in ${wait(left)}` : "Full";
      if (left && element.isConnected) ticking = setTimeout(tick, TICK_MS);
    }
    clearTimeout(ticking);
    whose.replaceChildren("The bucket of ", name(subject), action && ", for ", name(action));
    each.replaceChildren(...(limits ? [table(COLUMNS, limits)] : []));
    element.hidden = false;
    tick();
  }

  return { element, show };
}
