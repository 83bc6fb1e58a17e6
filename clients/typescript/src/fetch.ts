import { admit, INTERNAL, type RateLimitOptions } from "./admission.js";

export type { RateLimitOptions };

/** nginx's status for a caller that left. Only a log sees it. */
const CALLER_LEFT = 499;

/**
 * Wraps a fetch handler, such as Hono's `app.fetch`. It checks each request against a plan, and holds its slots until
 * the response's body has ended. What the handler throws is logged, and becomes a 500 with the plan's headers.
 */
export function rateLimit<Rest extends unknown[]>(
  options: RateLimitOptions<Request>,
  handler: (request: Request, ...rest: Rest) => Response | Promise<Response>,
): (request: Request, ...rest: Rest) => Promise<Response> {
  return async (request, ...rest) => {
    const { ended, end } = lifeOf(request);
    const { headers, refusal, holdsSlot } = await admit(options, request, ended);
    if (request.signal.aborted) return new Response(null, { status: CALLER_LEFT });
    if (refusal) return Response.json(refusal.body, { status: refusal.status, headers });
    try {
      const response = await handler(request, ...rest);
      // No one reads the body of a reply to HEAD, so its end would never come.
      if (holdsSlot && response.body && request.method !== "HEAD") {
        return copy(response, watched(response.body, end), headers);
      }
      end();
      // The reply that opens a WebSocket cannot be copied.
      return response.status === 101 ? response : copy(response, response.body, headers);
    } catch (error) {
      end();
      options.snug.log("the handler failed", error);
      return Response.json(INTERNAL.body, { status: INTERNAL.status, headers });
    }
  };
}

/** A request is over when `end` is called, or when its caller leaves. */
function lifeOf({ signal }: Request): { ended: Promise<void>; end: () => void } {
  let end!: () => void;
  const ended = new Promise<void>((resolve) => (end = resolve));
  if (signal.aborted) end();
  else signal.addEventListener("abort", () => end(), { once: true });
  return { ended, end };
}

/** The same bytes, with a call when they have ended, failed or been cancelled. */
function watched(body: ReadableStream, end: () => void): ReadableStream {
  const { readable, writable } = new TransformStream();
  body.pipeTo(writable).then(end, end);
  return readable;
}

/** A response's own headers can be immutable, as a redirect's are. */
function copy(response: Response, body: ReadableStream | null, added: Record<string, string>): Response {
  const headers = new Headers(response.headers);
  // Those of a limit further in stay.
  for (const [name, value] of Object.entries(added)) if (!headers.has(name)) headers.set(name, value);
  return new Response(body, { status: response.status, statusText: response.statusText, headers });
}
