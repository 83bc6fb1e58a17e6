// The meter's calls, retried under keys that make a repeat harmless.

import { webcrypto } from "#crypto";
import type { Amount } from "./amount.js";
import { type Log, SnugError, Unavailable } from "./errors.js";
import type { Call, Http } from "./http.js";
import type { components } from "./openapi.js";
import { Backoff } from "./time.js";

/** The most events that one call takes. */
export const BATCH_SIZE = 1000;
/** Short enough to leave time for another try, after a reply that never comes. */
const TRY_MS = 4000;
/** A try with less time would only hide the last real fault behind its own timeout. */
const SHORTEST_TRY_MS = 10;
/** The statuses with which one event can fail its whole batch. */
const ONE_EVENTS_FAULT = [400, 403, 413];
/** Enough to find a bad event or two. Where all are bad, more would only spend the platform's limit. */
const MAX_HALVINGS = 20;

type Schemas = components["schemas"];
export type Dimensions = Record<string, string>;

/** An event as `POST /api/v1/meter/events` takes it, so that one that was not delivered can be sent again. */
export type UsageEvent = Schemas["meter.Event"] & { metric: string; units: Amount; idempotency_key: string };

export interface Undelivered {
  event: UsageEvent;
  /** After `unavailable` or `closed` it may have been stored all the same. Under its key, it counts once. */
  reason: "buffer_full" | "rejected" | "unavailable" | "closed";
  message: string;
}

export type OnUndelivered = (undelivered: Undelivered) => void | Promise<void>;

export class Meter {
  constructor(
    private readonly http: Http,
    readonly log: Log,
    private readonly settings: { retryMs: number; onUndelivered: OnUndelivered },
  ) {}

  reserve(metric: string, body: Schemas["meter.ReserveRequest"]): Promise<Schemas["meter.ReserveResponse"]> {
    const call = { path: { metric }, body, idempotencyKey: webcrypto.randomUUID() };
    return this.#post("/api/v1/meter/metrics/{metric}/reserve", call);
  }

  commit(metric: string, body: Schemas["meter.CommitRequest"]): Promise<Schemas["meter.CommitResponse"]> {
    const call = { path: { metric }, body, idempotencyKey: webcrypto.randomUUID() };
    return this.#post("/api/v1/meter/metrics/{metric}/commit", call);
  }

  /** Returns the events that were not stored, and never throws. The signal aborts when the client is closed. */
  async ingest(events: UsageEvent[], signal?: AbortSignal): Promise<Undelivered[]> {
    const lost: Undelivered[] = [];
    for (let start = 0; start < events.length; start += BATCH_SIZE) {
      lost.push(...(await this.#deliver(events.slice(start, start + BATCH_SIZE), signal)));
    }
    return lost;
  }

  /** Hands events to the application, whose callback must not be able to stop the sender. */
  report(lost: Undelivered[]): void {
    const hand = async (undelivered: Undelivered) => this.settings.onUndelivered(undelivered);
    for (const undelivered of lost) {
      hand(undelivered).catch((error: unknown) => this.log("onUndelivered failed", error));
    }
  }

  async #deliver(batch: UsageEvent[], signal?: AbortSignal): Promise<Undelivered[]> {
    const lost: Undelivered[] = [];
    const parts = [batch];
    let halvings = 0;
    for (let events = parts.pop(); events; events = parts.pop()) {
      try {
        const call = { body: { events }, signal };
        const { results } = await this.#post<Schemas["meter.IngestResponse"]>("/api/v1/meter/events", call);
        lost.push(...events.flatMap((event, index) => rejection(event, results[index])));
      } catch (error) {
        const mayBeOneEvent = error instanceof SnugError && ONE_EVENTS_FAULT.includes(error.status);
        if (mayBeOneEvent && events.length > 1 && halvings++ < MAX_HALVINGS) {
          const middle = Math.ceil(events.length / 2);
          parts.push(events.slice(middle), events.slice(0, middle));
        } else {
          lost.push(...(signal?.aborted ? events.map(tooLate) : failed(events, error)));
        }
      }
    }
    return lost;
  }

  async #post<Data>(route: string, call: Omit<Call, "timeoutMs">): Promise<Data> {
    const backoff = new Backoff(this.settings.retryMs);
    for (;;) {
      try {
        const reply = await this.http.send<Data>("POST", route, {
          ...call,
          timeoutMs: Math.min(TRY_MS, backoff.leftMs),
        });
        return reply.data;
      } catch (error) {
        if (!(error instanceof Unavailable)) throw error;
        await backoff.pause(call.signal);
        if (backoff.leftMs < SHORTEST_TRY_MS) throw error;
      }
    }
  }
}

export function tooLate(event: UsageEvent): Undelivered {
  return { event, reason: "closed", message: "the client is closed" };
}

export function failed(events: UsageEvent[], error: unknown): Undelivered[] {
  const reason = error instanceof Unavailable ? "unavailable" : "rejected";
  const message = error instanceof Error ? error.message : String(error);
  return events.map((event) => ({ event, reason, message }));
}

function rejection(event: UsageEvent, result?: Schemas["meter.EventResult"]): Undelivered[] {
  if (result?.status === "accepted" || result?.status === "duplicate") return [];
  const message = result?.status === "rejected_quota" ? "it would pass a hard limit" : result?.msg;
  return [{ event, reason: "rejected", message: message ?? "Snug gave no result for it" }];
}
