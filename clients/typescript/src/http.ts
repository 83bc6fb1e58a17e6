// One call to the gateway, and the one place where replies become errors.

import { type CheckReply, decided } from "./decision.js";
import { type Failure, PlatformLimited, QuotaExceeded, RateLimited, SnugError, Unavailable } from "./errors.js";
import { parse, stringify } from "./json.js";
import { after } from "./time.js";

export interface Call {
  /** The values of the route's `{names}`. */
  path?: Record<string, string>;
  query?: Record<string, string | number | boolean | null | undefined>;
  body?: unknown;
  headers?: Record<string, string>;
  idempotencyKey?: string;
  /** Over the whole call, the reply's body included. */
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface Reply<Data> {
  /** Without the envelope. */
  data: Data;
  headers: Headers;
}

export class Http {
  readonly #url: string;
  readonly #token: string;

  /** `fetch` reports a bad address or token as it does an outage, on which every check would fail open. */
  constructor(url: string, token: string) {
    if (!/^https?:\/\/[^/@?#]+(\/[^?#]*)?$/i.test(url)) {
      throw new TypeError("Snug's URL must be like http://localhost:4000, with no user or query");
    }
    if (!/^[!-~]+$/.test(token)) throw new TypeError("Snug's token must be ASCII, with no spaces");
    this.#url = new URL(url).href.replace(/\/+$/, "");
    this.#token = token;
  }

  async send<Data>(method: string, route: string, call: Call): Promise<Reply<Data>> {
    const url = this.#url + target(route, call);
    const body = call.body === undefined ? undefined : stringify(call.body);
    const headers = new Headers(call.headers);
    headers.set("authorization", `Bearer ${this.#token}`);
    if (body) headers.set("content-type", "application/json");
    if (call.idempotencyKey) headers.set("idempotency-key", utf8Header(call.idempotencyKey));

    const stop = new AbortController();
    const cancelStop = after(call.timeoutMs, call.signal, () => stop.abort());
    let response: Response;
    let text: string;
    try {
      response = await fetch(url, { method, headers, body, redirect: "manual", signal: stop.signal });
      text = await response.text();
    } catch (cause) {
      call.signal?.throwIfAborted();
      const what = stop.signal.aborted ? `did not answer in ${Math.round(call.timeoutMs)} ms` : "could not be reached";
      throw new Unavailable({ status: 0, error: "unavailable", msg: `Snug at ${this.#url} ${what}` }, { cause });
    } finally {
      cancelStop();
    }
    return { data: dataOf(response, text) as Data, headers: response.headers };
  }
}

function target(route: string, { path = {}, query = {} }: Call): string {
  const filled = route.replace(/\{(\w+)\}/g, (_, name: string) => segment(name, path[name]));
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${filled}?${search.toString()}` : filled;
}

function segment(name: string, value: string | undefined): string {
  if (!value) throw new TypeError(`the route's {${name}} is missing or empty`);
  // `fetch` resolves these even if they are escaped, so Snug takes a mark before them.
  return value === "." || value === ".." ? `%1F${value}` : encodeURIComponent(value);
}

/** `fetch` sends each character of a header as one byte. */
function utf8Header(text: string): string {
  return String.fromCharCode(...new TextEncoder().encode(text));
}

function dataOf({ ok, status, headers }: Response, text: string): unknown {
  if (ok && headers.get("content-type")?.startsWith("text/csv")) return text;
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
