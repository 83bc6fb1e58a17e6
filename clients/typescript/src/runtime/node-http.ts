// `fetch` would be slower, would not say which connections were kept alive, and on Bun and Deno obeys `HTTP_PROXY`
// for a loopback address too.

import { Buffer } from "node:buffer";
import http from "node:http";
import https from "node:https";
import process from "node:process";
import { setting } from "../setting.js";
import { requestSync } from "./node-sync.js";
import { type RawReply, type RawRequest, StaleConnection, type Transport } from "./types.js";

/** Snug closes a connection that has been idle for 30 seconds. */
const IDLE_MS = 25_000;
const LOOPBACK = /^((.+\.)?localhost\.?|127(\.\d+){3}|\[::1\]|\[::ffff:7f\w\w:\w+\])$/;

/** Newer than the types of Node.js 18. */
type AgentOptions = http.AgentOptions & { proxyEnv?: object };

export class NodeTransport implements Transport {
  readonly #protocol: typeof http | typeof https;
  readonly #agentOptions: AgentOptions;
  readonly #agent: http.Agent;
  #lastUsedAt = Date.now();

  constructor(private readonly url: string) {
    const { protocol, hostname } = new URL(url);
    this.#protocol = protocol === "https:" ? https : http;
    // With no `proxyEnv` at all, Deno may take the process's.
    const proxyEnv = LOOPBACK.test(hostname) ? {} : proxySettings();
    this.#agentOptions = { keepAlive: true, timeout: IDLE_MS, proxyEnv };
    this.#agent = new this.#protocol.Agent(this.#agentOptions);
  }

  send({ method, target, headers, body }: RawRequest) {
    // The agent's own timers do not run while the process is frozen.
    if (Date.now() - this.#lastUsedAt > IDLE_MS) this.#closeIdle();
    this.#lastUsedAt = Date.now();

    const request = this.#protocol.request(this.url + target, { method, headers, agent: this.#agent });
    let isAborted = false;
    const reply = new Promise<RawReply>((resolve, reject) => {
      request.on("error", (cause) => {
        const wasStale = request.reusedSocket && !isAborted;
        if (wasStale) this.#closeIdle();
        reject(wasStale ? new StaleConnection("a kept-alive connection broke", { cause }) : cause);
      });
      request.on("response", (response) => {
        let text = "";
        response.setEncoding("utf8").on("error", reject);
        response.on("data", (chunk: string) => (text += chunk));
        response.on("end", () => resolve({ status: response.statusCode ?? 0, headers: response.headers, text }));
      });
    });
    // With a body that is text, the headers' bytes would be encoded as UTF-8 a second time.
    request.end(body === undefined ? undefined : Buffer.from(body));
    const abort = () => {
      isAborted = true;
      request.destroy();
    };
    return { reply, abort };
  }

  sendSync(request: RawRequest, timeoutMs: number): RawReply | undefined {
    return requestSync(this.url, request, this.#agentOptions, timeoutMs);
  }

  #closeIdle(): void {
    for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
  }
}

/** Those that the runtime's own `fetch` obeys: always on Bun and Deno, and on Node.js only if it is told to. */
function proxySettings(): object {
  const { options } = http.globalAgent as { options?: AgentOptions };
  if (!process.versions.bun && !process.versions.deno && !options?.proxyEnv) return {};
  const names = ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]);
  return Object.fromEntries(names.map((name) => [name, setting(name)]));
}
