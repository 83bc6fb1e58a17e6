// Stands in for Lambda's runtime: it handles one event for each line of its input, and is frozen after each reply.

import { writeSync } from "node:fs";
import { createInterface } from "node:readline";
import { handle } from "hono/aws-lambda";
import { handler } from "./hono.js";

const lambda = handle({ fetch: handler() });
for await (const rawQueryString of createInterface(process.stdin)) {
  const requestContext = { domainName: "app.example", http: { method: "GET", sourceIp: "203.0.113.7" } };
  const reply = await lambda({ version: "2.0", rawPath: "/", rawQueryString, headers: {}, requestContext }, {});
  writeSync(1, `${JSON.stringify(reply)}\n`);
  process.kill(process.pid, "SIGSTOP");
}
