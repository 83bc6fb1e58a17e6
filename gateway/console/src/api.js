// Calls the public API with the pasted token. Nothing polls, so an idle console spends no platform budget.

/** Just over the longest that the server takes, which is for a report. */
const PATIENCE_MS = 65_000;
/** A longer timer would overflow, and fire at once. */
const LONGEST_WAIT_MS = 86_400_000;

/** The token lasts as long as the tab. */
export const session = {
  get token() {
    return sessionStorage.getItem("snug.token");
  },
  get principal() {
    return sessionStorage.getItem("snug.principal") ?? "";
  },
  /** @param {string} token @param {string} principal */
  begin(token, principal) {
    sessionStorage.setItem("snug.token", token);
    sessionStorage.setItem("snug.principal", principal);
  },
  end: () => ["snug.token", "snug.principal"].forEach((name) => sessionStorage.removeItem(name)),
};

/** @type {Record<"rateLimited" | "unauthorized", (error: ApiError) => unknown>} */
export const events = { rateLimited() {}, unauthorized() {} };

export class ApiError extends Error {
  /** @param {string} code @param {string} message @param {number} wait Milliseconds until a retry can pass. */
  constructor(code, message, wait = 0) {
    super(message);
    this.code = code;
    this.wait = wait;
  }
}

/** @param {unknown} error @param {string} code */
export const hasCode = (error, code) => error instanceof ApiError && error.code === code;

/**
 * @typedef {Record<string, string | number | boolean | undefined>} Query
 * @typedef {{ query?: Query, body?: unknown, token?: string, signal?: AbortSignal }} Options
 */

/** A URL would lose `.` or `..`, so the gateway takes those after a mark. @param {string} name */
const segment = (name) => (name === "." || name === ".." ? `%1F${name}` : encodeURIComponent(name));

/**
 * A tag for templates, which makes each value one segment of the path.
 * @param {TemplateStringsArray} parts @param {string[]} values
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(segment));

/**
 * Throws an `ApiError` unless the call succeeds.
 * @param {string} method @param {string} route @param {Options} options
 */
export async function send(method, route, { query = {}, body, token = session.token ?? "", signal } = {}) {
  // Relative, so that it also works under a proxy's prefix.
  const url = new URL(`..${route}`, location.href);
  for (const [name, value] of Object.entries(query)) {
    if (value) url.searchParams.set(name, String(value));
  }
  const response = await fetch(url, {
    method,
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(signal ? [signal] : [])]),
  }).catch(() => {
    throw new ApiError("unreachable", "the server does not answer; check that it is running");
  });
  if (response.ok) return response;

  const failure = await response.json().catch(() => ({}));
  const wait = Math.min(Number(response.headers.get("retry-after")) * 1000, LONGEST_WAIT_MS);
  const error = new ApiError(
    failure.error ?? `HTTP ${response.status}`,
    failure.msg ?? "the reply is not Snug's",
    wait,
  );
  if (error.code === "rate_limited") events.rateLimited(error);
  if (error.code === "unauthorized") events.unauthorized(error);
  throw error;
}

/**
 * An amount is always written with a point, and can have more digits than a double.
 * @param {string} _name @param {unknown} value @param {{ source?: string }} [context]
 */
const keepDigits = (_name, value, context) =>
  typeof value === "number" && context?.source?.includes(".") ? context.source : value;

/**
 * The reply's `data`.
 * @param {string} method @param {string} route @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function call(method, route, options) {
  const response = await send(method, route, options);
  return JSON.parse(await response.text(), keepDigits).data;
}
