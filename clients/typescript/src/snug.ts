import type { AmountInput } from "./amount.js";
import { type Api, createApi } from "./api.js";
import type { Decision } from "./decision.js";
import type { Log } from "./errors.js";
import { Http } from "./http.js";
import { Meter, type OnUndelivered } from "./meter.js";
import { Recorder, type RecordOptions } from "./recorder.js";
import { type Hold, Reservation, type ReserveOptions } from "./reservation.js";
import type { Usage } from "./tally.js";
import { type Block, type CheckOptions, type Slot, type SlotOptions, Throttle } from "./throttle.js";

/** It outlasts one batch's retries. */
const FLUSH_TIMEOUT_MS = 15_000;

export interface SnugOptions {
  /** By default `SNUG_API_URL`, or else `http://localhost:4000`. */
  url?: string;
  /** By default `SNUG_API_TOKEN`. */
  token?: string;
  /** How long a check may take before it is degraded. By default 250. */
  checkTimeoutMs?: number;
  /** Denies a degraded check. */
  failClosed?: boolean;
  /** How long a call to the meter may take, with its retries. By default 10,000. */
  meterTimeoutMs?: number;
  /** How many recorded events may wait. By default 10,000. */
  bufferSize?: number;
  /** Gets each event, recorded or added to a hold, that was not stored. By default it is logged. */
  onUndelivered?: OnUndelivered;
  /** By default `console.warn`. */
  log?: Log;
}

/** A block, after its options if it has any. */
type WithBlock<Options, Held, Result> = [block: Block<Held, Result>] | [options: Options, block: Block<Held, Result>];

export class Snug {
  readonly api: Api;
  readonly log: Log;
  readonly #throttle: Throttle;
  readonly #meter: Meter;
  readonly #recorder: Recorder;

  constructor(options: SnugOptions = {}) {
    const token = options.token ?? setting("SNUG_API_TOKEN");
    if (!token) throw new TypeError("set SNUG_API_TOKEN or pass `token`; `snug token --sub NAME` prints one");
    const http = new Http(options.url ?? setting("SNUG_API_URL") ?? "http://localhost:4000", token);
    const log = options.log ?? ((message, cause) => console.warn("snug: %s:", message, cause));
    const onUndelivered = options.onUndelivered ?? ((undelivered) => log("an event was not stored", undelivered));
    const { checkTimeoutMs = 250, failClosed = false, meterTimeoutMs = 10_000, bufferSize = 10_000 } = options;
    for (const [name, value] of Object.entries({ checkTimeoutMs, meterTimeoutMs, bufferSize })) {
      if (!Number.isFinite(value) || value <= 0) throw new RangeError(`${name} must be above 0, not ${value}`);
    }

    this.api = createApi(http);
    this.log = log;
    this.#throttle = new Throttle(http, log, { timeoutMs: checkTimeoutMs, failClosed });
    this.#meter = new Meter(http, log, { retryMs: meterTimeoutMs, onUndelivered });
    this.#recorder = new Recorder(this.#meter, bufferSize);
  }

  /** Spends from a subject's limits. A denial or an outage is a decision, and a mistake throws. It is not retried. */
  check(plan: string, subject: string, options: CheckOptions = {}): Promise<Decision> {
    return this.#throttle.check(plan, subject, options);
  }

  /** Runs the block once a check passes, or throws `RateLimited`. The check's slots are held until the block ends. */
  slot<Result>(plan: string, subject: string, ...rest: WithBlock<SlotOptions, Slot, Result>): Promise<Result> {
    const [options, block] = rest.length === 1 ? [{}, rest[0]] : rest;
    return this.#throttle.slot(plan, subject, options, block);
  }

  /** Holds the worst case and runs the block, or throws `QuotaExceeded`. What the block adds is always billed. */
  async reserve<Result>(
    metric: string,
    worstCase: AmountInput | Usage[],
    ...rest: WithBlock<ReserveOptions, Hold, Result>
  ): Promise<Result> {
    const [options, block] = rest.length === 1 ? [{}, rest[0]] : rest;
    const reservation = await Reservation.open(this.#meter, metric, worstCase, options);
    let result: Result;
    try {
      result = await block(reservation.hold);
    } catch (error) {
      // The block's own error is the one that its caller is ready for.
      await reservation.settle().catch((cause: unknown) => this.log("could not settle a hold", cause));
      throw error;
    }
    await reservation.settle();
    return result;
  }

  /** Buffers an event, which is sent in the background. */
  record(metric: string, units: AmountInput, options: RecordOptions = {}): void {
    this.#recorder.record(metric, units, options);
  }

  /** Sends the events recorded so far. Returns false if time ran out before each was stored or reported; they stay. */
  flush({ timeoutMs = FLUSH_TIMEOUT_MS } = {}): Promise<boolean> {
    return this.#recorder.flush(timeoutMs);
  }

  /** Flushes, and reports what is left as undelivered. Await it before `process.exit`, or on a signal. */
  close({ timeoutMs = FLUSH_TIMEOUT_MS } = {}): Promise<void> {
    return this.#recorder.close(timeoutMs);
  }
}

/** An empty variable counts as unset. Not every runtime has an environment. */
function setting(name: string): string | undefined {
  const runtime = globalThis as { process?: { env?: Record<string, string | undefined> } };
  return runtime.process?.env?.[name] || undefined;
}
