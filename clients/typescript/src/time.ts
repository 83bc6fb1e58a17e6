/** A timer with a longer delay fires at once. */
const LONGEST_DELAY_MS = 2 ** 31 - 1;
const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 1000;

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

/** Growing pauses between tries, within a deadline. */
export class Backoff {
  readonly #deadline: number;
  #pauseMs = FIRST_PAUSE_MS;

  constructor(totalMs: number) {
    this.#deadline = performance.now() + totalMs;
  }

  get leftMs(): number {
    return Math.max(0, this.#deadline - performance.now());
  }

  async pause(signal?: AbortSignal): Promise<void> {
    // Jitter keeps callers that were refused together from coming back together.
    const jitteredMs = this.#pauseMs * (0.5 + Math.random() / 2);
    this.#pauseMs = Math.min(this.#pauseMs * 2, LONGEST_PAUSE_MS);
    await sleep(Math.min(jitteredMs, this.leftMs), signal);
    signal?.throwIfAborted();
  }
}
