// What a check asks, and the call that carries one or several.

import { runtime } from "#runtime";
import { refuseFloat } from "./amount.js";
import { type CheckReply, type Decision, decided } from "./decision.js";
import { SnugError, Unavailable } from "./errors.js";
import type { Call, Http } from "./http.js";
import { type Id, toText } from "./id.js";
import type { components } from "./openapi.js";
import type { WaitOptions } from "./wait.js";

/** Well above what Snug takes for any field, and well below what would make a batch too large. */
const LONGEST_TEXT = 1024;
const LONE_SURROGATE = /\p{Surrogate}/u;

export interface CheckOptions extends WaitOptions {
  /** Replaces the action's cost, or else 1. */
  cost?: number;
  /** Each action has the plan's limits to itself. */
  action?: string;
  /** For work that is already done: passes and spends its whole cost, into debt if need be. */
  force?: boolean;
  /** A later check of this plan with the same key gets this decision again, and spends nothing. */
  idempotencyKey?: string;
}

/** What a check is made for. Its consume token is good only with these. */
export interface Target {
  plan: string;
  subject: string;
  action?: string;
}

export type Check = Target & Omit<CheckOptions, keyof WaitOptions> & { maxWaitMs?: number };

/** A decision, or why there is none. */
export type Answer = Decision | Error;

type Schemas = components["schemas"];

/** Refuses what would fail a whole batch. Snug judges the rest, check by check. */
export function toCheck(plan: string, id: Id, { cost, action, force, idempotencyKey }: CheckOptions): Check {
  const subject = toText("subject", id);
  refuseFloat("cost", cost);
  refuseText("plan", plan, "invalid_plan_id");
  refuseText("subject", subject, "invalid_subject");
  refuseText("action", action ?? "", "invalid_value");
  refuseText("idempotencyKey", idempotencyKey ?? "", "invalid_value");
  if (typeof (cost ?? 1) !== "number") throw new TypeError("cost must be a number");
  if (typeof (force ?? false) !== "boolean") throw new TypeError("force must be true or false");
  return { plan, subject, action: action || undefined, cost: cost ?? undefined, force, idempotencyKey };
}

function refuseText(name: string, text: unknown, code: string): void {
  if (typeof text !== "string") throw new TypeError(`${name} must be text`);
  if (text.length <= LONGEST_TEXT && !LONE_SURROGATE.test(text)) return;
  throw new SnugError({ status: 400, error: code, msg: `${name} is too long, or is not valid Unicode` });
}

export interface CheckCall {
  timeoutMs: number;
  /** Takes a decision that came after its check had been degraded. */
  onLate: (check: Check, reply: CheckReply) => Promise<void>;
}

/** Gives an answer for each check, in order, and throws if the whole call fails. */
export async function ask(http: Http, checks: Check[], { timeoutMs, onLate }: CheckCall): Promise<Answer[]> {
  // A key makes a repeat harmless. It also costs Snug time and memory, so a busy client's checks have none.
  const needsKeys = http.mayBeStale;
  const keys = checks.map((check) => check.idempotencyKey || (needsKeys ? runtime.crypto.randomUUID() : undefined));
  const call = { timeoutMs, repeatable: keys.every(Boolean) };

  const [first] = checks;
  if (first && checks.length === 1) {
    const { plan, subject, cost, action, force, maxWaitMs } = first;
    const { data, headers } = await http.send<CheckReply>("POST", "/api/v1/throttle/plans/{plan}/check", {
      ...call,
      path: { plan },
      // A denial is then a 200, so that any 429 is the platform's own.
      query: { enforce: "soft" },
      body: { subject, cost, action, force, max_wait_ms: maxWaitMs },
      idempotencyKey: keys[0],
      onLate: (data) => onLate(first, data as CheckReply),
    });
    return [decided(data, headers)];
  }

  const entries = checks.map(({ plan, subject, cost, action, force, maxWaitMs }, index) => {
    const asked = { subject, cost, action, force, max_wait_ms: maxWaitMs };
    return { plan_id: plan, ...asked, idempotency_key: keys[index], with_headers: true };
  });
  const resultsOf = (data: unknown) => (data as Schemas["throttle.BatchCheckResponse"]).results;
  const batch: Call = {
    ...call,
    body: { checks: entries },
    onLate: (data) => Promise.all(checks.map((check, index) => onLate(check, resultsOf(data)[index] as CheckReply))),
  };
  return resultsOf((await http.send("POST", "/api/v1/throttle/check", batch)).data).map(answerOf);
}

/** The same as a lone check gets. */
function answerOf({ error, msg = "", headers = {}, ...reply }: Schemas["throttle.CheckResult"]): Answer {
  if (!error) return decided(reply, headers);
  if (error === "unavailable") return new Unavailable({ status: 503, error, msg });
  if (error === "internal") return new Unavailable({ status: 500, error, msg });
  return new SnugError({ status: error === "plan_not_found" ? 404 : 400, error, msg });
}

/** A cost that is given back or was used, which may be 0. */
export function toCost(cost: number): number {
  if (!Number.isSafeInteger(cost) || cost < 0) throw new TypeError(`a cost is an integer of 0 or more, not ${cost}`);
  return cost;
}
