import { type CheckReply, type Decision, decided, degraded } from "./decision.js";
import { type Log, RateLimited, Unavailable } from "./errors.js";
import type { Http } from "./http.js";
import { Lease } from "./lease.js";
import { Backoff } from "./time.js";

export interface CheckOptions {
  /** Replaces the action's cost, or else 1. */
  cost?: number;
  /** Each action has the plan's limits to itself. */
  action?: string;
  /** For work that is already done: passes and spends its whole cost, into debt if need be. */
  force?: boolean;
  /** A later check of this plan with the same key gets this decision again, and spends nothing. */
  idempotencyKey?: string;
}

export interface SlotOptions extends Pick<CheckOptions, "cost" | "action"> {
  /** How long to go on trying. By default there is one try. */
  waitMs?: number;
  /** Ends the wait. It does not interrupt the block. */
  signal?: AbortSignal;
}

export interface Slot {
  readonly decision: Decision;
  /** Names how much of the check's cost to refund at release. */
  readonly giveBack: (cost: number) => void;
}

export type Block<Held, Result> = (held: Held) => Result | Promise<Result>;

export class Throttle {
  #isDown = false;

  constructor(
    private readonly http: Http,
    private readonly log: Log,
    private readonly settings: { timeoutMs: number; failClosed: boolean },
  ) {}

  async check(plan: string, subject: string, { cost, action, force, idempotencyKey }: CheckOptions): Promise<Decision> {
    const { timeoutMs, failClosed } = this.settings;
    // A denial is then a 200, so that any 429 is the platform's own.
    const query = { enforce: "soft" };
    const call = { path: { plan }, query, body: { subject, cost, action, force }, idempotencyKey, timeoutMs };
    try {
      const { data, headers } = await this.http.send<CheckReply>("POST", "/api/v1/throttle/plans/{plan}/check", call);
      this.#isDown = false;
      return decided(data, headers);
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      // An outage gets one line, rather than one for each request.
      if (!this.#isDown) this.log(`checks fail ${failClosed ? "closed" : "open"} until Snug answers`, error);
      this.#isDown = true;
      return degraded(!failClosed);
    }
  }

  async slot<Result>(plan: string, subject: string, options: SlotOptions, block: Block<Slot, Result>): Promise<Result> {
    const decision = await this.#admitted(plan, subject, options);
    const target = { plan, subject, action: options.action };
    const lease = decision.reply && new Lease(this.http, this.log, target, decision.reply);
    let refund: number | undefined;
    const giveBack = (cost: number) => {
      if (!Number.isSafeInteger(cost) || cost < 0)
        throw new TypeError(`a cost is an integer of 0 or more, not ${cost}`);
      refund = cost;
    };
    try {
      // A check on its way is not aborted, since only its reply can free the slot that it takes.
      options.signal?.throwIfAborted();
      return await block({ decision, giveBack });
    } finally {
      await lease?.release(refund);
    }
  }

  async #admitted(plan: string, subject: string, { cost, action, waitMs = 0, signal }: SlotOptions): Promise<Decision> {
    signal?.throwIfAborted();
    const backoff = new Backoff(waitMs);
    for (;;) {
      const decision = await this.check(plan, subject, { cost, action });
      if (decision.allowed) return decision;
      const isWorthWaiting = backoff.leftMs > 0 && !decision.reply?.exceeds_capacity;
      if (!isWorthWaiting) throw new RateLimited(decision);
      await backoff.pause(signal);
    }
  }
}
