import type { AmountInput } from "./amount.js";
import { type Api, createApi } from "./api.js";
import type { CheckOptions } from "./check.js";
import {
  type ChangedCustomer,
  type ChangeOptions,
  type Customer,
  Customers,
  type SubscribeOptions,
} from "./customers.js";
import type { Decision } from "./decision.js";
import type { Log } from "./errors.js";
import { keepAlive } from "./host.js";
import { Http } from "./http.js";
import type { Id } from "./id.js";
import { Meter, type OnUndelivered } from "./meter.js";
import { Recorder, type RecordOptions } from "./recorder.js";
import { type Hold, Reservation, type ReserveOptions } from "./reservation.js";
import { inScope } from "./scope.js";
import { setting } from "./setting.js";
import type { Usage } from "./tally.js";
import { type Block, type Slot, type SlotOptions, Throttle } from "./throttle.js";
import { type AdmitOptions, Admitted, type Ticket } from "./ticket.js";
import { Token, type TokenSource } from "./token.js";

/** It outlasts one batch's retries. */
const FLUSH_TIMEOUT_MS = 15_000;

export interface SnugOptions {
  /** By default `SNUG_API_URL`, or else `http://localhost:4000`. */
  url?: string;
  /** By default `SNUG_API_TOKEN`. A function is asked for one at first, and again whenever Snug refuses it. */
  token?: TokenSource;
  /** How long Snug may take to answer a check before it is degraded. By default 250. */
  checkTimeoutMs?: number;
  /** Denies a degraded check. */
  failClosed?: boolean;
  /** How long a call to the meter may take, with its retries. By default 10,000. */
  meterTimeoutMs?: number;
  /** How many recorded events may wait. By default 10,000. */
  bufferSize?: number;
  /** Gets each event, recorded or added to a hold, that was not stored. By default it is logged. */
  onUndelivered?: OnUndelivered;
  /** By default `console.warn`. */
  log?: Log;
}

/** A block, after its options if it has any. */
type WithBlock<Options, Held, Result> = [block: Block<Held, Result>] | [options: Options, block: Block<Held, Result>];

export class Snug {
  readonly api: Api;
  readonly log: Log;
  readonly #throttle: Throttle;
  readonly #meter: Meter;
  readonly #recorder: Recorder;
  readonly #customers: Customers;

  constructor(options: SnugOptions = {}) {
    const token = options.token ?? setting("SNUG_API_TOKEN");
    if (!token) throw new TypeError("set SNUG_API_TOKEN or pass `token`; `snug key create` makes one");
    const http = new Http(options.url ?? setting("SNUG_API_URL") ?? "http://localhost:4000", new Token(token));
    const log = guarded(options.log ?? warn);
    const onUndelivered = options.onUndelivered ?? ((undelivered) => log("an event was not stored", undelivered));
    const { checkTimeoutMs = 250, failClosed = false, meterTimeoutMs = 10_000, bufferSize = 10_000 } = options;
    for (const [name, value] of Object.entries({ checkTimeoutMs, meterTimeoutMs, bufferSize })) {
      if (!Number.isFinite(value) || value <= 0) throw new RangeError(`${name} must be above 0, not ${value}`);
    }

    this.api = createApi(http, (route, call) => this.#throttle.noticeCall(route, call));
    this.log = log;
    this.#throttle = new Throttle(http, log, { timeoutMs: checkTimeoutMs, failClosed });
    this.#meter = new Meter(http, log, { retryMs: meterTimeoutMs, onUndelivered });
    this.#recorder = new Recorder(this.#meter, bufferSize);
    this.#customers = new Customers(this.#meter);
  }

  /** Spends from a subject's limits, within `waitMs` if given. A denial or an outage is a decision, and a mistake throws. */
  check(plan: string, subject: Id, options: CheckOptions = {}): Promise<Decision> {
    return this.#throttle.check(plan, subject, options);
  }

  /** Runs the block once a check passes, or throws `RateLimited`. The check's slots are held until the block ends. */
  slot<Result>(plan: string, subject: Id, ...rest: WithBlock<SlotOptions, Slot, Result>): Promise<Result> {
    const [options, block] = rest.length === 1 ? [{}, rest[0]] : rest;
    return keepAlive(this.#throttle.slot(plan, subject, options, block));
  }

  /** Holds the worst case and runs the block, or throws `QuotaExceeded`. What the block adds is always billed. */
  reserve<Result>(
    metric: string,
    worstCase: AmountInput | Usage[],
    ...rest: WithBlock<ReserveOptions, Hold, Result>
  ): Promise<Result> {
    const [options, block] = rest.length === 1 ? [{}, rest[0]] : rest;
    const opened = Reservation.open(this.#meter, this.#recorder, metric, worstCase, options);
    const run = (reservation: Reservation) => {
      const onFault = (cause: unknown) => this.log("could not settle a hold", cause);
      return inScope({ end: () => reservation.settle(), onFault }, (handTo) => block(reservation.hold(handTo)));
    };
    return keepAlive(opened.then(run));
  }

  /** Admits a request and runs the block, or throws `NotAdmitted`. However that and its streams end, it is settled. */
  admit<Result>(options: AdmitOptions, block: Block<Ticket, Result>): Promise<Result> {
    const opened = Admitted.open({ meter: this.#meter, recorder: this.#recorder, throttle: this.#throttle }, options);
    const run = (admitted: Admitted) => {
      const onFault = (cause: unknown) => this.log("could not settle a ticket", cause);
      return inScope({ end: () => admitted.settle(), onFault }, (handTo) => block(admitted.ticket(handTo)));
    };
    return keepAlive(opened.then(run));
  }

  /** Buffers an event, which is sent in the background, or else as the process ends. */
  record(metric: string, units: AmountInput, options: RecordOptions = {}): void {
    this.#recorder.record(metric, units, options);
  }

  /** Puts a customer on a package. */
  subscribe(customer: Id, packageId: string, options: SubscribeOptions = {}): Promise<ChangedCustomer> {
    return this.#customers.subscribe(customer, packageId, options);
  }

  /** Changes a customer to no package, by default at the end of its term. */
  cancelSubscription(customer: Id, options: ChangeOptions = {}): Promise<ChangedCustomer> {
    return this.#customers.cancel(customer, options);
  }

  /** Reads a customer, with its `subscription` and its package's `features`. */
  customer(customer: Id): Promise<Customer> {
    return this.#customers.get(customer);
  }

  /** Sends the events recorded so far. Returns false if time ran out before each was stored or reported; they stay. */
  flush({ timeoutMs = FLUSH_TIMEOUT_MS } = {}): Promise<boolean> {
    return this.#recorder.flush(timeoutMs);
  }

  /** Flushes, and reports what is left as undelivered. So is whatever is recorded later. */
  close({ timeoutMs = FLUSH_TIMEOUT_MS } = {}): Promise<void> {
    return this.#recorder.close(timeoutMs);
  }
}

const warn: Log = (message, cause) => console.warn("snug: %s:", message, cause);

/** A logger that throws must not stop the queue or the sender. */
function guarded(log: Log): Log {
  return (message, cause) => {
    try {
      log(message, cause);
    } catch {
      warn(message, cause);
    }
  };
}
