// One call to the gateway, and the one place where replies become errors.

import { runtime } from "#runtime";
import { type CheckReply, decided } from "./decision.js";
import { type Failure, PlatformLimited, QuotaExceeded, RateLimited, SnugError, Unavailable } from "./errors.js";
import { keepAlive } from "./host.js";
import { parse, stringify } from "./json.js";
import { type RawReply, type RawRequest, StaleConnection, type Transport } from "./runtime/types.js";
import { after, Countdown } from "./time.js";
import type { Token } from "./token.js";

/** How long a late call may go on. */
const GRACE_MS = 5000;
/** No server or proxy gives up an idle connection sooner. */
const SHORTEST_IDLE_LIMIT_MS = 1000;

export interface Call {
  /** The values of the route's `{names}`. */
  path?: Record<string, string>;
  query?: Record<string, string | number | boolean | null | undefined>;
  body?: unknown;
  headers?: Record<string, string>;
  idempotencyKey?: string;
  /** From when the call is sent until its reply has ended. */
  timeoutMs: number;
  signal?: AbortSignal;
  /** A repeat is harmless, so it is sent once more if its connection was stale. */
  repeatable?: boolean;
  /** Lets a call that has timed out go on, which keeps its connection for the next, and takes its data. */
  onLate?: (data: unknown) => Promise<unknown>;
}

export interface Reply<Data> {
  /** Without the envelope. */
  data: Data;
  headers: RawReply["headers"];
}

export class Http {
  readonly #url: string;
  readonly #transport: Transport;
  /** When the call that was last answered was sent. Unset while no connection is known to have worked. */
  #workedAt?: number;

  /** A bad address would look like an outage, on which every check would fail open. */
  constructor(
    url: string,
    readonly token: Token,
  ) {
    if (!/^https?:\/\/[^/@?#]+(\/[^?#]*)?$/i.test(url)) {
      throw new TypeError("Snug's URL must be like http://localhost:4000, with no user or query");
    }
    this.#url = new URL(url).href.replace(/\/+$/, "");
    this.#transport = runtime.connect(this.#url);
  }

  /** Whether the connections have been idle for long enough to have been closed without our knowing. */
  get mayBeStale(): boolean {
    // Unlike `performance.now`, this clock is sure to count the time for which the process was frozen.
    return this.#workedAt !== undefined && Date.now() - this.#workedAt >= SHORTEST_IDLE_LIMIT_MS;
  }

  async send<Data>(method: string, route: string, call: Call): Promise<Reply<Data>> {
    const request = requestOf(method, route, call);
    const token = this.token.current ?? (await this.token.get());
    let reply = await this.#tryOrRepeat(signed(request, token), call);
    if (reply.status === 401 && this.token.drop(token)) {
      reply = await this.#tryOrRepeat(signed(request, await this.token.get()), call);
    }
    return { data: dataOf(reply) as Data, headers: reply.headers };
  }

  /** Blocks the thread, for when the process is about to end. Gives the reply's data. */
  sendSync(method: string, route: string, call: Call): unknown {
    const request = requestOf(method, route, call);
    const attempt = (token: string) => this.#transport.sendSync?.(signed(request, token), call.timeoutMs);
    const token = this.token.getSync();
    let reply = attempt(token);
    if (reply?.status === 401 && this.token.drop(token)) reply = attempt(this.token.getSync());
    if (!reply) throw this.#unavailable("could not be reached");
    return dataOf(reply);
  }

  async #tryOrRepeat(request: RawRequest, call: Call): Promise<RawReply> {
    try {
      return await this.#try(request, call);
    } catch (error) {
      const wasStale = error instanceof Unavailable && error.cause instanceof StaleConnection;
      if (wasStale && call.repeatable) return this.#try(request, call);
      throw error;
    }
  }

  async #try(request: RawRequest, { timeoutMs, signal, onLate }: Call): Promise<RawReply> {
    signal?.throwIfAborted();
    const sentAt = Date.now();
    const { reply, abort } = this.#transport.send(request);
    let stopWaiting!: () => void;
    const outcome = new Promise<RawReply | undefined>((resolve, reject) => {
      stopWaiting = () => resolve(undefined);
      reply.then(resolve, (cause: unknown) => {
        this.#workedAt = undefined;
        reject(this.#unavailable("could not be reached", cause));
      });
    });
    const countdown = new Countdown(timeoutMs, stopWaiting);
    signal?.addEventListener("abort", stopWaiting);
    try {
      const inTime = await outcome;
      if (inTime) {
        this.#workedAt = sentAt;
        return inTime;
      }
    } finally {
      countdown.cancel();
      signal?.removeEventListener("abort", stopWaiting);
    }

    if (onLate) {
      const late = reply.finally(after(GRACE_MS, undefined, abort)).then(dataOf);
      // The timeout has been reported, and a later fault adds nothing to it.
      void keepAlive(late.then(onLate).catch(() => {}));
    } else {
      abort();
    }
    signal?.throwIfAborted();
    throw this.#unavailable(`did not answer in ${Math.round(timeoutMs)} ms`);
  }

  #unavailable(what: string, cause?: unknown): Unavailable {
    return new Unavailable({ status: 0, error: "unavailable", msg: `Snug at ${this.#url} ${what}` }, { cause });
  }
}

function requestOf(method: string, route: string, call: Call): RawRequest {
  const body = call.body === undefined ? undefined : stringify(call.body);
  const headers: Record<string, string> = {};
  for (const [name, value] of Object.entries(call.headers ?? {})) headers[name.toLowerCase()] = value;
  if (body) headers["content-type"] = "application/json";
  if (call.idempotencyKey) headers["idempotency-key"] = utf8Header(call.idempotencyKey);
  return { method, target: target(route, call), headers, body };
}

function signed(request: RawRequest, token: string): RawRequest {
  return { ...request, headers: { ...request.headers, authorization: `Bearer ${token}` } };
}

function target(route: string, { path = {}, query = {} }: Call): string {
  const filled = route.replace(/\{(\w+)\}/g, (_, name: string) => segment(name, path[name]));
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${filled}?${search.toString()}` : filled;
}

function segment(name: string, value: string | undefined): string {
  if (!value) throw new TypeError(`the route's {${name}} is missing or empty`);
  // A URL's parser resolves these even if they are escaped, so Snug takes a mark before them.
  return value === "." || value === ".." ? `%1F${value}` : encodeURIComponent(value);
}

/** Each character of a header is sent as one byte. */
function utf8Header(text: string): string {
  return String.fromCharCode(...new TextEncoder().encode(text));
}

function dataOf({ status, headers, text }: RawReply): unknown {
  const ok = status >= 200 && status < 300;
  if (ok && String(headers["content-type"]).startsWith("text/csv")) return text;
  const body = objectIn(text);
  if (ok && body) return "data" in body ? body.data : body;
  // Under hard enforcement, a denial is the bare decision.
  if (body && "allowed" in body) throw new RateLimited(decided(body as CheckReply, headers));

  // A proxy's reply has no envelope.
  const failure: Failure = { error: "unexpected_reply", msg: `unexpected reply, of status ${status}`, ...body, status };
  if (status >= 500) throw new Unavailable(failure);
  if (failure.error === "quota_exceeded") throw new QuotaExceeded(failure);
  throw status === 429 ? new PlatformLimited(failure) : new SnugError(failure);
}

function objectIn(text: string): object | null {
  try {
    const value = parse(text);
    return typeof value === "object" ? value : null;
  } catch {
    return null;
  }
}
