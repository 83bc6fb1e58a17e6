// What both middlewares do with a request.

import { retryAfterSeconds } from "../decision.js";
import {
  type Failure,
  OUTAGE,
  PlatformLimited,
  RateLimited,
  SnugError,
  TOO_COSTLY,
  TokenUnavailable,
} from "../errors.js";
import type { Id } from "../id.js";
import type { Snug } from "../snug.js";
import { toPreflightSubject, toSubject } from "../subject.js";
import type { Slot } from "../throttle.js";
import { FAILS_FAST, type WaitOptions } from "../wait.js";
import { type Peer, Proxies } from "./address.js";
import type { HeaderValues } from "./headers.js";

type FromRequest<Incoming, Rest extends unknown[], Value> = (
  request: Incoming,
  ...rest: Rest
) => Value | Promise<Value>;

export interface RateLimitOptions<Incoming, Rest extends unknown[] = []> {
  snug: Snug;
  plan: string;
  /** Who is limited, as any text or an integer; by default `byAddress`. A request for which it gives nothing has no limit. */
  subject?: FromRequest<Incoming, Rest, Id | null | undefined>;
  /** By default 1. A fraction rounds up, and 0 passes without a check. */
  cost?: number | FromRequest<Incoming, Rest, number>;
  /** How long a request may be held until its turn, rather than refused. By default it is not. */
  maxWaitMs?: number;
  /** Addresses, ranges such as `10.0.0.0/8`, and `unix`. By default the Unix socket, and all addresses that are not public. */
  trustedProxies?: readonly string[];
}

/** What a handler gets of the check that let its request in. */
export type Pass = Pick<Slot, "decision" | "giveBack">;

/** How to read a framework's request. */
export interface RequestView {
  method: string;
  header(name: string): string | undefined;
  /** Throws if the runtime gives none. */
  peer(): Peer;
}

export interface Refusal {
  status: number;
  headers: HeaderValues;
  body: { error: string; message: string };
}

export interface Admitted {
  /** For the application's reply. */
  headers: HeaderValues;
  holdsSlot: boolean;
  /** Frees the slots, and sends any refund. It never rejects. */
  end: () => Promise<void>;
}

const UNLIMITED: Admitted = { headers: {}, holdsSlot: false, end: () => Promise.resolve() };
export const INTERNAL = refusal({ status: 500, error: "internal", msg: "internal error" });
/** With nginx's status for it. Only a log sees it. */
export const CALLER_LEFT = refusal({ status: 499, error: "caller_left", msg: "the caller has left" });
const MOST_HELD = 10_000;

const DEFAULT_PROXIES = new Proxies();
/** So that `byAddress`, inside a `subject`, goes by that limiter's proxies and arguments. */
const addresses = new WeakMap<object, () => string>();
const passes = new WeakMap<object, { plan: string; pass: Pass }[]>();

export function addressOf(request: object, view: RequestView): string {
  return addresses.get(request)?.() ?? callerIn(view, DEFAULT_PROXIES);
}

/** The decision on a request, and a way to refund it: that of the named plan, or else of the innermost limiter. */
export function passOf(request: object, plan?: string): Pass | undefined {
  return passes.get(request)?.find((entry) => plan === undefined || entry.plan === plan)?.pass;
}

export class Limiter<Incoming extends object, Rest extends unknown[]> {
  readonly #proxies: Proxies;
  /** The requests that are not yet decided, or whose turn has yet to come. */
  #held = 0;

  constructor(private readonly options: RateLimitOptions<Incoming, Rest>) {
    const { maxWaitMs = 0 } = options;
    if (!Number.isFinite(maxWaitMs) || maxWaitMs < 0) {
      throw new RangeError(`maxWaitMs must be 0 or more, and finite, not ${maxWaitMs}`);
    }
    this.#proxies = new Proxies(options.trustedProxies);
  }

  /** What the application's own `subject` or `cost` throws is left to its framework. `left` aborts when the caller does. */
  async admit(request: Incoming, rest: Rest, view: RequestView, left?: AbortSignal): Promise<Admitted | Refusal> {
    const { snug, plan, subject, cost = 1, maxWaitMs } = this.options;
    const address = () => callerIn(view, this.#proxies);
    if (subject) addresses.set(request, address);
    const id = subject ? await subject(request, ...rest) : address();
    if (id === undefined || id === null) return UNLIMITED;
    const isPreflight =
      view.method === "OPTIONS" &&
      view.header("origin") !== undefined &&
      view.header("access-control-request-method") !== undefined;
    const asked = isPreflight ? 1 : typeof cost === "function" ? await cost(request, ...rest) : cost;

    const wait = maxWaitMs && this.#held < MOST_HELD ? { waitMs: maxWaitMs, signal: left, [FAILS_FAST]: true } : {};
    this.#held += 1;
    try {
      const who = await (isPreflight ? toPreflightSubject(id) : toSubject(id));
      const whole = toCost(asked);
      return whole === 0 ? UNLIMITED : await this.#hold(request, who, whole, wait);
    } catch (error) {
      if (left?.aborted && error === left.reason) return CALLER_LEFT;
      if (error instanceof RateLimited) return denial(error);
      if (error instanceof SnugError && error.code === "invalid_cost") return refusal(TOO_COSTLY);
      // Snug's 401 or 404 is not the caller's, and some frameworks would pass it on, or swallow it.
      const reply = error instanceof PlatformLimited || error instanceof TokenUnavailable ? refusal(OUTAGE) : INTERNAL;
      snug.log(`answering ${reply.status}, since plan "${plan}" could not be checked`, error);
      return reply;
    } finally {
      this.#held -= 1;
    }
  }

  #hold(request: Incoming, subject: string, cost: number, wait: WaitOptions): Promise<Admitted> {
    const { snug, plan } = this.options;
    return new Promise((resolve, reject) => {
      const held: Promise<void> = snug.slot(plan, subject, { cost, ...wait }, ({ decision, giveBack }) => {
        passes.set(request, [{ plan, pass: { decision, giveBack } }, ...(passes.get(request) ?? [])]);
        return new Promise<void>((endBlock) => {
          const end = () => {
            endBlock();
            return held;
          };
          resolve({ headers: decision.headers, holdsSlot: Boolean(decision.reply?.slot_expires_at), end });
        });
      });
      held.catch(reject);
    });
  }
}

function callerIn(view: RequestView, proxies: Proxies): string {
  return proxies.caller(view.peer(), view.header("x-forwarded-for"));
}

function toCost(cost: unknown = 1): number {
  if (typeof cost === "number" && cost >= 0) return Math.min(Math.ceil(cost), Number.MAX_SAFE_INTEGER);
  throw new TypeError(`a cost must be a number of 0 or more, not ${typeof cost === "number" ? cost : typeof cost}`);
}

function denial({ decision, body }: RateLimited): Refusal {
  if (decision.retryAfterMs === undefined) return refusal(body, decision.headers);
  return refusal(body, { ...decision.headers, "retry-after": String(retryAfterSeconds(decision)) });
}

function refusal({ status, error, msg }: Failure, headers: HeaderValues = {}): Refusal {
  return { status, headers, body: { error, message: msg } };
}
