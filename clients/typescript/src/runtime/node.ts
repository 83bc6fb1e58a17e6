// Node.js, and Bun and Deno, which have its modules.

import { webcrypto } from "node:crypto";
import { setImmediate } from "node:timers";
import { ExitGuard } from "./node-exit.js";
import { NodeTransport } from "./node-http.js";
import type { Runtime } from "./types.js";

export const runtime: Runtime = {
  crypto: webcrypto,
  sharesWork: true,
  afterInput: (callback) => void setImmediate(callback),
  connect: (url) => new NodeTransport(url),
  exitGuard: new ExitGuard(),
};
