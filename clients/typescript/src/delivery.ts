// How events are cut into batches, and what became of each. It does no I/O.

import type { Amount } from "./amount.js";
import { isPassing, SnugError, SUSPENDED } from "./errors.js";
import type { components } from "./openapi.js";

/** The most events that one call takes. */
export const BATCH_SIZE = 1000;
/** The statuses with which one event can fail its whole batch. */
const ONE_EVENTS_FAULT = [400, 403, 413];
/** For each batch: enough to find a bad event or two. Where all are bad, more would only spend the platform's limit. */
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

/** Gives batches to send, and must be told how each went before it gives the next. */
export class Delivery {
  readonly lost: Undelivered[] = [];
  readonly #parts: UsageEvent[][] = [];
  #halvings = 0;

  constructor(private readonly events: UsageEvent[]) {}

  *[Symbol.iterator](): Generator<UsageEvent[]> {
    for (let start = 0; start < this.events.length; start += BATCH_SIZE) {
      this.#halvings = 0;
      yield this.events.slice(start, start + BATCH_SIZE);
      for (let part = this.#parts.pop(); part; part = this.#parts.pop()) yield part;
    }
  }

  answered(batch: UsageEvent[], { results }: Schemas["meter.IngestResponse"]): void {
    this.lost.push(...batch.flatMap((event, index) => rejection(event, results[index])));
  }

  failed(batch: UsageEvent[], error: unknown): void {
    // Any other error comes from writing the events as JSON.
    const mayBeOneEvent = !(error instanceof SnugError) || ONE_EVENTS_FAULT.includes(error.status);
    if (mayBeOneEvent && batch.length > 1 && this.#halvings++ < MAX_HALVINGS) {
      const middle = Math.ceil(batch.length / 2);
      this.#parts.push(batch.slice(middle), batch.slice(0, middle));
    } else {
      this.lost.push(...undelivered(batch, error));
    }
  }

  abandoned(batch: UsageEvent[]): void {
    this.lost.push(...batch.map(tooLate));
  }
}

export function tooLate(event: UsageEvent): Undelivered {
  return { event, reason: "closed", message: "the client is closed" };
}

export function undelivered(events: UsageEvent[], error: unknown): Undelivered[] {
  const reason = isPassing(error) ? "unavailable" : "rejected";
  const message = error instanceof Error ? error.message : String(error);
  return events.map((event) => ({ event, reason, message }));
}

function rejection(event: UsageEvent, result?: Schemas["meter.EventResult"]): Undelivered[] {
  if (result?.status === "accepted" || result?.status === "duplicate") return [];
  const overQuota = result?.reason === "suspended" ? SUSPENDED.msg : "it would pass a hard limit";
  const message = result?.status === "rejected_quota" ? overQuota : result?.msg;
  return [{ event, reason: "rejected", message: message ?? "Snug gave no result for it" }];
}
