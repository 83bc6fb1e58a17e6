import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { RateLimited, Unavailable } from "@snug/client";
import { eventually, PATIENCE_MS, Server, tally, useServer } from "./kit.js";
import { Relay } from "./relay.js";

const server = useServer();
const never = () => assert.fail("the block ran");

test("with Snug stopped, checks fail open or closed, and recover when it is back", async () => {
  const plan = await server.slotPlan();
  const open = server.client();
  const closed = server.client({ failClosed: true });
  await server.whileStopped(async () => {
    const decision = await open.check(plan, "ada");
    assert.deepEqual([decision.allowed, decision.degraded, decision.headers], [true, true, {}]);
    assert.equal(await open.slot(plan, "ada", (slot) => slot.decision.degraded), true);
    assert.equal((await closed.check(plan, "ada")).allowed, false);
    await assert.rejects(closed.slot(plan, "ada", never), RateLimited);
  });
  assert.equal((await open.check(plan, "ada")).degraded, false);
  assert.equal(open.logged.length, 1);
});

test("with Snug frozen, a check gives up after 250 ms", async () => {
  const plan = await server.plan(10);
  await server.whileFrozen(async () => {
    const snug = server.client({ checkTimeoutMs: undefined });
    assert.equal((await snug.check(plan, "ada")).degraded, true);
    assert.match(snug.logged[0].cause.message, /did not answer in 250 ms/);
  });
});

test("a check whose reply is lost is not repeated", async () => {
  const plan = await server.slotPlan();
  server.relay.loseReply("/check");
  assert.equal((await server.client().check(plan, "ada")).degraded, true);
  assert.equal(server.relay.count(`${plan}/check`), 1);
  assert.equal((await server.left(plan, "ada")).cost, 99);
});

test("after a pause, a check on a stale connection is sent again, and is charged once", async (t) => {
  const plan = await server.plan(100);
  const relay = await server.newRelay(t);
  const snug = server.client({ url: relay.url });
  const burst = () => Promise.all(Array.from({ length: 10 }, () => snug.check(plan, "ada")));
  await burst();

  relay.forgetConnections();
  await sleep(1100);
  assert.deepEqual(tally((await burst()).map(({ degraded }) => degraded)), { false: 10 });

  await sleep(1100);
  relay.loseReply("/check");
  assert.equal((await snug.check(plan, "ada")).remaining, 79);
  assert.equal((await server.stats(plan)).total_checks, 21);
});

test("a connection that opens too slowly for one check is used by a later one", async (t) => {
  const plan = await server.slotPlan();
  const relay = await server.newRelay(t);
  relay.delays.connectMs = 1000;
  const snug = server.client({ url: relay.url, checkTimeoutMs: undefined });
  assert.equal((await snug.check(plan, "ada")).degraded, true);
  await eventually(async () => (await snug.check(plan, "bob")).degraded, false);
  // Its late answer took a slot, which no one else would free.
  await eventually(() => server.left(plan, "ada"), { cost: 99, slots: 1 });
});

test("when a call times out, all the checks that wait are degraded with it", async (t) => {
  const plan = await server.plan(10);
  const relay = await server.newRelay(t);
  const snug = server.client({ url: relay.url, checkTimeoutMs: undefined });
  await server.whileFrozen(async () => {
    const decisions = await Promise.all(Array.from({ length: 2000 }, (_, index) => snug.check(plan, index)));
    assert.deepEqual(tally(decisions.map(({ degraded }) => degraded)), { true: 2000 });
  });
  assert.ok(relay.requests.length <= 4);
});

test("a failed release is logged, and not thrown", async (t) => {
  const relay = await server.newRelay(t);
  const snug = server.client({ url: relay.url });
  assert.equal(await snug.slot(await server.slotPlan(), "ada", () => (relay.cut(), "done")), "done");
  assert.match(snug.logged[0].message, /could not release/);
});

test("the meter's calls ride out a restart", async () => {
  const metric = await server.metric();
  const snug = server.client();
  const calls = await server.whileStopped(async () => {
    snug.record(metric, 1);
    const calls = [snug.flush({ timeoutMs: PATIENCE_MS }), snug.reserve(metric, 5, (hold) => hold.add(metric, 2))];
    assert.equal(await snug.flush({ timeoutMs: 200 }), false);
    return calls;
  });
  await Promise.all(calls);
  assert.deepEqual(await server.quota(metric), { used: "3", reserved: "0" });
});

test("the meter never fails open, and reports events when its retries are over", async () => {
  const metric = await server.metric();
  const snug = server.client({ meterTimeoutMs: 300 });
  await server.whileStopped(async () => {
    await assert.rejects(snug.reserve(metric, 5, never), Unavailable);
    snug.record(metric, 1);
    await eventually(() => snug.lost.map(({ reason }) => reason), ["unavailable"]);
  });
});

test("what a commit could not deliver can be sent again, and counts once", async () => {
  const metric = await server.metric();
  const snug = server.client({ meterTimeoutMs: 3000 });
  const reply = server.relay.holdReply("/commit");
  await assert.rejects(
    snug.reserve(metric, 5, { user: "acme" }, (hold) => hold.add(metric, 3)),
    Unavailable,
  );
  await reply;
  const events = snug.lost.map(({ event }) => event);
  assert.equal((await server.api.post("/api/v1/meter/events", { body: { events } })).duplicates, 1);
  assert.equal(await server.usage(metric, "acme"), "3");
});

test("with Snug frozen, closing ends in time and reports every event", async () => {
  const metric = await server.metric();
  const snug = server.client();
  await server.whileFrozen(async () => {
    for (let count = 0; count < 1500; count++) snug.record(metric, 1);
    const started = performance.now();
    await snug.close({ timeoutMs: 200 });
    assert.ok(performance.now() - started < PATIENCE_MS / 2);
  });
  assert.equal(snug.lost.filter(({ reason }) => reason === "closed").length, 1500);
});

test("with its Redis down, Snug's 503 makes a check degraded", async (t) => {
  const deadEnd = new Relay();
  await deadEnd.start();
  t.after(() => deadEnd.stop());
  const ailing = new Server();
  const redis = deadEnd.url.replace("http", "redis");
  Object.assign(ailing.env, { SNUG_REDIS_URL: redis, RATE_LIMIT_ENABLED: "false", SNUG_LOG: "off" });
  await ailing.open();
  t.after(() => ailing.close());

  const snug = ailing.client();
  assert.equal((await snug.check(await ailing.plan(10), "ada")).degraded, true);
  assert.equal(snug.logged[0].cause.status, 503);
});
