// Waiting for a check to pass: in Snug's line for a token bucket, and by asking again for the other limits.

import type { Decision } from "./decision.js";
import { Backoff, deadline, type TimeLimit } from "./time.js";

/** Snug refuses a longer `max_wait_ms`. */
const LONGEST_LINE_MS = 60_000;

/** An option of this package's own. Without it a wait lasts to its end, in case a refund makes room. */
export const FAILS_FAST = Symbol("fails fast");

export interface WaitOptions {
  /** How long to wait for its turn. By default it does not. */
  waitMs?: number;
  /** Ends the wait, and gives back its place in line. It does not interrupt a block. */
  signal?: AbortSignal;
  [FAILS_FAST]?: boolean;
}

/** One caller's. */
export class Wait {
  /** Until the latest check. */
  waitedMs = 0;
  readonly #startedAt = performance.now();
  readonly #limit: TimeLimit;
  readonly #backoff: Backoff;

  constructor(private readonly options: WaitOptions) {
    this.#limit = deadline(options.waitMs ?? 0);
    this.#backoff = new Backoff(this.#limit);
  }

  get maxWaitMs(): number | undefined {
    return Math.ceil(Math.min(this.#limit.leftMs, LONGEST_LINE_MS)) || undefined;
  }

  mayOutlast({ reply, reason, overloaded, retryAfterMs = 0, resetAfterSeconds }: Decision): boolean {
    const { leftMs } = this.#limit;
    // Only a slot is worth asking for long before its reset.
    const lacksSlot = retryAfterMs <= 1000 && resetAfterSeconds > 1;
    if (this.options[FAILS_FAST] && (overloaded || (retryAfterMs > leftMs && !lacksSlot))) return false;
    return leftMs > 0 && !reply?.exceeds_capacity && reason !== "suspended";
  }

  async pauseAfter({ retryAfterMs = 0 }: Decision): Promise<void> {
    const untilInReachMs = retryAfterMs <= this.#limit.leftMs ? retryAfterMs - LONGEST_LINE_MS : 0;
    await this.#backoff.pause(this.options.signal, untilInReachMs);
    this.waitedMs = Math.round(performance.now() - this.#startedAt);
  }
}
