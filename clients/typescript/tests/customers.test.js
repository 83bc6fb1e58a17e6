import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { rateLimit } from "@snug/client/fetch";
import { eventually, PATIENCE_MS, useServer } from "./kit.js";

const METER = "/api/v1/meter";
const server = useServer();

const createPackage = (body) => server.api.post(`${METER}/packages`, { body });
const updateCustomer = (id, body) => server.api.patch(`${METER}/customers/{id}`, { path: { id }, body });

/** Gives a plan that follows subscriptions, and has found that the customer is suspended. */
async function suspend(subject) {
  const id = await server.plan(10_000, { customer_prefix: "" });
  await server.client().check(id, subject, { cost: 5000 });
  await updateCustomer(subject, { suspended: true });
  const check = () => server.api.post("/api/v1/throttle/plans/{id}/check", { path: { id }, body: { subject } });
  await eventually(async () => (await check()).allowed, false);
  return id;
}

test("a sign-up bills its fee and gives its features", async () => {
  const snug = server.client();
  const features = { "large-model": true, projects: 10 };
  await createPackage({ id: "pro", fee: "19.99", seat_fee: "0.10", features });
  assert.equal((await snug.subscribe("acme", "pro", { dryRun: true })).statements[0].total, "20.09");
  const [{ id, number, total }] = (await snug.subscribe("acme", "pro", { seats: 3 })).statements;
  assert.deepEqual([number, total], [1, "20.29"]);
  assert.deepEqual((await snug.customer("acme")).features, features);
  const upcoming = await snug.api.get(`${METER}/customers/{id}/upcoming`, { path: { id: "acme" } });
  assert.equal(upcoming.statements[0].total, "20.29");
  const body = { payment: { status: "paid" } };
  assert.deepEqual((await snug.api.patch(`${METER}/statements/{id}`, { path: { id }, body })).payment, body.payment);

  assert.equal((await snug.cancelSubscription("acme")).subscription.pending.package, null);
  const ended = await snug.cancelSubscription("acme", { when: "now", prorate: false });
  assert.deepEqual([ended.subscription, ended.features, ended.statements], [null, {}, []]);
  const anchored = await snug.subscribe(42, "pro", { billingAnchor: new Date("2025-01-15T12:00:00Z") });
  assert.match(anchored.subscription.cycle_end, /-15T12:00:00Z$/);
});

test("a change whose reply is lost is made once", async (t) => {
  const relay = await server.newRelay(t);
  const snug = server.client({ url: relay.url });
  await createPackage({ id: "basic", fee: 5 });
  relay.loseReply("/subscription");
  assert.equal((await snug.subscribe("unlucky", "basic")).subscription.package, "basic");
  relay.loseReply("/subscription");
  assert.equal((await snug.cancelSubscription("unlucky", { when: "now", prorate: false })).subscription, null);
  assert.equal(relay.count("/subscription"), 4);
  const { statements } = await server.api.get(`${METER}/statements`, { query: { user_id: "unlucky" } });
  assert.deepEqual(
    statements.map(({ total }) => total),
    ["5"],
  );
});

test("packages have versions, and refusals have codes", async () => {
  const snug = server.client();
  const trial = { path: { id: "trial" } };
  await assert.rejects(snug.subscribe("curious", "trial"), { code: "package_not_found" });
  await createPackage({ id: "trial", trial: { days: 14 } });
  await snug.api.patch(`${METER}/packages/{id}`, { ...trial, body: { trial: { days: 7 } } });
  assert.equal((await snug.api.post(`${METER}/packages/{id}/migrate`, trial)).version, 2);
  await snug.subscribe("curious", "trial");
  await assert.rejects(snug.api.delete(`${METER}/packages/{id}`, trial), { code: "package_in_use" });
  await snug.cancelSubscription("curious");
  await assert.rejects(snug.subscribe("curious", "trial"), { code: "trial_used" });
});

test("a fraction in features or metadata stays a number, and an amount stays text", async () => {
  const metadata = { shares: [0.1, "0.1", null, 1.5e-7], nested: { large: 2.5e30 } };
  assert.deepEqual((await updateCustomer("exact", { metadata })).metadata, metadata);
  await server.metric({ name: "features" });
  const made = await createPackage({ id: "half", features: { share: 0.5 }, prices: { features: { per_unit: "0.5" } } });
  assert.deepEqual([made.features.share, made.prices.features.per_unit], [0.5, "0.5"]);
  await assert.rejects(createPackage({ id: "rounded", fee: 0.1 }), TypeError);
});

test("nothing waits for a suspended customer, or names a time to it", { timeout: PATIENCE_MS }, async () => {
  const [snug, plan] = [server.client(), await suspend("late")];
  const wait = { waitMs: 2 * PATIENCE_MS };
  const { allowed, reason, retryAfterMs, waitedMs } = await snug.check(plan, "late", wait);
  assert.deepEqual([allowed, reason, retryAfterMs, waitedMs], [false, "suspended", undefined, 0]);
  await assert.rejects(snug.slot(plan, "late", wait, assert.fail), { name: "RateLimited", reason: "suspended" });

  const handler = rateLimit({ snug, plan, subject: () => "late", maxWaitMs: wait.waitMs }, assert.fail);
  const reply = await handler(new Request("http://localhost/"));
  assert.deepEqual([reply.status, reply.headers.get("retry-after")], [429, null]);
  assert.deepEqual(await reply.json(), { error: "rate_limited", message: "this customer is suspended" });
});

test("a suspension is remembered for a second, even in an outage", async (t) => {
  const [relay, plan] = [await server.newRelay(t), await suspend("paused")];
  const snug = server.client({ url: relay.url });
  for (let call = 0; call < 20; call++) assert.equal((await snug.check(plan, "paused")).reason, "suspended");
  assert.ok(relay.count("/check") < 10);
  await updateCustomer("paused", { suspended: false });
  relay.cut();
  await sleep(1010);
  assert.equal((await snug.check(plan, "paused")).degraded, true);
});

test("the meter refuses a suspended customer all but overage", async () => {
  const [snug, metric, user] = [server.client(), await server.metric(), "barred"];
  await updateCustomer(user, { suspended: true });
  await assert.rejects(snug.reserve(metric, 1, { user }, assert.fail), { name: "QuotaExceeded", reason: "suspended" });
  snug.record(metric, 5, { user });
  snug.record(metric, 7, { user, allowOverage: false });
  await snug.flush();
  const lost = snug.lost.map(({ event, reason, message }) => [event.units, reason, message]);
  assert.deepEqual(lost, [["7", "rejected", "this customer is suspended"]]);
  assert.equal(await server.usage(metric, user), "5");
});
