// A call that needs no event loop: another thread makes it, while this one waits.

import type { AgentOptions } from "node:http";
import { Worker } from "node:worker_threads";
import type { RawReply, RawRequest } from "./types.js";

/** Room for the results of a full batch of events. */
const REPLY_BYTES = 4 << 20;

/** It is text, since a bundler would leave a file of its own behind. It sets `size` to -1 if no reply came. */
const SENDER = `
import("node:worker_threads").then(async ({ workerData: { url, request, agentOptions, size, bytes } }) => {
  let written = -1;
  try {
    const http = await import(url.startsWith("https:") ? "node:https" : "node:http");
    const options = { method: request.method, headers: request.headers, agent: new http.Agent(agentOptions) };
    const response = await new Promise((resolve, reject) => {
      http.request(url + request.target, options, resolve).on("error", reject).end(request.body);
    });
    let text = "";
    for await (const chunk of response.setEncoding("utf8")) text += chunk;
    const reply = new TextEncoder().encode(JSON.stringify({ status: response.statusCode, headers: {}, text }));
    new Uint8Array(bytes).set(reply);
    written = reply.length;
  } catch {}
  Atomics.store(new Int32Array(size), 0, written);
  Atomics.notify(new Int32Array(size), 0);
});`;

export function requestSync(
  url: string,
  request: RawRequest,
  agentOptions: AgentOptions,
  timeoutMs: number,
): RawReply | undefined {
  const size = new Int32Array(new SharedArrayBuffer(4));
  const bytes = new SharedArrayBuffer(REPLY_BYTES);
  const workerData = { url, request, agentOptions, size: size.buffer, bytes };
  const worker = new Worker(SENDER, { eval: true, execArgv: [], workerData });
  worker.on("error", () => {}).unref();
  Atomics.wait(size, 0, 0, timeoutMs);
  void worker.terminate();
  const written = Atomics.load(size, 0);
  if (written <= 0) return undefined;
  return JSON.parse(new TextDecoder().decode(new Uint8Array(bytes).slice(0, written))) as RawReply;
}
