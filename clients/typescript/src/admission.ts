// What both middlewares do with a request.

import type { Decision } from "./decision.js";
import { PlatformLimited, RateLimited } from "./errors.js";
import type { Snug } from "./snug.js";
import { toSubject } from "./subject.js";

type FromRequest<Incoming, Value> = (request: Incoming) => Value | Promise<Value>;

const UNAVAILABLE = { status: 503, body: { error: "unavailable", message: "the rate limiter is unavailable" } };
export const INTERNAL = { status: 500, body: { error: "internal", message: "internal error" } };

export interface RateLimitOptions<Incoming> {
  snug: Snug;
  plan: string;
  /** Who is limited, as any text. A request for which it returns nothing has no limit. */
  subject: FromRequest<Incoming, string | null | undefined>;
  /** By default 1. */
  cost?: number | FromRequest<Incoming, number>;
}

export interface Admission {
  /** For the reply, whoever makes it. */
  headers: Record<string, string>;
  /** The reply to give in place of the application's. */
  refusal?: { status: number; body: { error: string; message: string } };
  holdsSlot?: boolean;
}

/** Checks a request, and holds its slots until `ended` resolves, which it may have done already. */
export async function admit<Incoming>(
  { snug, plan, subject, cost }: RateLimitOptions<Incoming>,
  request: Incoming,
  ended: Promise<unknown>,
): Promise<Admission> {
  const text = await subject(request);
  if (text === undefined || text === null) return { headers: {} };
  const who = await toSubject(text);
  const options = { cost: typeof cost === "function" ? await cost(request) : cost };
  try {
    const decision = await new Promise<Decision>((resolve, reject) => {
      const held = snug.slot(plan, who, options, (slot) => {
        resolve(slot.decision);
        return ended;
      });
      held.catch(reject);
    });
    return { headers: decision.headers, holdsSlot: Boolean(decision.reply?.slot_expires_at) };
  } catch (error) {
    if (error instanceof RateLimited) return denied(error);
    // Snug's 401 or 404 is not the caller's, and some frameworks would pass it on, or swallow it.
    const refusal = error instanceof PlatformLimited ? UNAVAILABLE : INTERNAL;
    snug.log(`answering ${refusal.status}, since plan "${plan}" could not be checked`, error);
    return { headers: {}, refusal };
  }
}

function denied({ decision, status, code, message }: RateLimited): Admission {
  const headers = { ...decision.headers, "retry-after": String(decision.resetAfterSeconds) };
  return { headers, refusal: { status, body: { error: code, message } } };
}
