import { runtime } from "#runtime";
import { type AmountInput, toAmount } from "./amount.js";
import { BATCH_SIZE, type Dimensions, tooLate, type UsageEvent } from "./delivery.js";
import { FREEZES, keepAlive } from "./host.js";
import { type Id, userIn } from "./id.js";
import type { Meter } from "./meter.js";
import type { Backlog } from "./runtime/types.js";
import { after, Countdown, sleep } from "./time.js";

/** How long an event waits for others. A trickle then stays within the platform's default of 100 calls a minute. */
const LINGER_MS = 1000;
/** A timer is of no use where it may be cancelled or frozen with its request. */
const LINGERS = runtime.sharesWork && !FREEZES;
/** A flush polls, since a round may be another request's, whose promise it cannot always wait for. */
const POLL_MS = 5;

/** It begins with the time, which keeps the meter's index of keys quick to write. */
function newKey(): string {
  return `${Date.now().toString(36)}-${runtime.crypto.randomUUID()}`;
}

export interface RecordOptions {
  /** If left out, the token's own. One that is empty, null or undefined is an error. */
  user?: Id;
  dimensions?: Dimensions;
  /** The event counts once for each key. By default it gets a random one. */
  idempotencyKey?: string;
  /** The work is done, so by default it is stored even past a hard limit. */
  allowOverage?: boolean;
}

/** A buffer of events, and its sender. */
export class Recorder implements Backlog {
  /** The next round. */
  #waiting: UsageEvent[] = [];
  /** The rounds under way: one at most, where requests share work. An event leaves once it is stored or reported. */
  readonly #rounds = new Map<UsageEvent[], AbortController>();
  /** The events that wait, and those that are on their way. */
  #held = 0;
  #isRoundDue = false;
  /** It keeps the process alive, so that a normal exit waits for the events. */
  #cancelLinger?: () => void;
  #isClosed = false;

  constructor(
    private readonly meter: Meter,
    private readonly capacity: number,
  ) {}

  record(metric: string, units: AmountInput, options: RecordOptions): void {
    const event: UsageEvent = {
      metric,
      units: toAmount(units),
      user_id: userIn(options),
      dimensions: { ...options.dimensions },
      allow_overage: options.allowOverage ?? true,
      idempotency_key: options.idempotencyKey ?? newKey(),
      timestamp: new Date().toISOString(),
    };
    if (this.#isClosed) {
      this.meter.report([tooLate(event)]);
    } else if (this.#held >= this.capacity) {
      this.meter.report([{ event, reason: "buffer_full", message: `${this.capacity} events are waiting already` }]);
    } else {
      this.#enqueue(event);
    }
  }

  async flush(timeoutMs: number): Promise<boolean> {
    const rounds = [...this.#rounds.keys(), this.#waiting].filter((events) => events.length > 0);
    if (rounds.length === 0) return true;
    void keepAlive(this.#send());
    const isDone = () => rounds.every((events) => events.length === 0);
    const limit = new Countdown(timeoutMs);
    while (!isDone() && limit.leftMs > 0) await sleep(POLL_MS);
    limit.cancel();
    return isDone();
  }

  async close(timeoutMs: number): Promise<void> {
    this.#isClosed = true;
    if (await this.flush(timeoutMs)) return;
    this.#held -= this.#waiting.length;
    this.meter.report(this.#waiting.splice(0).map(tooLate));
    for (const giveUp of this.#rounds.values()) giveUp.abort();
    await this.flush(Infinity);
  }

  sendSync(timeoutMs: number): () => void {
    const lost = this.meter.ingestSync([...this.#rounds.keys(), this.#waiting].flat(), timeoutMs);
    return () => this.meter.report(lost);
  }

  #enqueue(event: UsageEvent): void {
    this.#waiting.push(event);
    this.#held += 1;
    runtime.exitGuard?.add(this);
    if (!LINGERS) {
      // The events of one synchronous run go together, and in the request that recorded them.
      if (this.#waiting.length === 1) void keepAlive(Promise.resolve().then(() => this.#send()));
    } else if (this.#waiting.length >= Math.min(BATCH_SIZE, this.capacity / 2)) {
      void this.#send();
    } else if (!this.#cancelLinger) {
      this.#cancelLinger = after(LINGER_MS, undefined, () => void this.#send());
      this.meter.prepare();
    }
  }

  /** Sends the events that wait, or leaves them to follow the round under way. */
  async #send(): Promise<void> {
    if (runtime.sharesWork && this.#rounds.size > 0) {
      this.#isRoundDue = true;
      return;
    }
    do {
      const events = this.#startRound();
      const giveUp = new AbortController();
      this.#rounds.set(events, giveUp);
      while (events.length > 0) {
        const lost = await this.meter.ingest(events.slice(0, BATCH_SIZE), giveUp.signal);
        this.#held -= events.splice(0, BATCH_SIZE).length;
        this.meter.report(lost);
      }
      this.#rounds.delete(events);
    } while (this.#isRoundDue);
    if (this.#held === 0) runtime.exitGuard?.delete(this);
  }

  #startRound(): UsageEvent[] {
    this.#isRoundDue = false;
    this.#cancelLinger?.();
    this.#cancelLinger = undefined;
    const events = this.#waiting;
    this.#waiting = [];
    return events;
  }
}
