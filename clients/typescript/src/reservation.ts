import { type Amount, type AmountInput, toAmount } from "./amount.js";
import { SnugError } from "./errors.js";
import { type Dimensions, failed, type Meter, type UsageEvent } from "./meter.js";
import { COMMIT_SIZE, Tally, type Usage } from "./tally.js";

export interface ReserveOptions {
  /** By default, the token's own. */
  user?: string;
  /** They price the units, for a budget that the metric feeds. What is added inherits them. */
  dimensions?: Dimensions;
  /** When the hold lapses. What is added after that is still billed. */
  ttlSeconds?: number;
}

export interface Hold {
  readonly id: string;
  readonly reservedUnits: Amount;
  /**
   * Notes usage of the reserved metric, or of one of its sources. Past 100, adds with the same metric and dimensions
   * become one event. For a metric that counts events leave `units` out, which keeps each apart.
   */
  readonly add: (metric: string, units?: AmountInput, options?: { dimensions?: Dimensions }) => void;
}

export class Reservation {
  readonly #tally = new Tally();
  /** A commit's events have the reservation's time, and so its prices. Those that are ingested get this. */
  readonly #madeAt = new Date().toISOString();
  readonly hold: Hold;

  static async open(meter: Meter, metric: string, worstCase: AmountInput | Usage[], options: ReserveOptions) {
    const wanted = Array.isArray(worstCase)
      ? { events: worstCase.map((usage) => ({ ...usage, units: toAmount(usage.units) })) }
      : { units: toAmount(worstCase) };
    const { user, dimensions, ttlSeconds } = options;
    const reply = await meter.reserve(metric, { ...wanted, user_id: user, dimensions, ttl_seconds: ttlSeconds });
    const held = { id: reply.reservation_id, reservedUnits: reply.reserved_units ?? "0" };
    return new Reservation(meter, metric, options, held);
  }

  private constructor(
    private readonly meter: Meter,
    private readonly metric: string,
    private readonly options: ReserveOptions,
    held: Omit<Hold, "add">,
  ) {
    const add: Hold["add"] = (metric, units, own) =>
      this.#tally.add({ metric, units, dimensions: { ...options.dimensions, ...own?.dimensions } });
    this.hold = { ...held, add };
  }

  /** Bills what was added. What it cannot bill it reports as undelivered, and then it throws. */
  async settle(): Promise<void> {
    const used = this.#tally.close();
    const events = used.map((usage, index) => this.#eventOf(usage, index));
    try {
      await this.#commit(used.slice(0, COMMIT_SIZE));
    } catch (error) {
      await this.#salvage(events, error);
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
    await this.meter.commit(this.metric, { ...spent, reservation_id: this.hold.id, allow_overage: true });
  }

  /** One bad event fails a whole commit, so the others are ingested, and the hold is freed. */
  async #salvage(events: UsageEvent[], error: unknown): Promise<void> {
    const mayBeOneEvent = error instanceof SnugError && error.status === 400 && !error.body.reason;
    this.meter.report(mayBeOneEvent ? await this.meter.ingest(events) : failed(events, error));
    if (mayBeOneEvent) await this.#commit([]).catch((cause: unknown) => this.meter.log("could not free a hold", cause));
  }

  /** It has the key that a commit would give it, so it counts once whichever way it arrives. */
  #eventOf(usage: Usage<Amount>, index: number): UsageEvent {
    const key = `${this.hold.id}:${index}`;
    return { ...usage, idempotency_key: key, user_id: this.options.user, timestamp: this.#madeAt, allow_overage: true };
  }
}
