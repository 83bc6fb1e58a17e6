import { runtime } from "#runtime";
import { LIMIT_HEADER } from "./decision.js";
import { FREEZES, handOff } from "./host.js";
import {
  addressOf,
  type Admitted,
  CALLER_LEFT,
  INTERNAL,
  Limiter,
  type RateLimitOptions,
  type Refusal,
  type RequestView,
} from "./middleware/admission.js";
import { peerOf, upgradedSocketOf, waitUntilOf } from "./middleware/arguments.js";
import { setIfTighter } from "./middleware/headers.js";
import type { Snug } from "./snug.js";
import { copyOf, endingWith } from "./stream.js";

export { type Pass, passOf, type RateLimitOptions } from "./middleware/admission.js";

/** On Bun, a handler that has opened a WebSocket returns nothing. */
type Reply = Response | undefined;

/**
 * Wraps a fetch handler, such as Hono's `app.fetch`. It checks each request against a plan, and holds its slots until
 * the response's body has ended. What the handler throws is logged, and becomes a 500 with the plan's headers.
 */
export function rateLimit<Rest extends unknown[], Given extends Reply = Response>(
  options: RateLimitOptions<Request, Rest>,
  handler: (request: Request, ...rest: Rest) => Given | Promise<Given>,
): (request: Request, ...rest: Rest) => Promise<Given | Response> {
  const limiter = new Limiter(options);

  return async (request, ...rest) => {
    // Hono on Node.js makes the signal when it is first read, and one made after the caller has left never aborts.
    const { signal } = request;
    const admission = await limiter.admit(request, rest, viewOf(request, rest), signal);
    const { end, needsBodysEnd } = endingOf(options.snug, admission, rest);
    const endWith = async <Last>(reply: Last) => handOff(end()).then(() => reply);
    if ("status" in admission) return endWith(responseOf(admission));
    if (signal.aborted) return endWith(responseOf(CALLER_LEFT));

    try {
      const response = await handler(request, ...rest);
      const socket = admission.holdsSlot && upgradedSocketOf(rest);
      if (socket && !socket.destroyed) {
        socket.once("close", () => void end());
        return withHeaders(response, admission);
      }
      // No one reads the body of a reply to HEAD, so its end would never come.
      if (needsBodysEnd && response?.body && request.method !== "HEAD") {
        return withHeaders(copyOf(response, endingWith(response.body, end, signal)), admission);
      }
      return await endWith(withHeaders(response, admission));
    } catch (error) {
      options.snug.log("the handler failed", error);
      return endWith(responseOf({ ...INTERNAL, headers: admission.headers }));
    }
  };
}

/** The caller's address, from behind any trusted proxies. An IPv6 one is cut to its /64. Throws if the runtime has none. */
export function byAddress(request: Request, ...rest: unknown[]): string {
  return addressOf(request, viewOf(request, rest));
}

/** What is to be done when a request is over, and whether that must wait for the end of its reply's body. */
function endingOf(snug: Snug, admission: Admitted | Refusal, rest: unknown[]) {
  const admitted = "end" in admission ? admission : undefined;
  // Where the client has a `waitUntil` of its own, it needs none from here.
  const waitUntil = runtime.waitUntil ? undefined : waitUntilOf(rest);
  const mustFlush = FREEZES || waitUntil !== undefined;
  let ended: (() => void) | undefined;
  waitUntil?.(new Promise<void>((resolve) => (ended = resolve)));
  const end = async () => {
    await Promise.all([admitted?.end(), mustFlush && snug.flush()]);
    ended?.();
  };
  return { end, needsBodysEnd: mustFlush || admitted?.holdsSlot };
}

function withHeaders<Given extends Reply>(response: Given, admitted: Admitted): Given | Response {
  // The reply that opens a WebSocket cannot be copied.
  if (!response || response.status === 101) return response;
  const headers = new Headers(response.headers);
  // A denial by a limiter further in keeps its own.
  const isDenial = response.status === 429 && [...headers.keys()].some((name) => LIMIT_HEADER.test(name));
  if (!isDenial) setIfTighter(headers, admitted.headers);
  return copyOf(response, response.body, headers);
}

function responseOf({ status, headers, body }: Refusal): Response {
  return Response.json(body, { status, headers });
}

function viewOf(request: Request, rest: unknown[]): RequestView {
  const header = (name: string) => request.headers.get(name) ?? undefined;
  return { method: request.method, header, peer: () => peerOf(request, rest) };
}
