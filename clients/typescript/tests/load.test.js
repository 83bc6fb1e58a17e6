// The queue of checks, and the memory of denials.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { block, tally, useServer } from "./kit.js";

const server = useServer();
const outcome = ({ allowed, degraded, overloaded }) =>
  overloaded ? "overloaded" : degraded ? "degraded" : allowed ? "allowed" : "denied";
const outcomes = async (count, check) =>
  tally((await Promise.all(Array.from({ length: count }, (_, index) => check(index)))).map(outcome));

/** A client whose calls can be counted. */
async function watched(t, options) {
  const relay = await server.newRelay(t);
  return { relay, snug: server.client({ url: relay.url, ...options }), calls: () => relay.count("/check") };
}

test("checks that wait go in batches of 100, with their headers", async (t) => {
  const plan = await server.plan(10);
  const { snug, calls } = await watched(t);
  const decisions = await Promise.all(Array.from({ length: 304 }, (_, index) => snug.check(plan, index)));
  assert.equal(calls(), 4 + 3);
  assert.deepEqual(Object.keys(decisions[303].headers).sort(), Object.keys(decisions[0].headers).sort());
  assert.equal(decisions[303].headers["ratelimit-remaining"], "9");
  assert.deepEqual(Object.keys(decisions[303].reply), Object.keys(decisions[0].reply));
});

test("time in the queue counts against no limit", async (t) => {
  const plan = await server.plan(1);
  const { snug, relay } = await watched(t, { checkTimeoutMs: 3000 });
  // Four rounds of calls then take longer than one call may.
  relay.delays.replyMs = 800;
  assert.deepEqual(await outcomes(1200, (index) => snug.check(plan, index)), { allowed: 1200 });
});

test("nor does time for which the event loop is busy, before a call is written or after", async () => {
  const plan = await server.plan(1);
  const snug = server.client({ url: server.url, checkTimeoutMs: 1000 });
  const pending = outcomes(50, () => snug.check(plan, "ada"));
  for (let turn = 0; turn < 3; turn++) {
    block(1100);
    await setImmediate();
  }
  assert.deepEqual(await pending, { allowed: 1, denied: 49 });
});

test("a full queue denies", async () => {
  const plan = await server.plan(10);
  const snug = server.client();
  const expected = { allowed: 10, denied: 9994, overloaded: 96 };
  assert.deepEqual(await outcomes(10_100, () => snug.check(plan, "ada")), expected);
});

test("one check's bad input fails none of its neighbours", async () => {
  const plan = await server.plan(10);
  const snug = server.client();
  const good = () => outcomes(5, () => snug.check(plan, "ada"));
  const before = good();
  const bad = [
    [["nothing", "ada"], { status: 404, code: "plan_not_found" }],
    [[plan, "two words"], { status: 400, code: "invalid_subject" }],
    [[plan, "\ud800"], { status: 400, code: "invalid_subject" }],
    [[plan, "x".repeat(5_000_000)], { status: 400, code: "invalid_subject" }],
    [[plan, "ada", { cost: -1 }], { status: 400, code: "invalid_cost" }],
    [[plan, "ada", { cost: 0.5 }], TypeError],
    [[plan, "ada", { action: 7 }], TypeError],
    [[plan, "ada", { force: "yes" }], TypeError],
    [[plan, "ada", { idempotencyKey: "k".repeat(300) }], { status: 400 }],
  ].map(([check, expected]) => assert.rejects(snug.check(...check), expected));
  assert.deepEqual(await Promise.all([before, good()]), [{ allowed: 5 }, { allowed: 5 }]);
  await Promise.all(bad);
});

/** Stops the clock by which denials age. */
function stopClock(t) {
  t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
  return (ms) => t.mock.timers.tick(ms);
}

test("a denial answers checks of its cost or more, but none that is forced, keyed or of another action", async (t) => {
  const plan = await server.plan(10);
  const { snug, calls } = await watched(t);
  stopClock(t);
  const asks = async (options) => {
    const before = calls();
    return [outcome(await snug.check(plan, "ada", options)), calls() > before];
  };
  await asks({ cost: 8 });
  assert.deepEqual(await asks({ cost: 5 }), ["denied", true]);
  assert.deepEqual(await asks({ cost: 5 }), ["denied", false]);
  assert.deepEqual(await asks({ cost: 6 }), ["denied", false]);
  assert.deepEqual(await asks({ cost: 5, idempotencyKey: "key" }), ["denied", true]);
  assert.deepEqual(await asks({ cost: 5, action: "other" }), ["allowed", true]);
  assert.deepEqual(await asks({ cost: 5, force: true }), ["allowed", true]);
});

