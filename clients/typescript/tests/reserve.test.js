import assert from "node:assert/strict";
import { test } from "node:test";
import { QuotaExceeded } from "@snug/client";
import { eventually, useServer } from "./kit.js";

const server = useServer();
const never = () => assert.fail("the block ran");

async function budget() {
  const tokens = await server.metric({ dimensions: ["model", "kind"], price: { per_unit: "0.001" } });
  const sources = { metrics: [tokens], measure: "cost" };
  const spend = await server.metric({ sources, wallet: true, quota: { hard_limit: 1 } });
  return { tokens, spend };
}

test("a budget is held, and many adds are billed as their exact sum", async () => {
  const { tokens, spend } = await budget();
  const result = await server.client().reserve(spend, "0.40", { user: "acme" }, async (hold) => {
    assert.deepEqual(await server.quota(spend, "acme"), { used: "0", reserved: "0.4" });
    for (let count = 0; count < 1000; count++) hold.add(tokens, "0.1", { dimensions: { model: "a", kind: "b" } });
    hold.add(tokens, 20n, { dimensions: { kind: "b", model: "a" } });
    hold.add(tokens, "0.005", { dimensions: { kind: "b", model: "a" } });
    return hold.reservedUnits;
  });
  assert.equal(result, "0.4");
  assert.deepEqual(await server.quota(spend, "acme"), { used: "0.120005", reserved: "0" });
  assert.equal(await server.usage(tokens, "acme"), "120.005");
  assert.equal((await server.events(tokens, "acme")).length, 1);
});

test("what is added inherits the hold's dimensions", async () => {
  const { tokens } = await budget();
  const options = { user: "acme", dimensions: { model: "a", kind: "b" } };
  await server.client().reserve(tokens, 9, options, async (hold) => hold.add(tokens, 1, { dimensions: { kind: "c" } }));
  assert.deepEqual((await server.events(tokens, "acme"))[0].dimensions, { model: "a", kind: "c" });
});

test("each add of a metric that counts is counted", async () => {
  const calls = await server.metric({ aggregation: "count" });
  await server.client().reserve(calls, 1, { user: "acme" }, async (hold) => {
    for (let count = 0; count < 120; count++) hold.add(calls, 1);
    for (let count = 0; count < 150; count++) hold.add(calls);
  });
  assert.equal(await server.usage(calls, "acme"), "270");
});

test("many adds of a metric that keeps the highest are not summed", async () => {
  const peak = await server.metric({ aggregation: "max" });
  const calls = await server.metric();
  const snug = server.client();
  const reserved = snug.reserve(calls, 1, (hold) => {
    for (let count = 0; count < 120; count++) hold.add(peak, 2);
  });
  // It is no source of the reserved metric, so its events are ingested.
  await assert.rejects(reserved, { status: 400 });
  assert.equal(await server.usage(peak), "2");
});

test("a hold that is handed to a stream ends with it, however that ends", async () => {
  const endings = {
    read: (source, reader) => (source.close(), reader.read()),
    cancelled: (source, reader) => reader.cancel(),
    failed: (source, reader) => (source.error(new Error("broken")), assert.rejects(reader.read(), /broken/)),
  };
  for (const end of Object.values(endings)) {
    const metric = await server.metric();
    let source;
    const body = new ReadableStream({ start: (controller) => (source = controller) });
    const [hold, response] = await server
      .client()
      .reserve(metric, 50, (hold) => [hold, hold.handTo(new Response(body, { status: 201 }))]);
    const reader = response.body.getReader();
    hold.add(metric, 3);
    source.enqueue(new Uint8Array([7]));
    assert.deepEqual([response.status, [...(await reader.read()).value]], [201, [7]]);
    assert.deepEqual(await server.quota(metric), { used: "0", reserved: "50" });
    await end(source, reader);
    await eventually(() => server.quota(metric), { used: "3", reserved: "0" });
  }
});

