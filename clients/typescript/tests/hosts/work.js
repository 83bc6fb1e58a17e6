// What the application does in every host. A test sets it up through each request's query.

import { Snug } from "@snug/client";

const clients = new Map();
const holds = new Map();
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** One for each port of Snug's, so that a test can have a client to itself. */
function clientOf(query, token) {
  const url = `http://127.0.0.1:${query.get("snug")}`;
  const checkTimeoutMs = query.has("defaults") ? undefined : 30_000;
  if (!clients.has(url)) clients.set(url, new Snug({ url, token, checkTimeoutMs }));
  return clients.get(url);
}

/** The options of each limiter, outermost first. */
export function limitersOf(query, token) {
  const options = { snug: clientOf(query, token), cost: () => Number(query.get("cost") ?? 1) };
  if (query.has("max_wait_ms")) options.maxWaitMs = Number(query.get("max_wait_ms"));
  if (query.has("trusted")) options.trustedProxies = query.getAll("trusted");
  return query.getAll("plan").map((plan) => ({ ...options, plan }));
}

export async function work(query, pass) {
  if (query.has("give_back")) pass.giveBack(Number(query.get("give_back")));
  if (query.has("record")) {
    clientOf(query).record(query.get("record"), 1);
    await sleep(5);
    clientOf(query).record(query.get("record"), 2);
  }
  const hold = query.get("hold");
  if (hold) holds.set(hold, "held");
  while (holds.get(hold) === "held") await sleep(10);
}

/** Bills three tokens from a hold that is handed to the reply, which then ends or, with `endless`, goes on. */
export function generate(query) {
  const metric = query.get("stream");
  return clientOf(query).reserve(metric, 100, (hold) => {
    let count = 0;
    const pull = async (output) => {
      await sleep(10);
      if (++count <= 3) hold.add(metric, 1);
      else if (!query.has("endless")) return output.close();
      output.enqueue(new TextEncoder().encode(count <= 3 ? "a" : "."));
    };
    return hold.handTo(new Response(new ReadableStream({ pull })));
  });
}

/** Says how a held request stands, and with `finish` lets it end. */
export function control(query) {
  if (query.has("finish")) holds.set(query.get("hold"), "finished");
  return holds.get(query.get("hold")) ?? "none";
}
