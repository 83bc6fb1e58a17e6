import assert from "node:assert/strict";
import { test } from "node:test";
import { block, eventually, PATIENCE_MS, useServer } from "./kit.js";

const server = useServer();
const patiently = { timeoutMs: PATIENCE_MS };
const summary = (lost) => lost.map(({ event, reason }) => `${event.units} ${reason}`).sort();

test("events are sent in the background, as they were when recorded", async () => {
  const metric = await server.metric({ dimensions: ["model"] });
  const dimensions = { model: "small" };
  const before = Date.now();
  server.client().record(metric, "0.25", { user: "acme", dimensions });
  const after = Date.now();
  dimensions.model = "large";
  await eventually(() => server.usage(metric, "acme"), "0.25");
  const [event] = await server.events(metric, "acme");
  assert.deepEqual(event.dimensions, { model: "small" });
  assert.ok(before <= Date.parse(event.timestamp) && Date.parse(event.timestamp) <= after);
});

test("more events than a batch takes count once each, though a reply is lost", async () => {
  const metric = await server.metric();
  const snug = server.client();
  server.relay.loseReply("POST /api/v1/meter/events");
  for (let count = 0; count < 1500; count++) snug.record(metric, 1);
  assert.equal(await snug.flush(patiently), true);
  assert.equal(await server.usage(metric), "1500");
  assert.deepEqual(snug.lost, []);
});

test("a bad event takes no other with it", async () => {
  const metric = await server.metric({ quota: { hard_limit: 1000 } });
  const snug = server.client({ token: server.token("ada") });
  snug.record(metric, 100);
  snug.record("nothing", 1);
  snug.record(metric, 2, { user: "someone-else" });
  snug.record(metric, 3, { dimensions: { half: "\ud800" } });
  snug.record(metric, 3, { dimensions: { float: 0.5 } });
  snug.record(metric, 4000, { allowOverage: false });
  snug.record(metric, 5000);
  await snug.flush(patiently);
  assert.equal(await server.usage(metric, "ada"), "5100");
  assert.deepEqual(summary(snug.lost), ["1 rejected", "2 rejected", "3 rejected", "3 rejected", "4000 rejected"]);
});

test("an event is stored past a hard limit", async () => {
  const metric = await server.metric({ quota: { hard_limit: 10 } });
  const snug = server.client();
  snug.record(metric, 25, { user: 42 });
  await snug.flush(patiently);
  assert.equal(await server.usage(metric, "42"), "25");
});

test("a user that is given but missing is an error, and is not billed to the token's owner", async () => {
  const metric = await server.metric();
  const snug = server.client();
  for (const user of ["", null, undefined, {}, 1.5]) {
    assert.throws(() => snug.record(metric, 1, { user }), TypeError);
    await assert.rejects(
      snug.reserve(metric, 1, { user }, (hold) => hold.add(metric, 1)),
      TypeError,
    );
  }
  await snug.flush(patiently);
  assert.deepEqual(await server.quota(metric), { used: "0", reserved: "0" });
});

test("a batch that is under way outlasts a freeze that is longer than its retries", async (t) => {
  const metric = await server.metric();
  const relay = await server.newRelay(t);
  const snug = server.client({ url: relay.url, meterTimeoutMs: 3000 });
  const reply = relay.holdReply("/events");
  snug.record(metric, 1);
  const flushed = snug.flush(patiently);
  await reply;
  block(3500);
  relay.cut();
  relay.port = server.relay.port;
  await flushed;
  assert.deepEqual([snug.lost, await server.usage(metric)], [[], "1"]);
});

test("a full buffer and a closed client report what they turn away", async () => {
  const metric = await server.metric();
  const snug = server.client({ bufferSize: 2 });
  for (const units of [1, 2, 4]) snug.record(metric, units);
  await snug.flush(patiently);
  snug.record(metric, 8);
  await snug.close(patiently);
  snug.record(metric, 16);
  assert.equal(await server.usage(metric), "11");
  assert.deepEqual(summary(snug.lost), ["16 closed", "4 buffer_full"]);
});

test("a callback that throws does not stop the sender, and with none the loss is logged", async () => {
  const metric = await server.metric();
  for (const [onUndelivered, line] of [
    [() => assert.fail("broken"), "onUndelivered failed"],
    [undefined, "an event was not stored"],
  ]) {
    const snug = server.client({ onUndelivered });
    snug.record("nothing", 1);
    await snug.flush(patiently);
    snug.record(metric, 1);
    await snug.flush(patiently);
    assert.equal(snug.logged[0].message, line);
  }
  assert.equal(await server.usage(metric), "2");
});
