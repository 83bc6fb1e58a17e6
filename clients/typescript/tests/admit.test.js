import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { NotAdmitted } from "@snug/client";
import { eventually, useServer } from "./kit.js";

const server = useServer();

async function setUp(leaseSeconds) {
  const plan = await server.slotPlan(leaseSeconds);
  const metric = await server.metric({ quota: { hard_limit: 50 } });
  const state = async (user) => ({ ...(await server.left(plan, user)), ...(await server.quota(metric, user)) });
  return { snug: server.client(), plan, metric, state };
}

test("a key's request takes two calls, and pays for what it used", async (t) => {
  const { plan, metric, state } = await setUp();
  const { secret } = await server.api.post("/api/v1/keys", { body: { name: "app", sub: "acme", access: "none" } });
  const relay = await server.newRelay(t);
  const options = { key: secret, plan, cost: "units", metric, units: 40 };
  await server.client({ url: relay.url }).admit(options, async (ticket) => {
    assert.deepEqual([ticket.userId, ticket.degraded], ["acme", false]);
    assert.ok(Object.keys(ticket.headers).some((name) => name.includes("ratelimit")));
    assert.deepEqual(await state("acme"), { cost: 60, slots: 0, used: "0", reserved: "40" });
    ticket.add(metric, "6.5");
  });
  assert.deepEqual(await state("acme"), { cost: 93, slots: 1, used: "6.5", reserved: "0" });
  assert.equal(relay.requests.length, 2);
});

test("a refusal makes a reply, and leaves nothing spent", async () => {
  const { snug, plan, metric, state } = await setUp();
  const refusal = async (options) => {
    const error = await snug.admit(options, assert.fail).catch((thrown) => thrown);
    assert.ok(error instanceof NotAdmitted, error);
    const reply = error.toResponse();
    return [reply.status, (await reply.json()).error, reply.headers.has("retry-after")];
  };
  assert.deepEqual(await refusal({ key: null, plan }), [401, "bad_key", false]);
  assert.deepEqual(await refusal({ plan }), [401, "bad_key", false]);
  assert.deepEqual(await refusal({ user: "ada", plan, feature: "sso" }), [403, "feature", false]);
  assert.deepEqual(await refusal({ user: "ada", plan, metric, units: 51 }), [402, "budget", true]);
  await snug.admit({ user: "ada", plan, cost: 5 }, async (ticket) => {
    assert.deepEqual(await refusal({ user: "ada", plan, metric, units: 1 }), [429, "rate", true]);
    ticket.costUsed(0);
  });
  assert.deepEqual(await state("ada"), { cost: 100, slots: 1, used: "0", reserved: "0" });
});

test("a block that throws is billed for what it added", async () => {
  const { snug, plan, metric, state } = await setUp();
  const block = (ticket) => {
    ticket.add(metric, 70);
    throw new RangeError();
  };
  await assert.rejects(snug.admit({ user: "ada", plan, metric, units: 10 }, block), RangeError);
  assert.deepEqual(await state("ada"), { cost: 99, slots: 1, used: "70", reserved: "0" });
});

test("a stream keeps its slot past a lease, and is settled when its reader leaves", async () => {
  const { snug, plan, metric, state } = await setUp(2);
  const reply = await snug.admit({ user: "ada", plan, metric, units: 10 }, (ticket) => {
    const pull = (controller) => {
      ticket.add(metric, 1);
      controller.enqueue("word");
    };
    return ticket.handTo(new ReadableStream({ pull }, { highWaterMark: 0 }));
  });
  const reader = reply.getReader();
  await reader.read();
  await sleep(2500);
  assert.deepEqual(await state("ada"), { cost: 99, slots: 0, used: "0", reserved: "10" });
  await reader.cancel();
  await eventually(() => state("ada"), { cost: 99, slots: 1, used: "1", reserved: "0" });
});

test("one bad event loses no other, and keeps nothing held", async () => {
  const { snug, plan, metric, state } = await setUp();
  const block = (ticket) => {
    ticket.add(metric, 3);
    ticket.add("no-such-metric", 1);
  };
  await assert.rejects(snug.admit({ user: "ada", plan, metric, units: 10 }, block), { status: 400 });
  assert.deepEqual(await state("ada"), { cost: 99, slots: 1, used: "3", reserved: "0" });
  assert.deepEqual(
    snug.lost.map(({ event }) => event.metric),
    ["no-such-metric"],
  );
});

test("with no hold, what is added is recorded for the user", async () => {
  const { snug, plan, metric, state } = await setUp();
  await snug.admit({ user: "ada", plan }, (ticket) => ticket.add(metric, 4));
  await snug.flush();
  assert.deepEqual(await state("ada"), { cost: 99, slots: 1, used: "4", reserved: "0" });
});
