// Cloudflare Workers, which cancel what a request has started once it is answered, unless `waitUntil` has it.

import { waitUntil } from "cloudflare:workers";
import type { Runtime } from "./types.js";
import { runtime as web } from "./web.js";

export const runtime: Runtime = { ...web, waitUntil };