test("a worst case that does not fit says whose limit it met", async () => {
  const { tokens, spend } = await budget();
  const worstCase = [{ metric: tokens, units: 1001 }];
  const reserved = server.client().reserve(tokens, worstCase, { user: "acme" }, never);
  const error = await reserved.catch((error) => error);
  assert.ok(error instanceof QuotaExceeded);
  assert.deepEqual([error.blockedBy, error.remaining], [{ metric: spend, user_id: "acme" }, "1"]);
  assert.ok(error.windowEnd > new Date());
});

test("a plain metric is billed past its limit, though the block throws", async () => {
  const metric = await server.metric({ quota: { hard_limit: 10 } });
  const reserved = server.client().reserve(metric, 5, (hold) => {
    hold.add(metric, 25);
    throw new Error("broken");
  });
  await assert.rejects(reserved, /broken/);
  assert.equal(await server.usage(metric), "25");
  assert.deepEqual(await server.quota(metric), { used: "25", reserved: "0" });
});

test("a hold with nothing added is freed, and what is added afterwards is recorded", async () => {
  const { tokens, spend } = await budget();
  const hold = await server.client().reserve(spend, 1, { user: "acme" }, (hold) => hold);
  assert.deepEqual(await server.quota(spend, "acme"), { used: "0", reserved: "0" });
  hold.add(tokens, 4);
  await eventually(() => server.usage(tokens, "acme"), "4");
});

test("a hold that has expired is still billed", async () => {
  const metric = await server.metric();
  await server.client().reserve(metric, 5, { ttlSeconds: 1 }, async (hold) => {
    await eventually(() => server.quota(metric), { used: "0", reserved: "0" });
    hold.add(metric, 3);
  });
  assert.equal(await server.usage(metric), "3");
});

test("more events than a commit takes are all billed, under the hold's keys", async () => {
  const { tokens, spend } = await budget();
  const id = await server.client().reserve(spend, 1, { user: "acme" }, (hold) => {
    for (let model = 0; model < 150; model++) hold.add(tokens, 10, { dimensions: { model: String(model) } });
    return hold.id;
  });
  const keys = (await server.events(tokens, "acme")).map((event) => event.idempotency_key);
  assert.deepEqual(new Set(keys), new Set(Array.from({ length: 150 }, (_, index) => `${id}:${index}`)));
  assert.deepEqual(await server.quota(spend, "acme"), { used: "1.5", reserved: "0" });
});

test("one bad add throws, but the others are billed and the hold is freed", async () => {
  const metric = await server.metric();
  const snug = server.client();
  const reserved = snug.reserve(metric, 50, (hold) => {
    hold.add(metric, 7);
    hold.add(metric, 1, { dimensions: { unknown: "x" } });
  });
  await assert.rejects(reserved, { status: 400 });
  assert.deepEqual(await server.quota(metric), { used: "7", reserved: "0" });
  assert.deepEqual(
    snug.lost.map(({ event, reason }) => [event.units, reason]),
    [["1", "rejected"]],
  );
});

test("lost replies hold once and bill once", async () => {
  const metric = await server.metric();
  server.relay.loseReply("/reserve");
  server.relay.loseReply("/commit");
  await server.client().reserve(metric, 5, (hold) => hold.add(metric, 3));
  assert.ok(server.relay.count(`${metric}/reserve`) >= 2 && server.relay.count(`${metric}/commit`) >= 2);
  assert.deepEqual(await server.quota(metric), { used: "3", reserved: "0" });
});

test("floats are refused", async () => {
  const metric = await server.metric();
  const snug = server.client();
  await assert.rejects(snug.reserve(metric, 0.4, never), TypeError);
  await assert.rejects(snug.reserve(metric, [{ metric, units: 0.4 }], never), TypeError);
  await snug.reserve(metric, 1, (hold) => {
    for (const units of [0.1, 2 ** 53, NaN, -1, "1e3", ""]) {
      assert.throws(() => hold.add(metric, units), TypeError);
      assert.throws(() => snug.record(metric, units), TypeError);
    }
  });
});
