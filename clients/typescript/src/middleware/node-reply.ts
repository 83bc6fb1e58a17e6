// When a handler has ended its reply in Node.js, which has no event for that once the caller has left.

import type { IncomingMessage, ServerResponse } from "node:http";
import { clearTimeout, setTimeout } from "node:timers";

/** After its caller has left, a handler that writes nothing for this long is taken to have given up without `end`. */
const QUIET_STREAM_MS = 5000;
const QUIET_HANDLER_MS = 300_000;

/** Calls back before each call of a method. */
function tap(response: ServerResponse, name: "write" | "end" | "destroy", callback: () => void): void {
  const original = response[name].bind(response) as (...rest: unknown[]) => never;
  response[name] = (...rest: unknown[]) => {
    callback();
    return original(...rest);
  };
}

/** Calls back once, when the reply has been sent or its caller has left. */
export function onClose({ socket }: IncomingMessage, response: ServerResponse, callback: () => void): void {
  const closed = () => {
    response.off("close", closed);
    socket.off("close", closed);
    callback();
  };
  response.on("close", closed);
  // A response that is queued behind another on its connection is not told when that closes.
  socket.on("close", closed);
}

/** Aborts when the reply has been sent or its caller has left. */
export function closeSignal(request: IncomingMessage, response: ServerResponse): AbortSignal {
  const closed = new AbortController();
  onClose(request, response, () => closed.abort());
  return closed.signal;
}

/** Calls back, maybe more than once, when the reply is closed and its handler is done with it too. */
export function onHandled(request: IncomingMessage, response: ServerResponse, callback: () => void): void {
  let isClosed = false;
  // A WebSocket's handler has the socket itself, and never ends the reply.
  let isHandled = Boolean((request as { upgrade?: boolean }).upgrade);
  let hasWritten = false;
  let timer: NodeJS.Timeout | undefined;
  const update = () => {
    if (!isClosed) return;
    clearTimeout(timer);
    if (isHandled) callback();
    else timer = setTimeout(callback, hasWritten || response.headersSent ? QUIET_STREAM_MS : QUIET_HANDLER_MS).unref();
  };
  const handled = () => {
    isHandled = true;
    update();
  };
  tap(response, "end", handled);
  tap(response, "destroy", handled);
  tap(response, "write", () => {
    hasWritten = true;
    update();
  });
  // `pipe` lets go of a closed response, and does not end it.
  response.on("unpipe", () => response.destroyed && handled());
  onClose(request, response, () => {
    isClosed = true;
    update();
  });
}

/** Puts off the reply's end until some work is done. */
export function endAfter(response: ServerResponse, work: () => Promise<void>): void {
  const end = response.end.bind(response) as (...rest: unknown[]) => void;
  let isEnding = false;
  response.end = (...rest: unknown[]) => {
    // To the application, the reply has been sent.
    if (!response.headersSent) response.writeHead(response.statusCode);
    if (isEnding) return response;
    isEnding = true;
    // The work begins later, since a handler often records just after it has replied.
    Promise.resolve()
      .then(work)
      .then(() => end(...rest))
      .catch((error: unknown) => response.destroy(error as Error));
    return response;
  };
}
