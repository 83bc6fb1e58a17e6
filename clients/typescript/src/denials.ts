// A bounded memory of denials, so that a flood from one subject costs Snug about one call a second.
// It holds only plain data, which any request may read.

import type { Answer, Check, Target } from "./check.js";
import { aged } from "./decision.js";
import { SnugError } from "./errors.js";

const CAPACITY = 10_000;
const FRESH_MS = 1000;

interface Denial {
  /** Unknown if it is that of an action. */
  cost?: number;
  /** The highest cost for which the answer is the same. Above it, no wait might help. */
  highestCost: number;
  /** A decision, or Snug's refusal of a cost above the plan's highest. */
  answer: Answer;
  at: number;
  /** Until when it answers in place of Snug. */
  freshUntil: number;
  /** Until when asking is sure to be in vain, unless a limit is changed or cost is given back. */
  retryAt: number;
  /** When a token bucket has room, if it may be that which denied the check. */
  turnAt: number;
  /** Until when it answers while Snug is down. */
  resetAt: number;
}

/** The two are kept apart, so that a request that is too costly does not push out the subject's denial. */
interface Entry {
  forEver?: Denial;
  forNow?: Denial;
}

export class Denials {
  /** Oldest first. */
  readonly #entries = new Map<string, Entry>();
  /** The checks on their way whose answers are worth remembering. */
  readonly #asked = new Map<string, Set<Check>>();

  /** The answer to a check that need not be sent. */
  recall(check: Check): Answer | undefined {
    const denial = this.#binding(check);
    return denial && Date.now() < denial.freshUntil ? answerNow(denial) : undefined;
  }

  /** Whether another check is already asking if this one's denial still holds. */
  isInQuestion(check: Check): boolean {
    return this.#binding(check) !== undefined && this.#asked.has(keyOf(check));
  }

  /** Notes that a check is sent. Either `learn` or `fallBack` must follow. */
  ask(check: Check): void {
    if (!isPlain(check)) return;
    const key = keyOf(check);
    this.#asked.set(key, (this.#asked.get(key) ?? new Set<Check>()).add(check));
    const denial = this.#binding(check);
    if (denial) denial.freshUntil = Math.min(Date.now() + FRESH_MS, denial.retryAt);
  }

  learn(check: Check, answer: Answer): void {
    if (!this.#endAsking(check)) return;
    // A place in line shows that there is still no room.
    if (!(answer instanceof Error) && answer.reply?.wait_ms) return;
    const key = keyOf(check);
    const entry = this.#entries.get(key) ?? {};
    for (const kind of ["forEver", "forNow"] as const) if (covers(entry[kind], check)) entry[kind] = undefined;
    const denial = denialOf(check, answer);
    if (denial) entry[denial.highestCost === Infinity ? "forEver" : "forNow"] = denial;

    this.#entries.delete(key);
    if (entry.forEver ?? entry.forNow) this.#entries.set(key, entry);
    if (this.#entries.size > CAPACITY) this.#entries.delete(this.#entries.keys().next().value ?? key);
  }

  /** The answer to a check that Snug could not give. */
  fallBack(check: Check): Answer | undefined {
    this.#endAsking(check);
    const denial = this.#find(check);
    if (denial) denial.freshUntil = Date.now() + FRESH_MS;
    return denial && answerNow(denial);
  }

  /** For when the subject has been given room. A denial that is on its way may be from before that. */
  forget(target: Target): void {
    this.#entries.delete(keyOf(target));
    this.#asked.delete(keyOf(target));
  }

  /** The check's denial, unless Snug might put it in line. */
  #binding(check: Check): Denial | undefined {
    const denial = this.#find(check);
    return denial && check.maxWaitMs && Date.now() + check.maxWaitMs >= denial.turnAt ? undefined : denial;
  }

  #find(check: Check): Denial | undefined {
    const entry = isPlain(check) && this.#entries.size > 0 ? this.#entries.get(keyOf(check)) : undefined;
    const now = Date.now();
    // A clock that is set back must not prolong a denial.
    const stands = (denial?: Denial) => denial && covers(denial, check) && denial.at <= now && now < denial.resetAt;
    return entry && [entry.forEver, entry.forNow].find(stands);
  }

  /** Returns whether the check's answer is worth remembering. */
  #endAsking(check: Check): boolean {
    const key = keyOf(check);
    const checks = this.#asked.get(key);
    const wasAsked = checks?.delete(check) ?? false;
    if (checks?.size === 0) this.#asked.delete(key);
    return wasAsked;
  }
}

function keyOf({ plan, subject, action }: Target): string {
  return JSON.stringify([plan, subject, action || ""]);
}

/** A forced check always passes, a keyed one may get an earlier decision, and a cost below 1 is a mistake. */
function isPlain({ force, idempotencyKey, cost = 1 }: Check): boolean {
  return !force && !idempotencyKey && cost >= 1;
}

function costOf({ cost, action }: Check): number | undefined {
  return cost ?? (action ? undefined : 1);
}

function covers(denial: Denial | undefined, check: Check): boolean {
  if (!denial) return false;
  const cost = costOf(check);
  if (cost === undefined || denial.cost === undefined) return cost === denial.cost;
  return denial.cost <= cost && cost <= denial.highestCost;
}

function denialOf(check: Check, answer: Answer): Denial | undefined {
  const at = Date.now();
  const cost = costOf(check);
  const lasting = (retryMs: number, resetMs: number, highestCost: number, turnAt = Infinity): Denial => {
    const freshUntil = at + Math.min(FRESH_MS, retryMs);
    return { cost, highestCost, answer, at, freshUntil, retryAt: at + retryMs, turnAt, resetAt: at + resetMs };
  };
  if (answer instanceof Error) {
    const isTooCostly = answer instanceof SnugError && answer.code === "invalid_cost";
    return isTooCostly ? lasting(FRESH_MS, FRESH_MS, Infinity) : undefined;
  }
  const { allowed, reply, reason, retryAfterMs, resetAfterSeconds } = answer;
  if (allowed || !reply) return undefined;
  // A suspension has no reset, and may be lifted at any time.
  if (reason === "suspended") return lasting(FRESH_MS, FRESH_MS, Infinity);
  const resetMs = resetAfterSeconds * 1000;
  if (retryAfterMs === undefined) return lasting(resetMs, resetMs, Infinity);
  const limits = (reply.limits ?? [reply]).map(({ limit = 0 }) => limit);
  // A check that would have waited so long was denied by a limit that has no line.
  const turnAt = retryAfterMs > (check.maxWaitMs ?? 0) ? at + retryAfterMs : Infinity;
  return lasting(retryAfterMs, resetMs, Math.max(cost ?? 0, ...limits), turnAt);
}

function answerNow({ answer, at }: Denial): Answer {
  if (answer instanceof Error) return answer;
  const { reply, headers } = answer;
  return reply ? aged(reply, headers, Date.now() - at) : answer;
}
