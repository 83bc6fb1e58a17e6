import type { Amount } from "./amount.js";
import { type Decision, retryAfterSeconds } from "./decision.js";
import type { components } from "./openapi.js";

export type Failure = components["schemas"]["FailureBody"];

/** Takes the faults that the client does not throw. */
export type Log = (message: string, cause: unknown) => void;

/** Snug refused a call, or did not answer it. */
export class SnugError extends Error {
  override name = "SnugError";
  /** The HTTP status, or 0 if no reply came. */
  readonly status: number;
  /** Such as `plan_not_found`. */
  readonly code: string;
  /** A finer cause, such as `suspended`, where one code has several. */
  readonly reason?: string;
  /** The whole reply. */
  readonly body: Failure;

  constructor(body: Failure, options?: ErrorOptions) {
    super(body.msg, options);
    this.status = body.status;
    this.code = body.error;
    this.reason = body.reason ?? undefined;
    this.body = body;
  }
}

/** A timeout, a connection fault or a 5xx. The call may have taken effect. */
export class Unavailable extends SnugError {
  override name = "Unavailable";
}

/** The `token` function threw, took too long, or gave something that is no token. */
export class TokenUnavailable extends SnugError {
  override name = "TokenUnavailable";

  constructor(cause: unknown) {
    super({ status: 0, error: "token_unavailable", msg: `the token function failed: ${String(cause)}` }, { cause });
  }
}

/** Snug's limit on the calls made to it, which has nothing to do with your plans. */
export class PlatformLimited extends SnugError {
  override name = "PlatformLimited";

  constructor(body: Failure) {
    super(body);
    this.message =
      "this token has used up its budget of calls to Snug; use a key that has a bypass, such as one from " +
      "`snug key create --name NAME --access use`, or give its principal a higher tier";
  }
}

export class QuotaExceeded extends SnugError {
  override name = "QuotaExceeded";
  /** Under budgets or teams, whose limit it was. */
  readonly blockedBy?: components["schemas"]["meter.BlockedBy"];
  /** What the quota would still take. */
  readonly remaining?: Amount;
  /** When the quota starts again, unless it is prepaid. */
  readonly windowEnd?: Date;

  constructor(body: Failure) {
    super(body);
    this.blockedBy = body.blocked_by ?? undefined;
    this.remaining = body.remaining ?? undefined;
    this.windowEnd = body.window_end ? new Date(body.window_end) : undefined;
  }
}

export const OUTAGE = { status: 503, error: "unavailable", msg: "the rate limiter is unavailable" };
export const TOO_COSTLY = {
  status: 429,
  error: "cost_exceeds_limit",
  msg: "the cost is more than the limit ever allows",
};
export const SUSPENDED = { status: 429, error: "rate_limited", reason: "suspended", msg: "this customer is suspended" };

/** A check was denied. */
export class RateLimited extends SnugError {
  override name = "RateLimited";

  constructor(readonly decision: Decision) {
    super(failureOf(decision));
  }
}

function failureOf(decision: Decision): Failure {
  if (decision.degraded || decision.overloaded) return OUTAGE;
  if (decision.reply?.exceeds_capacity) return TOO_COSTLY;
  if (decision.reason === "suspended") return SUSPENDED;
  return { status: 429, error: "rate_limited", msg: `try again in ${retryAfterSeconds(decision)} s` };
}

type Refusal = components["schemas"]["admission.AdmitResponse"];

const REFUSALS = {
  bad_key: { status: 401, msg: "the key is missing, wrong, revoked or expired" },
  suspended: { status: 403, msg: SUSPENDED.msg },
  feature: { status: 403, msg: "this customer's package lacks the feature" },
  rate: { status: 429, msg: "this request is over the rate limit" },
  budget: { status: 402, msg: "this request is over the budget" },
};

/** `admit` refused a request, and nothing was spent. Its `code` and its `reason` say why. */
export class NotAdmitted extends SnugError {
  override name = "NotAdmitted";
  declare readonly reason: keyof typeof REFUSALS;
  readonly userId?: string;
  /** For your own reply. */
  readonly headers: Readonly<Record<string, string>>;
  readonly retryAfterSeconds?: number;
  /** For `budget`, whose limit it was. */
  readonly blockedBy?: components["schemas"]["meter.BlockedBy"];

  constructor(answer: Refusal) {
    const reason = answer.reason as keyof typeof REFUSALS;
    super({ ...REFUSALS[reason], error: reason, reason });
    this.userId = answer.user_id ?? undefined;
    this.headers = answer.headers;
    this.retryAfterSeconds = answer.retry_after_seconds ?? undefined;
    this.blockedBy = answer.blocked_by ?? undefined;
  }

  toResponse(): Response {
    return Response.json({ error: this.reason, message: this.message }, { status: this.status, headers: this.headers });
  }
}

/** Whether a fault lies with no one call, and may pass. */
export function isPassing(error: unknown): boolean {
  return error instanceof Unavailable || error instanceof TokenUnavailable;
}
