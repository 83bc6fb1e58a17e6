import { runtime } from "#runtime";
import { type Answer, ask, type Check, type CheckOptions, type Target, toCheck, toCost } from "./check.js";
import { type CheckReply, type Decision, degraded } from "./decision.js";
import { Denials } from "./denials.js";
import { type Log, RateLimited, Unavailable } from "./errors.js";
import { keepAlive } from "./host.js";
import type { Call, Http } from "./http.js";
import type { Id } from "./id.js";
import { Lease } from "./lease.js";
import { type Checker, Queue } from "./queue.js";
import { type HandTo, inScope } from "./scope.js";
import { sleep } from "./time.js";
import { FAILS_FAST, Wait, type WaitOptions } from "./wait.js";

const GIVES_ROOM = /^\/api\/v1\/throttle\/plans\/\{id\}\/(refund|release|reset)$/;

export interface SlotOptions extends Pick<CheckOptions, "cost" | "action">, WaitOptions {}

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
  /** For checks that may wait in line. Calls that are in flight together can overtake each other. */
  readonly #orderedQueue = new Queue(this, this.#denials, 1);
  #isDown = false;

  constructor(
    private readonly http: Http,
    private readonly log: Log,
    private readonly settings: { timeoutMs: number; failClosed: boolean },
  ) {}

  async check(plan: string, subject: Id, options: CheckOptions): Promise<Decision> {
    const check = toCheck(plan, subject, options);
    if (!options.waitMs && !options.signal) return this.#decide(check);
    const { decision, lease } = await keepAlive(this.#turn(check, { ...options, [FAILS_FAST]: true }));
    lease?.detach();
    return decision;
  }

  async slot<Result>(plan: string, subject: Id, options: SlotOptions, block: Block<Slot, Result>): Promise<Result> {
    const check = toCheck(plan, subject, { cost: options.cost, action: options.action });
    const { decision, lease } = await this.#turn(check, options);
    if (!decision.allowed) throw new RateLimited(decision);
    let refund: number | undefined;
    let hasEnded = false;
    const end = async () => {
      hasEnded = true;
      await lease?.release(refund);
    };
    const giveBack = (cost: number) => {
      refund = toCost(cost);
      if (hasEnded) void keepAlive(end());
    };
    return inScope({ end }, (handTo) => block({ decision, giveBack, handTo }));
  }

  lease(target: Target, reply: CheckReply): Lease {
    return new Lease(this.http, this.log, this.#denials, target, reply);
  }

  /** Forgets a subject's denial if a call to any route has given it room. */
  noticeCall(route: string, { path, body }: Partial<Call>): void {
    if (GIVES_ROOM.test(route) && path?.id) this.#denials.forget({ ...(body as Target), plan: path.id });
  }

  async ask(checks: Check[]): Promise<Answer[]> {
    const onLate = (check: Check, reply: CheckReply) => this.lease(check, reply).release();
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
    const shared = check.maxWaitMs ? this.#orderedQueue : this.#queue;
    const queue = runtime.sharesWork ? shared : new Queue(this, this.#denials);
    const answer = await queue.answer(check);
    if (answer instanceof Error) throw answer;
    return answer;
  }

  /** Resolves when the check's turn has come, or else with its last denial. */
  async #turn(check: Check, options: WaitOptions): Promise<{ decision: Decision; lease?: Lease }> {
    const { signal } = options;
    signal?.throwIfAborted();
    const wait = new Wait(options);
    // A check on its way is not aborted, since only its reply can give back what it takes.
    const decide = () => this.#decide({ ...check, maxWaitMs: wait.maxWaitMs });
    let decision = await decide();
    // A key would only replay its denial.
    while (!decision.allowed && !check.idempotencyKey && wait.mayOutlast(decision)) {
      await wait.pauseAfter(decision);
      decision = await decide();
    }

    const lease = decision.allowed ? decision.reply && this.lease(check, decision.reply) : undefined;
    const inLineMs = decision.reply?.wait_ms ?? 0;
    if (inLineMs > 0) await sleep(inLineMs, signal);
    if (decision.allowed && signal?.aborted) {
      // A key keeps its place, since its replay would be allowed in spite of a refund.
      await (inLineMs > 0 && !check.idempotencyKey ? lease?.refund() : lease?.release());
      signal.throwIfAborted();
    }
    return { decision: { ...decision, waitedMs: wait.waitedMs + inLineMs }, lease };
  }
}
