// The meter's calls, retried under keys that make a repeat harmless.

import { runtime } from "#runtime";
import { Delivery, type Undelivered, type UsageEvent } from "./delivery.js";
import { isPassing, type Log, Unavailable } from "./errors.js";
import type { Call, Http } from "./http.js";
import type { components } from "./openapi.js";
import { Backoff, Countdown, deadline, type TimeLimit } from "./time.js";

const EVENTS = "/api/v1/meter/events";
/** Short enough to leave time for another try, after a reply that never comes. */
const TRY_MS = 4000;
/** A try with less time would only hide the last real fault behind its own timeout. */
const SHORTEST_TRY_MS = 10;
const SYNC_PAUSE_MS = 250;

type Schemas = components["schemas"];

export type OnUndelivered = (undelivered: Undelivered) => void | Promise<void>;

export class Meter {
  constructor(
    private readonly http: Http,
    readonly log: Log,
    private readonly settings: { retryMs: number; onUndelivered: OnUndelivered },
  ) {}

  reserve(metric: string, body: Schemas["meter.ReserveRequest"]): Promise<Schemas["meter.ReserveResponse"]> {
    const call = { path: { metric }, body, idempotencyKey: runtime.crypto.randomUUID() };
    return this.send("POST", "/api/v1/meter/metrics/{metric}/reserve", call);
  }

  commit(metric: string, body: Schemas["meter.CommitRequest"]): Promise<Schemas["meter.CommitResponse"]> {
    const call = { path: { metric }, body, idempotencyKey: runtime.crypto.randomUUID() };
    return this.send("POST", "/api/v1/meter/metrics/{metric}/commit", call);
  }

  admit(body: Schemas["admission.AdmitRequest"]): Promise<Schemas["admission.AdmitResponse"]> {
    return this.send("POST", "/api/v1/admit", { body, idempotencyKey: runtime.crypto.randomUUID() });
  }

  settle(body: Schemas["admission.SettleRequest"]): Promise<Schemas["admission.SettleResponse"]> {
    return this.send("POST", "/api/v1/settle", { body });
  }

  /** Whether a metric's usage is the sum of its events' units. It says no if it cannot find out. */
  async isSum(name: string): Promise<boolean> {
    const call = { path: { name }, timeoutMs: TRY_MS, repeatable: true };
    const reply = await this.http
      .send<Schemas["meter.Metric"]>("GET", "/api/v1/meter/metrics/{name}", call)
      .catch(() => {});
    return reply?.data.aggregation === "sum";
  }

  /** Returns the events that were not stored, and never throws. The signal aborts when the client is closed. */
  async ingest(events: UsageEvent[], signal?: AbortSignal): Promise<Undelivered[]> {
    const delivery = new Delivery(events);
    for (const batch of delivery) {
      try {
        delivery.answered(batch, await this.send("POST", EVENTS, { body: { events: batch }, signal }));
      } catch (error) {
        if (signal?.aborted) delivery.abandoned(batch);
        else delivery.failed(batch, error);
      }
    }
    return delivery.lost;
  }

  /** Gets a token now, since `ingestSync` cannot wait for one. */
  prepare(): void {
    if (!this.http.token.current) this.http.token.get().catch(() => {});
  }

  /** As `ingest`, but it blocks the thread. */
  ingestSync(events: UsageEvent[], timeoutMs: number): Undelivered[] {
    const limit = deadline(timeoutMs);
    const delivery = new Delivery(events);
    for (const batch of delivery) {
      try {
        if (limit.leftMs < SHORTEST_TRY_MS) delivery.abandoned(batch);
        else delivery.answered(batch, this.#postSync(batch, limit));
      } catch (error) {
        delivery.failed(batch, error);
      }
    }
    return delivery.lost;
  }

  /** Hands events to the application, whose callback must not be able to stop the sender. */
  report(lost: Undelivered[]): void {
    const hand = async (undelivered: Undelivered) => this.settings.onUndelivered(undelivered);
    for (const undelivered of lost) {
      hand(undelivered).catch((error: unknown) => this.log("onUndelivered failed", error));
    }
  }

  /** Retries, so a repeat of the call must be harmless. */
  async send<Data>(method: string, route: string, call: Omit<Call, "timeoutMs">): Promise<Data> {
    const limit = new Countdown(this.settings.retryMs);
    const backoff = new Backoff(limit);
    try {
      for (;;) {
        try {
          const timeoutMs = Math.min(TRY_MS, limit.leftMs);
          return (await this.http.send<Data>(method, route, { ...call, timeoutMs })).data;
        } catch (error) {
          if (!isPassing(error)) throw error;
          await backoff.pause(call.signal);
          if (limit.leftMs < SHORTEST_TRY_MS) throw error;
        }
      }
    } finally {
      limit.cancel();
    }
  }

  #postSync(events: UsageEvent[], limit: TimeLimit): Schemas["meter.IngestResponse"] {
    for (;;) {
      try {
        const call = { body: { events }, timeoutMs: limit.leftMs };
        return this.http.sendSync("POST", EVENTS, call) as Schemas["meter.IngestResponse"];
      } catch (error) {
        if (!(error instanceof Unavailable) || limit.leftMs < 2 * SYNC_PAUSE_MS) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, SYNC_PAUSE_MS);
      }
    }
  }
}
