import type { NextFunction, Request, RequestHandler, Response } from "express";
import { FREEZES, handOff } from "./host.js";
import { peerOfSocket } from "./middleware/address.js";
import { addressOf, Limiter, type RateLimitOptions, type RequestView } from "./middleware/admission.js";
import { replace, type ReplyHeaders, setIfTighter } from "./middleware/headers.js";
import { closeSignal, endAfter, onClose, onHandled } from "./middleware/node-reply.js";

export { type Pass, passOf, type RateLimitOptions } from "./middleware/admission.js";

/** Express middleware that checks each request against a plan, and holds its slots until the handler has ended. */
export function rateLimit(options: RateLimitOptions<Request>): RequestHandler {
  const limiter = new Limiter(options);

  async function limit(request: Request, response: Response, next: NextFunction): Promise<void> {
    if (isOver(request, response)) return;
    const left = options.maxWaitMs ? closeSignal(request, response) : undefined;
    const admission = await limiter.admit(request, [], viewOf(request), left);
    const end = "end" in admission ? admission.end : () => Promise.resolve();
    if (isOver(request, response)) return end();
    if (FREEZES) endAfter(response, () => handOff(Promise.all([end(), options.snug.flush()])));

    if ("status" in admission) {
      replace(headersOf(response), admission.headers);
      response.status(admission.status).json(admission.body);
      return;
    }
    (admission.holdsSlot ? onHandled : onClose)(request, response, () => void end());
    setIfTighter(headersOf(response), admission.headers);
    next();
  }
  // Express 4 does not look at a promise that middleware returns.
  return (request, response, next) => void limit(request, response, next).catch(next);
}

/** The caller's address, from behind any trusted proxies. An IPv6 one is cut to its /64. */
export function byAddress(request: Request): string {
  return addressOf(request, viewOf(request));
}

function viewOf({ method, headers, socket }: Request): RequestView {
  return { method, header: (name) => headers[name]?.toString(), peer: () => peerOfSocket(socket) };
}

function headersOf(response: Response): ReplyHeaders {
  return {
    keys: () => response.getHeaderNames(),
    get: (name) => response.getHeader(name)?.toString(),
    set: (name, value) => response.setHeader(name, value),
    delete: (name) => response.removeHeader(name),
  };
}

function isOver(request: Request, response: Response): boolean {
  return response.writableEnded || request.socket.destroyed;
}