test("a cost that can never pass is told so after a denial, and is remembered too", async (t) => {
  const plan = await server.plan(10);
  const { snug, calls } = await watched(t);
  stopClock(t);
  await snug.check(plan, "ada", { cost: 10 });
  for (let round = 0; round < 3; round++) {
    assert.ok((await snug.check(plan, "ada")).retryAfterMs > 0);
    assert.equal((await snug.check(plan, "ada", { cost: 11 })).reply.exceeds_capacity, true);
    await assert.rejects(snug.check(plan, "bob", { cost: 10_001 }), { code: "invalid_cost" });
  }
  assert.equal(calls(), 4);
});

test("once a denial is stale, one check asks and the others share its answer", async (t) => {
  const tick = stopClock(t);
  for (const plan of [await server.plan(1), await server.slotPlan()]) {
    const { snug, calls } = await watched(t);
    await outcomes(2, () => snug.check(plan, "ada").then(() => snug.check(plan, "ada")));
    await snug.check(plan, "ada");
    const before = calls();
    tick(1000);
    assert.deepEqual(await outcomes(500, () => snug.check(plan, "ada")), { denied: 500 });
    assert.equal(calls() - before, 1);
  }
});

test("a denial whose wait is over turns no one away", async (t) => {
  const plan = await server.plan(0, { limits: { max_requests: 1000, window_seconds: 2 } });
  const snug = server.client();
  const tick = stopClock(t);
  await snug.check(plan, "ada", { cost: 1200, force: true });
  const { allowed, retryAfterMs = 0 } = await snug.check(plan, "ada");
  await sleep(retryAfterMs + 200);
  tick(allowed ? 0 : retryAfterMs);
  assert.deepEqual(await outcomes(50, () => snug.check(plan, "ada")), { allowed: 50 });
});

test("while Snug is down a denial counts down, is tried once a second, and ends at its reset", async (t) => {
  for (const [headers_mode, name, pattern] of [
    ["standard", "ratelimit-reset", /\d+/],
    ["structured", "ratelimit", /(?<=t=)\d+/],
  ]) {
    const plan = await server.plan(1, { headers_mode });
    const { snug, relay } = await watched(t);
    const tick = stopClock(t);
    await snug.check(plan, "ada");
    const first = await snug.check(plan, "ada");
    relay.cut();
    tick(100_000);
    const later = await snug.check(plan, "ada");
    assert.deepEqual([outcome(later), later.retryAfterMs], ["denied", first.retryAfterMs - 100_000]);
    assert.equal(later.resetAfterSeconds, first.resetAfterSeconds - 100);
    assert.equal(Number(pattern.exec(later.headers[name])), later.resetAfterSeconds);

    const tries = relay.refused;
    for (const ms of [999, 1, 999]) {
      tick(ms);
      assert.deepEqual(await outcomes(20, () => snug.check(plan, "ada")), { denied: 20 });
    }
    assert.equal(relay.refused - tries, 1);
    tick(86_400_000);
    assert.equal(outcome(await snug.check(plan, "ada")), "degraded");
    t.mock.timers.reset();
  }
});

test("the client's own refund or release forgets a denial, even one that is on its way", async (t) => {
  const { snug, relay } = await watched(t);
  stopClock(t);
  const id = await server.plan(1);
  const { consumeToken } = await snug.check(id, "ada");
  assert.equal((await snug.check(id, "ada")).allowed, false);
  const refund = { path: { id }, body: { subject: "ada", consume_token: consumeToken } };
  await snug.api.post("/api/v1/throttle/plans/{id}/refund", refund);
  assert.equal((await snug.check(id, "ada")).allowed, true);

  const plan = await server.slotPlan();
  const { denied, passOn } = await snug.slot(plan, "ada", async () => {
    const reply = relay.holdReply("/check");
    return { denied: snug.check(plan, "ada"), passOn: await reply };
  });
  passOn();
  assert.equal((await denied).allowed, false);
  assert.equal((await snug.check(plan, "ada")).allowed, true);
});

test("the memory keeps the latest 10,000 subjects", async (t) => {
  const plan = await server.plan(1);
  const { snug, calls } = await watched(t);
  stopClock(t);
  const deny = (subject) => snug.check(plan, subject, { cost: 2 });
  await deny("oldest");
  await deny("next");
  await outcomes(9999, deny);
  const before = calls();
  await deny("next");
  assert.equal(calls(), before);
  await deny("oldest");
  assert.equal(calls(), before + 1);
});
