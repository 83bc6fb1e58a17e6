import { webcrypto } from "#crypto";
import { type AmountInput, toAmount } from "./amount.js";
import { BATCH_SIZE, type Dimensions, type Meter, tooLate, type UsageEvent } from "./meter.js";
import { after } from "./time.js";

/** How long an event waits for others. A trickle then stays within the platform's default of 100 calls a minute. */
const LINGER_MS = 1000;

export interface RecordOptions {
  /** By default, the token's own. */
  user?: string;
  dimensions?: Dimensions;
  /** The event counts once for each key. By default it gets a random one. */
  idempotencyKey?: string;
  /** Stores it even past a hard limit. */
  allowOverage?: boolean;
}

/** A buffer of events, and its sender. */
export class Recorder {
  readonly #waiting: UsageEvent[] = [];
  /** The events that wait, and those that are on their way. */
  #held = 0;
  /** Rounds of sending run in turn: one under way, and at most one due. */
  #lastRound = Promise.resolve();
  #isRoundDue = false;
  /** It keeps the process alive, which is how the events that wait at a normal exit get sent. */
  #cancelLinger?: () => void;
  #isClosed = false;
  readonly #giveUp = new AbortController();

  constructor(
    private readonly meter: Meter,
    private readonly capacity: number,
  ) {}

  record(metric: string, units: AmountInput, options: RecordOptions): void {
    const event: UsageEvent = {
      metric,
      units: toAmount(units),
      user_id: options.user,
      dimensions: { ...options.dimensions },
      allow_overage: options.allowOverage,
      idempotency_key: options.idempotencyKey ?? webcrypto.randomUUID(),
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

  flush(timeoutMs: number): Promise<boolean> {
    this.#sendSoon();
    return new Promise((resolve) => {
      const cancel = after(timeoutMs, undefined, () => resolve(false));
      void this.#lastRound.then(() => {
        cancel();
        resolve(true);
      });
    });
  }

  async close(timeoutMs: number): Promise<void> {
    this.#isClosed = true;
    await this.flush(timeoutMs);
    this.#giveUp.abort();
    await this.#lastRound;
  }

  #enqueue(event: UsageEvent): void {
    this.#waiting.push(event);
    this.#held += 1;
    if (this.#waiting.length >= Math.min(BATCH_SIZE, this.capacity / 2)) this.#sendSoon();
    else this.#cancelLinger ??= after(LINGER_MS, undefined, () => this.#sendSoon());
  }

  #sendSoon(): void {
    this.#cancelLinger?.();
    this.#cancelLinger = undefined;
    if (this.#isRoundDue) return;
    this.#isRoundDue = true;
    this.#lastRound = this.#lastRound.then(() => this.#sendRound());
  }

  async #sendRound(): Promise<void> {
    this.#isRoundDue = false;
    const events = this.#waiting.splice(0);
    while (events.length > 0) {
      const batch = events.splice(0, BATCH_SIZE);
      const lost = await this.meter.ingest(batch, this.#giveUp.signal);
      this.#held -= batch.length;
      this.meter.report(lost);
    }
  }
}
