import type { NextFunction, Request, RequestHandler, Response } from "express";
import { admit, type RateLimitOptions } from "./admission.js";

export type { RateLimitOptions };

/** Express middleware that checks each request against a plan, and holds its slots until the response has ended. */
export function rateLimit(options: RateLimitOptions<Request>): RequestHandler {
  async function limit(request: Request, response: Response, next: NextFunction): Promise<void> {
    const { headers, refusal } = await admit(options, request, endOf(request, response));
    if (isOver(request, response)) return;
    response.set(headers);
    if (refusal) response.status(refusal.status).json(refusal.body);
    else next();
  }
  // Express 4 does not look at a promise that middleware returns.
  return (request, response, next) => void limit(request, response, next).catch(next);
}

function isOver(request: Request, response: Response): boolean {
  return response.writableEnded || request.socket.destroyed;
}

function endOf(request: Request, response: Response): Promise<void> {
  if (isOver(request, response)) return Promise.resolve();
  const { socket } = request;
  return new Promise((resolve) => {
    const end = () => {
      socket.off("close", end);
      resolve();
    };
    response.once("close", end);
    // A response that is queued behind another on its connection is not told when that closes.
    socket.once("close", end);
  });
}
