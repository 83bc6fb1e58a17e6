import { runtime } from "#runtime";
import { type Answer, ask, type Check, type CheckOptions, type Target, toCheck } from "./check.js";
import { type CheckReply, type Decision, degraded } from "./decision.js";
import { Denials } from "./denials.js";
import { type Log, RateLimited, Unavailable } from "./errors.js";
import { keepAlive } from "./host.js";
import type { Call, Http } from "./http.js";
import type { Id } from "./id.js";
import { Lease } from "./lease.js";
import { type Checker, Queue } from "./queue.js";
import { type HandTo, inScope } from "./scope.js";
import { Backoff, deadline } from "./time.js";

const GIVES_ROOM = /^\/api\/v1\/throttle\/plans\/\{id\}\/(refund|release|reset)$/;

export interface SlotOptions extends Pick<CheckOptions, "cost" | "action"> {
  /** How long to go on trying. By default there is one try. */
  waitMs?: number;
  /** Ends the wait. It does not interrupt the block. */
  signal?: AbortSignal;
}

export interface Slot {
  readonly decision: Decision;
  /** Names how much of the check's cost to refund: at release, or at once if that is past. A check has one refund. */
  readonly giveBack: (cost: number) => void;
  readonly handTo: HandTo;
}

export type Block<Held, Result> = (held: Held) => Result | Promise<Result>;

export class Throttle implements Checker {
  readonly #denials = new Denials();
  readonly #queue = new Queue(this, this.#denials);
  #isDown = false;

  constructor(
    private readonly http: Http,
    private readonly log: Log,
    private readonly settings: { timeoutMs: number; failClosed: boolean },
  ) {}

  async check(plan: string, subject: Id, options: CheckOptions): Promise<Decision> {
    return this.#decide(toCheck(plan, subject, options));
  }

  async slot<Result>(plan: string, subject: Id, options: SlotOptions, block: Block<Slot, Result>): Promise<Result> {
    const check = toCheck(plan, subject, { cost: options.cost, action: options.action });
    const decision = await this.#admitted(check, options);
    const lease = decision.reply && this.#lease(check, decision.reply);
    let refund: number | undefined;
    let hasEnded = false;
    const end = async () => {
      hasEnded = true;
      await lease?.release(refund);
    };
    const giveBack = (cost: number) => {
      if (!Number.isSafeInteger(cost) || cost < 0) {
        throw new TypeError(`a cost is an integer of 0 or more, not ${cost}`);
      }
      refund = cost;
      if (hasEnded) void keepAlive(end());
    };
    return inScope({ end }, (handTo) => {
      // A check on its way is not aborted, since only its reply can free the slot that it takes.
      options.signal?.throwIfAborted();
      return block({ decision, giveBack, handTo });
    });
  }

  /** Forgets a subject's denial if a call to any route has given it room. */
  noticeCall(route: string, { path, body }: Partial<Call>): void {
    if (GIVES_ROOM.test(route) && path?.id) this.#denials.forget({ ...(body as Target), plan: path.id });
  }

  async ask(checks: Check[]): Promise<Answer[]> {
    const onLate = (check: Check, reply: CheckReply) => this.#lease(check, reply).release();
    const answers = await ask(this.http, checks, { timeoutMs: this.settings.timeoutMs, onLate });
    if (!answers.some((answer) => answer instanceof Unavailable)) this.#isDown = false;
    return answers;
  }

  degrade(cause: Unavailable): Decision {
    const { failClosed } = this.settings;
    // An outage gets one line, rather than one for each request.
    if (!this.#isDown) this.log(`checks fail ${failClosed ? "closed" : "open"} until Snug answers`, cause);
    this.#isDown = true;
    return degraded(!failClosed);
  }

  async #decide(check: Check): Promise<Decision> {
    const queue = runtime.sharesWork ? this.#queue : new Queue(this, this.#denials);
    const answer = await queue.answer(check);
    if (answer instanceof Error) throw answer;
    return answer;
  }

  async #admitted(check: Check, { waitMs = 0, signal }: SlotOptions): Promise<Decision> {
    signal?.throwIfAborted();
    const limit = deadline(waitMs);
    const backoff = new Backoff(limit);
    for (;;) {
      const decision = await this.#decide(check);
      if (decision.allowed) return decision;
      const isWorthWaiting = limit.leftMs > 0 && !decision.reply?.exceeds_capacity;
      if (!isWorthWaiting) throw new RateLimited(decision);
      await backoff.pause(signal);
    }
  }

  #lease(target: Target, reply: CheckReply): Lease {
    return new Lease(this.http, this.log, this.#denials, target, reply);
  }
}
