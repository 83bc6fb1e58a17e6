import type { components } from "./openapi.js";

export type CheckReply = components["schemas"]["throttle.CheckResponse"];

export interface Decision {
  readonly allowed: boolean;
  /** 0 if degraded. */
  readonly remaining: number;
  /** If allowed, the time until the limit is clear. If denied, the time until the check would pass. */
  readonly resetAfterSeconds: number;
  /** If denied, the time until it is worth asking again. There is none if no wait will help. */
  readonly retryAfterMs?: number;
  /** `suspended`, if the subject's customer is. No wait will help then. */
  readonly reason?: string;
  /** The plan's rate-limit headers, for your own reply. */
  readonly headers: Readonly<Record<string, string>>;
  /** Snug did not answer, so `allowed` says only whether this client fails open. */
  readonly degraded: boolean;
  /** It was denied without asking Snug, since this client's queue of checks was full. */
  readonly overloaded: boolean;
  /** How long the caller was held, in line or between tries. */
  readonly waitedMs: number;
  /** Good for a refund, and for the check's slots. */
  readonly consumeToken?: string;
  /** All that Snug said, unless degraded or overloaded. */
  readonly reply?: CheckReply;
}

export const LIMIT_HEADER = /^(x-)?ratelimit(-|$)/;

/** Takes the plan's headers from among others. */
export function decided(reply: CheckReply, headers: Record<string, unknown>): Decision {
  const planHeaders: Record<string, string> = {};
  for (const name in headers) if (LIMIT_HEADER.test(name)) planHeaders[name] = String(headers[name]);
  return {
    allowed: reply.allowed,
    remaining: reply.remaining,
    resetAfterSeconds: reply.reset_after_seconds,
    retryAfterMs: reply.retry_after_ms,
    reason: reply.reason,
    headers: planHeaders,
    degraded: false,
    overloaded: false,
    waitedMs: 0,
    consumeToken: reply.consume_token,
    reply,
  };
}

const UNASKED = { remaining: 0, headers: Object.freeze({}), degraded: false, overloaded: false, waitedMs: 0 };
const TRY_AGAIN = { allowed: false, resetAfterSeconds: 1, retryAfterMs: 1000 };

export function degraded(allowed: boolean): Decision {
  return { ...UNASKED, ...(allowed ? { allowed, resetAfterSeconds: 0 } : TRY_AGAIN), degraded: true };
}

export function overloaded(): Decision {
  return { ...UNASKED, ...TRY_AGAIN, overloaded: true };
}

export function retryAfterSeconds({ retryAfterMs = 0 }: Decision): number {
  return Math.ceil(retryAfterMs / 1000);
}

/** A denial as it stands some time later. While it stands, it is worth asking again in a second at most. */
export function aged(reply: CheckReply, headers: Decision["headers"], elapsedMs: number): Decision {
  const less = (seconds: number | string = 0) => Math.max(0, Number(seconds) - Math.floor(elapsedMs / 1000));
  const { retry_after_ms: waitMs, reset_after_seconds: reset, limits } = reply;
  const counted = { ...headers };
  const { "ratelimit-reset": standard, ratelimit: structured } = headers;
  if (standard) counted["ratelimit-reset"] = String(less(standard));
  if (structured) counted.ratelimit = structured.replace(/(?<=;t=)\d+(?=,|$)/g, (seconds) => String(less(seconds)));
  const later = {
    ...reply,
    reset_after_seconds: less(reset),
    retry_after_ms:
      waitMs && Math.ceil(waitMs > elapsedMs ? waitMs - elapsedMs : Math.min(1000, reset * 1000 - elapsedMs)),
    limits: limits?.map((limit) => ({ ...limit, reset_after_seconds: less(limit.reset_after_seconds) })),
  };
  return decided(later, counted);
}
