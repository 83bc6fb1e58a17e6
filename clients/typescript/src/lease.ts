import type { Target } from "./check.js";
import type { CheckReply } from "./decision.js";
import type { Denials } from "./denials.js";
import { isPassing, type Log, SnugError } from "./errors.js";
import type { Http } from "./http.js";
import { sleep } from "./time.js";

/** Snug answers within 2 seconds, even when a store is down. */
const TIMEOUT_MS = 3000;
const SHORTEST_LEASE_MS = 1000;

/** The slots of an allowed check, if it has any, renewed until they are released. It logs its faults. */
export class Lease {
  readonly #released?: AbortController;

  constructor(
    private readonly http: Http,
    private readonly log: Log,
    private readonly denials: Denials,
    private readonly target: Target,
    private readonly reply: CheckReply,
  ) {
    if (!reply.slot_expires_at) return;
    this.#released = new AbortController();
    void this.#keep(reply.slot_expires_at, this.#released.signal);
  }

  /** Leaves renewal and release to whoever has the decision. */
  detach(): void {
    this.#released?.abort();
  }

  /** Gives back a place in line. A whole refund frees the slots too. */
  async refund(): Promise<void> {
    this.detach();
    try {
      await this.#send("refund");
    } catch (error) {
      this.log(`could not give back a place in line of plan "${this.target.plan}"`, error);
      if (!isPassing(error)) await this.release();
    }
    this.denials.forget(this.target);
  }

  async release(cost?: number): Promise<void> {
    this.detach();
    if (!this.reply.slot_expires_at && cost === undefined) return;
    try {
      await this.#send("release", cost);
    } catch (error) {
      this.log(`could not release a check of plan "${this.target.plan}"`, error);
      // A cost above what was spent fails the whole call, which must not keep the slot.
      if (cost !== undefined && error instanceof SnugError && error.status === 400) await this.release();
    }
    this.denials.forget(this.target);
  }

  async #keep(expiresAt: string, signal: AbortSignal): Promise<void> {
    // Both times are Snug's, so this machine's clock does not matter. The first is right to within a second.
    const checkedAtMs = (this.reply.reset_at - this.reply.reset_after_seconds) * 1000;
    const leaseMs = Math.max(Date.parse(expiresAt) - checkedAtMs, SHORTEST_LEASE_MS);
    await sleep(leaseMs / 3, signal);
    while (!signal.aborted) {
      // The pause runs beside the call, so that a slow reply does not put off the next renewal.
      const [mayBeHeld] = await Promise.all([this.#renew(), sleep(leaseMs / 3, signal)]);
      if (!mayBeHeld) return;
    }
  }

  /** Returns whether the slots may still be held. */
  async #renew(): Promise<boolean> {
    try {
      await this.#send("renew");
      return true;
    } catch (error) {
      if (!this.#released?.signal.aborted) this.log(`could not renew a slot of plan "${this.target.plan}"`, error);
      return !(error instanceof SnugError && error.status === 404);
    }
  }

  async #send(verb: "renew" | "release" | "refund", cost?: number): Promise<void> {
    const { plan, subject, action } = this.target;
    const body = { subject, action, consume_token: this.reply.consume_token, cost };
    await this.http.send("POST", `/api/v1/throttle/plans/{plan}/${verb}`, {
      path: { plan },
      body,
      timeoutMs: TIMEOUT_MS,
      repeatable: true,
    });
  }
}
