// Requests that are admitted with one call, and settled with another.

import { type Amount, type AmountInput, sum, toAmount } from "./amount.js";
import { toCost } from "./check.js";
import type { Dimensions } from "./delivery.js";
import { NotAdmitted } from "./errors.js";
import { type Id, userIn } from "./id.js";
import type { Lease } from "./lease.js";
import type { Meter } from "./meter.js";
import type { components } from "./openapi.js";
import type { Recorder } from "./recorder.js";
import { type Hold, Reservation } from "./reservation.js";
import type { HandTo } from "./scope.js";
import type { Usage } from "./tally.js";
import type { Throttle } from "./throttle.js";

type Schemas = components["schemas"];
type Answer = Schemas["admission.AdmitResponse"];

export interface AdmitOptions {
  /** The secret that your caller sent. One that is missing is a bad key. */
  key?: string | null;
  /** In place of `key`, if you know who is calling. */
  user?: Id;
  feature?: string;
  plan?: string;
  /** It may hold `{customer}` and `{user}`, and defaults to `{customer}`. */
  subject?: string;
  action?: string;
  /** With `"units"`, the plan is charged the worst case's units, and is refunded those that were not added. */
  cost?: number | "units";
  /** A metric or a budget, on which `events` or `units` are held. */
  metric?: string;
  events?: Usage[];
  units?: AmountInput;
  dimensions?: Dimensions;
  ttlSeconds?: number;
}

export interface Ticket {
  readonly userId: string;
  /** The plan's rate-limit headers, for your own reply. */
  readonly headers: Readonly<Record<string, string>>;
  /** Throttle could not be asked, so the plan was not checked. */
  readonly degraded: boolean;
  /** As a hold's. With no hold, the usage is recorded as an event of its own. */
  readonly add: Hold["add"];
  /** If it is less than the check's cost, the rest is refunded. The last call before the ticket is settled counts. */
  readonly costUsed: (cost: number) => void;
  readonly handTo: HandTo;
}

export interface Parts {
  meter: Meter;
  recorder: Recorder;
  throttle: Throttle;
}

/** A request that was admitted, until it is settled. */
export class Admitted {
  readonly #lease?: Lease;
  readonly #reservation?: Reservation;
  readonly #user: string;
  #units: Amount = "0";
  #costUsed?: number;

  static async open(parts: Parts, options: AdmitOptions): Promise<Admitted> {
    const answer = await parts.meter.admit(requestOf(options));
    if (!answer.ticket) throw new NotAdmitted(answer);
    return new Admitted(parts, options, answer, answer.ticket);
  }

  private constructor(
    private readonly parts: Parts,
    private readonly options: AdmitOptions,
    private readonly answer: Answer,
    private readonly text: string,
  ) {
    const { plan = "", action, metric = "", dimensions } = options;
    const { decision, reservation, subject = "" } = answer;
    const user = (this.#user = answer.user_id ?? "");
    if (decision) this.#lease = parts.throttle.lease({ plan, subject, action }, decision);
    if (!reservation) return;
    this.#reservation = new Reservation(parts.meter, parts.recorder, { metric, user, dimensions }, reservation);
  }

  ticket(handTo: HandTo): Ticket {
    const hold = this.#reservation?.hold(handTo);
    const add: Ticket["add"] = (metric, units = 1, own) => {
      if (hold) hold.add(metric, units, own);
      else this.parts.recorder.record(metric, units, { user: this.#user, dimensions: own?.dimensions });
      this.#units = sum(this.#units, toAmount(units));
    };
    const costUsed = (cost: number) => void (this.#costUsed = toCost(cost));
    return { userId: this.#user, headers: this.answer.headers, degraded: this.answer.degraded, add, costUsed, handTo };
  }

  /** Bills what was added, and gives back the slots and the cost that was not used. */
  async settle(): Promise<void> {
    const used = this.#costUsed ?? (this.options.cost === "units" ? roundedUp(this.#units) : undefined);
    let isReleased = false as boolean; // The callback sets it, which the compiler cannot see.
    try {
      await this.#reservation?.settle(async (events) => {
        isReleased = !(await this.parts.meter.settle({ ticket: this.text, events, cost_used: used })).degraded;
      });
    } finally {
      const unused = (this.answer.decision?.cost ?? 0) - (used ?? Infinity);
      if (isReleased) this.#lease?.detach();
      else await this.#lease?.release(unused > 0 ? unused : undefined);
    }
  }
}

function requestOf(options: AdmitOptions): Schemas["admission.AdmitRequest"] {
  const { feature, plan, subject, action, metric, dimensions, ttlSeconds } = options;
  const user = userIn(options);
  const key = "key" in options || !user ? (options.key ?? "") : undefined;
  const events = options.events?.map((usage) => ({ ...usage, units: toAmount(usage.units) }));
  const units = options.units === undefined ? undefined : toAmount(options.units);
  const worstCase = events?.length ? events.map((event) => event.units).reduce((a, b) => sum(a, b)) : (units ?? "1");
  const cost = options.cost === "units" ? Math.max(roundedUp(worstCase), 1) : options.cost;
  const hold = { metric, events, units, dimensions, ttl_seconds: ttlSeconds };
  return { key, user_id: user, feature, plan, subject, action, cost, ...hold };
}

function roundedUp(amount: Amount): number {
  return Math.ceil(Number(amount));
}
