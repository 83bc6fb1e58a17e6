import assert from "node:assert/strict";
import { test } from "node:test";
import { RateLimited } from "@snug/client";
import { eventually, PATIENCE_MS, useServer } from "./kit.js";

const server = useServer();
const never = () => assert.fail("the block ran");

test("a slot is held for its block, and released however that ends", async () => {
  const plan = await server.slotPlan();
  const snug = server.client();
  const left = () => server.left(plan, "ada", "chat");
  assert.deepEqual(await snug.slot(plan, "ada", { action: "chat" }, left), { cost: 99, slots: 0 });
  const failing = () => Promise.reject(new Error("broken"));
  await assert.rejects(snug.slot(plan, "ada", { action: "chat" }, failing), /broken/);
  assert.deepEqual(await left(), { cost: 98, slots: 1 });
});

test("a caller waits for a slot, until its time is up or it aborts", async () => {
  const plan = await server.slotPlan();
  const snug = server.client();
  const { waiter } = await snug.slot(plan, "ada", async () => {
    const started = performance.now();
    const error = await snug.slot(plan, "ada", { waitMs: 300 }, never).catch((error) => error);
    assert.ok(error instanceof RateLimited);
    assert.equal(error.decision.allowed, false);
    assert.ok(performance.now() - started >= 300);

    const signal = AbortSignal.timeout(100);
    await assert.rejects(snug.slot(plan, "ada", { waitMs: PATIENCE_MS, signal }, never), { name: "TimeoutError" });

    const tries = server.relay.count(`${plan}/check`);
    const waiter = snug.slot(plan, "ada", { waitMs: PATIENCE_MS }, () => "my turn");
    await eventually(() => server.relay.count(`${plan}/check`) >= tries + 2, true);
    return { waiter };
  });
  assert.equal(await waiter, "my turn");
});

test("a cost that can never fit is not waited for", async () => {
  const plan = await server.slotPlan();
  await assert.rejects(server.client().slot(plan, "ada", { cost: 101, waitMs: PATIENCE_MS }, never), RateLimited);
  assert.equal(server.relay.count(`${plan}/check`), 1);
});

test("an abort while the check is on its way frees the slot", async () => {
  const plan = await server.slotPlan();
  const stop = new AbortController();
  const reply = server.relay.holdReply("/check");
  const slot = server.client().slot(plan, "ada", { signal: stop.signal }, never);
  const passOn = await reply;
  stop.abort();
  passOn();
  await assert.rejects(slot, { name: "AbortError" });
  assert.equal((await server.left(plan, "ada")).slots, 1);
});

test("a slot is renewed past its lease, and through a failed renewal", async (t) => {
  const plan = await server.slotPlan(5);
  const relay = await server.newRelay(t);
  const snug = server.client({ url: relay.url });
  await snug.slot(plan, "ada", async ({ decision }) => {
    relay.cut();
    await eventually(() => snug.logged.length > 0, true);
    relay.port = server.relay.port;
    await eventually(() => Date.now() > Date.parse(decision.reply.slot_expires_at) + 2500, true);
    assert.equal((await server.left(plan, "ada")).slots, 0);
  });
  assert.match(snug.logged[0].message, /could not renew/);
  assert.equal((await server.left(plan, "ada")).slots, 1);
});

test("a lease of a year is not renewed at once", async () => {
  const plan = await server.slotPlan(366 * 86400);
  await server.client().slot(plan, "ada", () => server.left(plan, "ada"));
  assert.equal(server.relay.count(`${plan}/renew`), 0);
});

test("a slot that is handed to a stream ends with it, unless its block throws", async () => {
  const plan = await server.slotPlan();
  const snug = server.client();
  const stream = await snug.slot(plan, "ada", (slot) => slot.handTo(new Blob(["hello"]).stream()));
  assert.equal((await server.left(plan, "ada")).slots, 0);
  assert.equal(await new Response(stream).text(), "hello");
  await eventually(() => server.left(plan, "ada"), { cost: 99, slots: 1 });

  const failing = async (slot) => {
    const response = slot.handTo(new Response("hello"));
    setImmediate(() => response.body.cancel());
    throw new Error("broken");
  };
  await assert.rejects(snug.slot(plan, "ada", failing), /broken/);
  assert.deepEqual(await server.left(plan, "ada"), { cost: 98, slots: 1 });
});

test("a stream that is never read does not keep its slot", async (t) => {
  const plan = await server.slotPlan();
  let isCancelled = false;
  await server.client().slot(plan, "ada", (slot) => {
    t.mock.timers.enable({ apis: ["setTimeout"] });
    slot.handTo(new ReadableStream({ cancel: () => (isCancelled = true) }));
    t.mock.timers.tick(60_000);
    t.mock.timers.reset();
  });
  await eventually(() => server.left(plan, "ada"), { cost: 99, slots: 1 });
  assert.ok(isCancelled);
});

test("cost can be given back after the slot has ended", async () => {
  const plan = await server.slotPlan();
  const slot = await server.client().slot(plan, "ada", { cost: 30 }, (slot) => slot);
  slot.giveBack(20);
  await eventually(() => server.left(plan, "ada"), { cost: 90, slots: 1 });
});

test("a block gives cost back, and too much still frees the slot", async () => {
  const plan = await server.slotPlan();
  const snug = server.client();
  await snug.slot(plan, "ada", { cost: 30 }, (slot) => slot.giveBack(20));
  assert.deepEqual(await server.left(plan, "ada"), { cost: 90, slots: 1 });
  await snug.slot(plan, "ada", { cost: 30 }, (slot) => slot.giveBack(31));
  assert.deepEqual(await server.left(plan, "ada"), { cost: 60, slots: 1 });
  assert.equal(snug.logged[0].cause.code, "invalid_cost");
});
