import { runtime } from "#runtime";

/** A timer with a longer delay fires at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;
/** More than the turns of the event loop that it takes to look up a name, connect, shake hands and call. */
const FEWEST_SLICES = 10;
const LONGEST_SLICE_MS = 100;

/** Calls back once, after the time or when the signal aborts. Returns a function that calls that off. */
export function after(ms: number, signal: AbortSignal | undefined, callback: () => void): () => void {
  const cancel = () => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", fire);
  };
  const fire = () => {
    cancel();
    callback();
  };
  const timer = setTimeout(fire, Math.min(ms, LONGEST_DELAY_MS));
  signal?.addEventListener("abort", fire);
  if (signal?.aborted) fire();
  return cancel;
}

/** Ends early when the signal aborts. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => after(ms, signal, resolve));
}

export interface TimeLimit {
  readonly leftMs: number;
}

/** A limit by the clock. */
export function deadline(totalMs: number): TimeLimit {
  const endsAt = performance.now() + totalMs;
  return {
    get leftMs() {
      return Math.max(0, endsAt - performance.now());
    },
  };
}

/**
 * A limit on the time spent waiting for others. It runs down in slices, and a slice that ends late counts no more than
 * one on time. So it leaves out the time for which this process was busy or frozen.
 */
export class Countdown implements TimeLimit {
  leftMs: number;
  readonly #sliceMs: number;
  #timer?: ReturnType<typeof setTimeout>;
  #isCancelled = false;

  constructor(
    totalMs: number,
    private readonly onEnd?: () => void,
  ) {
    this.leftMs = totalMs;
    this.#sliceMs = Math.min(Math.ceil(totalMs / FEWEST_SLICES), LONGEST_SLICE_MS);
    this.#startSlice();
  }

  cancel(): void {
    this.#isCancelled = true;
    clearTimeout(this.#timer);
  }

  #startSlice(): void {
    // An answer that is waiting to be read wins over the timer.
    this.#timer = setTimeout(() => runtime.afterInput(() => this.#endSlice()), this.#sliceMs);
  }

  #endSlice(): void {
    if (this.#isCancelled) return;
    this.leftMs = Math.max(0, this.leftMs - this.#sliceMs);
    if (this.leftMs > 0) this.#startSlice();
    else this.onEnd?.();
  }
}

/** Growing pauses between tries, within a limit. */
export class Backoff {
  #pauseMs = FIRST_PAUSE_MS;

  constructor(private readonly limit: TimeLimit) {}

  async pause(signal?: AbortSignal, atLeastMs = 0): Promise<void> {
    // Jitter keeps callers that were refused together from coming back together.
    const jitteredMs = this.#pauseMs * (0.5 + Math.random() / 2);
    this.#pauseMs = Math.min(this.#pauseMs * 2, LONGEST_PAUSE_MS);
    await sleep(Math.min(Math.max(jitteredMs, atLeastMs), this.limit.leftMs), signal);
    signal?.throwIfAborted();
  }
}
