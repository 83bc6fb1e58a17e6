import { type Amount, type AmountInput, toAmount } from "./amount.js";
import { type Dimensions, undelivered, type UsageEvent } from "./delivery.js";
import { SnugError } from "./errors.js";
import { type Id, userIn } from "./id.js";
import type { Meter } from "./meter.js";
import type { components } from "./openapi.js";
import type { Recorder } from "./recorder.js";
import type { HandTo } from "./scope.js";
import { COMMIT_SIZE, Tally, type Usage } from "./tally.js";

export interface ReserveOptions {
  /** If left out, the token's own. One that is empty, null or undefined is an error. */
  user?: Id;
  /** They price the units, for a budget that the metric feeds. What is added inherits them. */
  dimensions?: Dimensions;
  /** When the hold lapses. What is added after that is still billed. */
  ttlSeconds?: number;
}

export interface Hold {
  readonly id: string;
  readonly reservedUnits: Amount;
  /** Notes usage of the reserved metric, or of one of its sources. Once the hold has ended, it is recorded instead. */
  readonly add: (metric: string, units?: AmountInput, options?: { dimensions?: Dimensions }) => void;
  readonly handTo: HandTo;
}

/** A reservation's options, once they are checked. */
interface Terms {
  metric: string;
  user?: string;
  dimensions?: Dimensions;
}

type Commit = (events: Usage<Amount>[]) => Promise<void>;

export class Reservation {
  readonly #tally = new Tally();
  /** A commit's events have the reservation's time, and so its prices. Those that are ingested get this. */
  readonly #madeAt = new Date().toISOString();
  #isSettled = false;

  static async open(
    meter: Meter,
    recorder: Recorder,
    metric: string,
    worstCase: AmountInput | Usage[],
    options: ReserveOptions,
  ) {
    const wanted = Array.isArray(worstCase)
      ? { events: worstCase.map((usage) => ({ ...usage, units: toAmount(usage.units) })) }
      : { units: toAmount(worstCase) };
    const user = userIn(options);
    const { dimensions, ttlSeconds } = options;
    const reply = await meter.reserve(metric, { ...wanted, user_id: user, dimensions, ttl_seconds: ttlSeconds });
    return new Reservation(meter, recorder, { metric, user, dimensions }, reply);
  }

  constructor(
    private readonly meter: Meter,
    private readonly recorder: Recorder,
    private readonly terms: Terms,
    private readonly reply: components["schemas"]["meter.ReserveResponse"],
  ) {}

  hold(handTo: HandTo): Hold {
    const { user } = this.terms;
    const add: Hold["add"] = (metric, units = 1, own) => {
      const dimensions = { ...this.terms.dimensions, ...own?.dimensions };
      // A stream's source can go on for a while after its reader has left.
      if (this.#isSettled) this.recorder.record(metric, units, user ? { user, dimensions } : { dimensions });
      else this.#tally.add({ metric, units: toAmount(units), dimensions });
    };
    return { id: this.reply.reservation_id, reservedUnits: this.reply.reserved_units ?? "0", add, handTo };
  }

  /** Bills what was added. What it cannot bill it reports as undelivered, and then it throws. */
  async settle(commit: Commit = (events) => this.#commit(events)): Promise<void> {
    this.#isSettled = true;
    const used = await this.#tally.events((metric) => this.meter.isSum(metric));
    const events = used.map((usage, index) => this.#eventOf(usage, index));
    try {
      await commit(used.slice(0, COMMIT_SIZE));
    } catch (error) {
      await this.#salvage(commit, events, error);
      throw error;
    }
    const lost = await this.meter.ingest(events.slice(COMMIT_SIZE));
    this.meter.report(lost);
    if (lost[0]) {
      const msg = `${lost.length} of the hold's events were not stored: ${lost[0].message}`;
      throw new SnugError({ status: 0, error: "undelivered", msg });
    }
  }

  async #commit(events: Usage<Amount>[]): Promise<void> {
    const spent = events.length > 0 ? { events } : { actual_units: "0" as const };
    // The work is done, so neither a limit nor an expiry may refuse it.
    await this.meter.commit(this.terms.metric, {
      ...spent,
      reservation_id: this.reply.reservation_id,
      allow_overage: true,
    });
  }

  /** One bad event fails a whole commit, so the others are ingested, and the hold is freed. */
  async #salvage(commit: Commit, events: UsageEvent[], error: unknown): Promise<void> {
    const mayBeOneEvent = error instanceof SnugError && error.status === 400 && !error.body.reason;
    this.meter.report(mayBeOneEvent ? await this.meter.ingest(events) : undelivered(events, error));
    if (mayBeOneEvent) await commit([]).catch((cause: unknown) => this.meter.log("could not free a hold", cause));
  }

  /** It has the key that a commit would give it, so it counts once whichever way it arrives. */
  #eventOf(usage: Usage<Amount>, index: number): UsageEvent {
    const key = `${this.reply.reservation_id}:${index}`;
    return { ...usage, idempotency_key: key, user_id: this.terms.user, timestamp: this.#madeAt, allow_overage: true };
  }
}
