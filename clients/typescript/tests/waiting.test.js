// Waiting in line.

import assert from "node:assert/strict";
import { test } from "node:test";
import { rateLimit } from "@snug/client/fetch";
import { FRAMEWORKS, serve } from "./apps.js";
import { eventually, PATIENCE_MS, useServer } from "./kit.js";

const server = useServer();
const never = () => assert.fail("the block ran");
const patient = { waitMs: PATIENCE_MS };
const checks = async (plan) => (await server.stats(plan)).total_checks;
const refunds = async (plan) => (await server.stats(plan)).total_refunded;
const slots = (count, leaseSeconds) => ({
  extra_limits: [{ name: "slots", algorithm: "concurrency", max_requests: count, window_seconds: leaseSeconds }],
});
const settle = (verb, id, { consumeToken }) =>
  server.api.post(`/api/v1/throttle/plans/{id}/${verb}`, {
    path: { id },
    body: { subject: "ada", consume_token: consumeToken },
  });

/** It holds one token. */
function bucket(perMinute, fields) {
  return server.plan(1, { limits: { max_requests: perMinute, window_seconds: 60, burst: 1 }, ...fields });
}

async function emptied(perMinute, fields) {
  const plan = await bucket(perMinute, fields);
  const first = await server.client().check(plan, "ada");
  if (first.reply.slot_expires_at) await settle("release", plan, first);
  return plan;
}

test("callers go in order, at the plan's rate, with one check each", async (t) => {
  const plan = await bucket(1200);
  const relay = await server.newRelay(t);
  const snug = server.client({ url: relay.url });
  const numbers = [...Array(20).keys()];
  const started = performance.now();
  const turns = [];
  const call = async (number) => {
    const { allowed, waitedMs, reply } = await snug.check(plan, "ada", patient);
    assert.ok(allowed && waitedMs === reply.wait_ms);
    assert.ok(performance.now() - started >= number * 50 - 5);
    turns.push(number);
  };
  await Promise.all(numbers.map(call));
  assert.deepEqual(turns, numbers);
  assert.deepEqual([await checks(plan), relay.count("/check")], [20, 2]);
});

test("each check of a batch has its own wait", async () => {
  const plan = await emptied(30);
  const snug = server.client();
  const check = async (subject, waitMs) => (await snug.check(plan, subject, { waitMs })).allowed;
  const allowed = [check("bob", 10), check("ada", 10), check("ada", PATIENCE_MS), check("ada", 10)];
  assert.deepEqual(await Promise.all(allowed), [true, false, true, false]);
});

test("a cached denial answers only those that cannot wait long enough", async () => {
  const plan = await emptied(30);
  // Shorter than the wait, which it must not cover.
  const snug = server.client({ checkTimeoutMs: 1000 });
  assert.equal((await snug.check(plan, "ada")).allowed, false);
  assert.equal((await snug.check(plan, "ada", { waitMs: 10 })).allowed, false);
  assert.equal(await checks(plan), 2);
  const { waitedMs, reply } = await snug.slot(plan, "ada", patient, (slot) => slot.decision);
  assert.ok(waitedMs > 0 && waitedMs === reply.wait_ms);
  assert.deepEqual([await checks(plan), await refunds(plan)], [3, 0]);
});

test("a check whose turn is too late is denied at once, but a slot waits for a refund", async () => {
  const plan = await server.plan(1);
  const first = await server.client().check(plan, "ada", { waitMs: Infinity });
  const { allowed, waitedMs } = await server.client().check(plan, "ada", patient);
  assert.deepEqual([allowed, waitedMs], [false, 0]);
  const waiter = server.client().slot(plan, "ada", patient, (slot) => slot.decision);
  await eventually(async () => (await checks(plan)) > 2, true);
  await settle("refund", plan, first);
  assert.ok((await waiter).waitedMs > 0);
});

test("a window is asked again, but not with a key", async () => {
  const plan = await server.plan(1, { limits: { max_requests: 1, window_seconds: 2, algorithm: "sliding_window" } });
  const snug = server.client();
  await snug.check(plan, "ada");
  assert.equal((await snug.check(plan, "ada", { ...patient, idempotencyKey: "once" })).allowed, false);
  const { allowed, waitedMs, reply } = await snug.check(plan, "ada", patient);
  assert.ok(allowed && waitedMs > 0 && reply.wait_ms === 0);
  assert.ok((await checks(plan)) <= 6);
});

test("a long wait joins the line once that is in reach", async () => {
  const plan = await server.plan(1, { limits: { max_requests: 1, window_seconds: 61 } });
  const snug = server.client();
  await snug.check(plan, "ada");
  const stop = new AbortController();
  const waiter = snug.check(plan, "ada", { waitMs: 120_000, signal: stop.signal });
  await eventually(async () => (await server.stats(plan)).total_allowed, 2);
  stop.abort();
  await assert.rejects(waiter, { name: "AbortError" });
  assert.ok((await checks(plan)) <= 4);
});

test("a slot is renewed in line, and then left to the check's caller", async () => {
  const plan = await emptied(15, slots(1, 3));
  const decision = await server.client().check(plan, "ada", patient);
  assert.equal((await settle("release", plan, decision)).released, true);
});

test("an abort gives back the place and the slot", async () => {
  const plan = await emptied(2, slots(1, 600));
  const snug = server.client();
  const stop = new AbortController();
  const waiter = snug.slot(plan, "ada", { waitMs: 60_000, signal: stop.signal }, never);
  await eventually(async () => (await server.left(plan, "ada")).slots, 0);
  stop.abort();
  await assert.rejects(waiter, { name: "AbortError" });
  assert.deepEqual([await refunds(plan), (await server.left(plan, "ada")).slots], [1, 1]);
  assert.ok((await snug.check(plan, "ada")).retryAfterMs <= 30_000);
});

for (const framework of Object.keys(FRAMEWORKS)) {
  test(`${framework}: a request is held until its turn`, async (t) => {
    const plan = await bucket(300);
    const app = await serve(t, framework, { snug: server.client(), plan, maxWaitMs: PATIENCE_MS });
    const started = performance.now();
    const statuses = await Promise.all([1, 2, 3].map(async () => (await app.get("/?user=ada")).status));
    assert.ok(performance.now() - started >= 395);
    assert.deepEqual([statuses, await checks(plan)], [[200, 200, 200], 3]);
  });

  test(`${framework}: a turn that is too late is a 429, and a caller that leaves gives back its place`, async (t) => {
    const plan = await emptied(2);
    const snug = server.client();
    const app = await serve(t, framework, { snug, plan, maxWaitMs: 45_000 });
    const stop = new AbortController();
    const leaving = app.get("/?user=ada", { signal: stop.signal });
    await eventually(() => checks(plan), 2);
    assert.equal((await app.get("/?user=ada")).status, 429);
    stop.abort();
    await assert.rejects(leaving);
    await eventually(() => refunds(plan), 1);
    assert.deepEqual([app.served, snug.logged], [[], []]);
  });
}

test("middleware refuses a wait with no bound", () => {
  for (const maxWaitMs of [-1, Infinity, NaN]) {
    assert.throws(() => rateLimit({ snug: server.client(), plan: "api", maxWaitMs }, never), RangeError);
  }
});
