// Times lone checks by this client and by another build of it, in turns, against one server. `../bench` runs it.

import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { Snug } from "@snug/client";
import { PATIENCE_MS, Server } from "./kit.js";

const [module, revision] = process.argv.slice(2);
const { Snug: OtherSnug } = await import(pathToFileURL(module));
const server = new Server();
await server.open();
const plan = await server.plan(1e9);
const options = { url: server.url, token: server.adminToken, checkTimeoutMs: PATIENCE_MS };
const clients = [new OtherSnug(options), new Snug(options)];

/** Gives each client's median, in microseconds. */
async function measure(rounds, pauseMs) {
  const times = clients.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const index of round % 2 ? [0, 1] : [1, 0]) {
      if (pauseMs) await sleep(pauseMs);
      const started = performance.now();
      const { allowed, degraded } = await clients[index].check(plan, "user:42");
      times[index].push(performance.now() - started);
      if (!allowed || degraded) throw new Error("a check did not pass");
    }
  }
  return times.map((list) => 1000 * list.sort((one, other) => one - other)[list.length >> 1]);
}

await measure(1000);
// After a pause of a second, a check carries a key.
for (const [name, ...how] of [
  ["back to back", 3000],
  ["after a pause", 15, 1100],
]) {
  const [other, own] = await measure(...how);
  console.log(
    `${name}: ${own.toFixed(0)} µs, and ${other.toFixed(0)} µs at ${revision}; ratio ${(own / other).toFixed(2)}`,
  );
}
await server.close();
