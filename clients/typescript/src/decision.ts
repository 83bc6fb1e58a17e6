import type { components } from "./openapi.js";

export type CheckReply = components["schemas"]["throttle.CheckResponse"];

export interface Decision {
  readonly allowed: boolean;
  /** 0 if degraded. */
  readonly remaining: number;
  /** If allowed, the time until the limit is clear. If denied, the time until the check would pass. */
  readonly resetAfterSeconds: number;
  /** The plan's rate-limit headers, for your own reply. */
  readonly headers: Readonly<Record<string, string>>;
  /** Snug did not answer, so `allowed` says only whether this client fails open. */
  readonly degraded: boolean;
  /** Good for a refund, and for the check's slots. */
  readonly consumeToken?: string;
  /** All that Snug said, unless degraded. */
  readonly reply?: CheckReply;
}

export function decided(reply: CheckReply, headers: Headers): Decision {
  const planHeaders = [...headers].filter(([name]) => /^(x-)?ratelimit(-|$)/.test(name));
  return {
    allowed: reply.allowed,
    remaining: reply.remaining,
    resetAfterSeconds: reply.reset_after_seconds,
    headers: Object.fromEntries(planHeaders),
    degraded: false,
    consumeToken: reply.consume_token,
    reply,
  };
}

export function degraded(allowed: boolean): Decision {
  return { allowed, remaining: 0, resetAfterSeconds: allowed ? 0 : 1, headers: {}, degraded: true };
}
