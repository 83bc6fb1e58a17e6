// Calls the public API.

/** Just over the longest that the server takes, which is for a report. */
const PATIENCE_MS = 65_000;
/** A longer timer would overflow, and fire at once. */
const LONGEST_WAIT_MS = 86_400_000;

export const PLANS = "/api/v1/throttle/plans";
export const KEYS = "/api/v1/keys";
export const METER = "/api/v1/meter";

/** @type {string | undefined} */
let ownToken;

/** For the portal: every call has this token, which is not stored, and none has the tab's session. @param {string} token */
export const useToken = (token) => void (ownToken = token);

/** It lasts as long as the tab. */
export const session = {
  get token() {
    return ownToken ?? sessionStorage.getItem("snug.token");
  },
  /** @returns {Api.Caller | null} */
  get caller() {
    return ownToken === undefined ? JSON.parse(sessionStorage.getItem("snug.caller") ?? "null") : null;
  },
  get principal() {
    return this.caller?.principal_id ?? "";
  },
  /** @param {string} token @param {Api.Caller} caller */
  begin(token, caller) {
    limitedUntil = 0;
    sessionStorage.setItem("snug.token", token);
    sessionStorage.setItem("snug.caller", JSON.stringify(caller));
  },
  end: () => ["snug.token", "snug.caller"].forEach((name) => sessionStorage.removeItem(name)),
};

let limitedUntil = 0;

/** Whether the platform limiter has asked for a wait that is not over. */
export const isLimited = () => performance.now() < limitedUntil;

/** @type {Record<"rateLimited" | "unauthorized", (error: ApiError) => unknown>} */
export const events = { rateLimited() {}, unauthorized() {} };

export class ApiError extends Error {
  /** It was a change, and its reply does not say whether it was made. */
  mayHaveHappened = false;

  /** @param {string} code @param {string} message @param {number} wait Milliseconds until a retry can pass. */
  constructor(code, message, wait = 0) {
    super(message);
    this.code = code;
    this.wait = wait;
  }
}

/** @param {boolean} onlyReads */
function unreachable(onlyReads) {
  const error = new ApiError("unreachable", "the server does not answer; check that it is running");
  return Object.assign(error, { mayHaveHappened: !onlyReads });
}

/** @param {unknown} error */
export const mayHaveHappened = (error) => error instanceof ApiError && error.mayHaveHappened;

/** @param {unknown} error @param {string} code */
export const hasCode = (error, code) => error instanceof ApiError && error.code === code;

/** Null if there is no such thing. @template T @param {Promise<T>} reading */
export const ifFound = (reading) =>
  reading.catch((error) => (hasCode(error, "not_found") ? null : Promise.reject(error)));

/**
 * @typedef {Record<string, string | number | boolean | undefined>} Query
 * @typedef {object} Options
 * @property {Query} [query]
 * @property {unknown} [body]
 * @property {string | null} [etag] The version that a change is for, or null if the thing should not exist yet.
 * @property {string} [token]
 * @property {AbortSignal} [signal]
 * @property {boolean} [onlyReads]
 */

/** A URL would lose `.` or `..`, so the gateway takes those after a mark. @param {string} name */
const segment = (name) => (name === "." || name === ".." ? `%1F${name}` : encodeURIComponent(name));

/**
 * A tag for templates, which makes each value one segment of the path.
 * @param {TemplateStringsArray} parts @param {string[]} values
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(segment));

/** @param {{ name: string }} metric */
export const metricRoute = ({ name }) => METER + path`/metrics/${name}`;

/** @param {AbortSignal} one @param {AbortSignal} [other] */
const either = (one, other) => (other ? AbortSignal.any([one, other]) : one);

/** How far the server's clock was ahead of the browser's, at its last reply. */
let skewMs = 0;

/** Up to a second early. A browser's own clock may be wrong by far more. */
export const serverNow = () => Date.now() + skewMs;

/** An idempotency key. */
export const newKey = () => `console-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;

/**
 * Throws an `ApiError` unless the call succeeds. Once the reply has begun, its body may take as long as it needs.
 * @param {string} method @param {string} route @param {Options} options
 */
export async function send(method, route, options = {}) {
  const { query = {}, body, etag, token = session.token ?? "", signal, onlyReads = method === "GET" } = options;
  // Relative, so that it also works under a proxy's prefix.
  const url = new URL(`..${route}`, location.href);
  for (const [name, value] of Object.entries(query)) {
    if (value) url.searchParams.set(name, String(value));
  }
  /** @type {Record<string, string>} */
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  if (etag) headers["if-match"] = `"${etag}"`;
  if (etag === null) headers["if-none-match"] = "*";
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  const response = await fetch(url, {
    method,
    headers,
    body: JSON.stringify(body),
    cache: "no-store",
    signal: either(patience.signal, signal),
  }).catch(() => Promise.reject(unreachable(onlyReads)));
  skewMs = Date.parse(response.headers.get("date") ?? "") - Date.now() || 0;
  if (response.ok) {
    clearTimeout(timer);
    return response;
  }

  const failure = await response.json().catch(() => ({}));
  const wait = Math.min(Number(response.headers.get("retry-after")) * 1000, LONGEST_WAIT_MS);
  const error = new ApiError(
    failure.error ?? `HTTP ${response.status}`,
    failure.msg ?? "the reply is not Snug's",
    wait,
  );
  error.mayHaveHappened = !onlyReads && response.status >= 500;
  // A late reply says nothing about whoever has signed in since.
  if (token === session.token) {
    if (error.code === "rate_limited") {
      limitedUntil = performance.now() + wait;
      events.rateLimited(error);
    }
    if (error.code === "unauthorized") events.unauthorized(error);
  }
  throw error;
}

/**
 * An amount is always written with a point, and can have more digits than a double.
 * @param {string} _name @param {unknown} value @param {{ source?: string }} [context]
 */
const keepDigits = (_name, value, context) =>
  typeof value === "number" && context?.source?.includes(".") ? context.source : value;

export const READS_EXACTLY = JSON.parse("1.0", keepDigits) === "1.0";

/**
 * The reply's `data`.
 * @param {string} method @param {string} route @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function call(method, route, options = {}) {
  const signal = either(AbortSignal.timeout(PATIENCE_MS), options.signal);
  const response = await send(method, route, { ...options, signal });
  const text = await response.text().catch(() => Promise.reject(unreachable(options.onlyReads ?? method === "GET")));
  return JSON.parse(text, keepDigits).data;
}
