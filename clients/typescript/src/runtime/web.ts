// A runtime that is known only to have `fetch`. It may be as strict as Cloudflare Workers, so requests share no work.

import { type RawReply, type Runtime, StaleConnection } from "./types.js";

export const runtime: Runtime = {
  crypto: globalThis.crypto,
  sharesWork: false,
  afterInput: (callback) => void setTimeout(callback),
  connect: (url) => ({
    send({ method, target, headers, body }) {
      const stop = new AbortController();
      const request = new Request(url + target, { method, headers, body, redirect: "manual", signal: stop.signal });
      return { reply: replyTo(request), abort: () => stop.abort() };
    },
  }),
};

async function replyTo(request: Request): Promise<RawReply> {
  try {
    const response = await fetch(request);
    return { status: response.status, headers: Object.fromEntries(response.headers), text: await response.text() };
  } catch (cause) {
    // `fetch` does not say whether its connection was new.
    throw new StaleConnection("the call failed", { cause });
  }
}
