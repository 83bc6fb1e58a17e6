// The packed package in real hosts: the shared table, and what differs between runtimes.

import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { after, before, describe, test } from "node:test";
import { Host } from "./hosts.js";
import { CASES, eventually, tally, useServer } from "./kit.js";
import { runRow } from "./steps.js";

const server = useServer();
const portOf = (url) => ["snug", new URL(url).port];
const isBurst = (row) => row.steps.some((step) => step.do === "burst");

async function remaining(id, subject) {
  return (await server.api.get("/api/v1/throttle/plans/{id}/peek", { path: { id }, query: { subject } })).remaining;
}

async function start(t, name, over, env) {
  const host = new Host();
  t.after(() => host.stop());
  return host.start(name, over, { SNUG_API_TOKEN: server.adminToken, ...env });
}

/** Gives the status, and the socket if it was opened. */
function handshake({ address }, query) {
  const key = { "sec-websocket-key": btoa("sixteen  letters"), "sec-websocket-version": "13" };
  const headers = { connection: "upgrade", upgrade: "websocket", ...key };
  return new Promise((resolve, reject) => {
    request({ ...address, path: `/socket?${new URLSearchParams(query)}`, headers, agent: false })
      .on("upgrade", (response, socket) => resolve({ status: 101, socket }))
      .on("response", (response) => resolve({ status: response.resume().statusCode }))
      .on("error", reject)
      .end();
  });
}

for (const [name, over] of [
  ["Express", "TCP"],
  ["Express", "nginx"],
  ["Hono", "TCP"],
  ["Hono", "nginx"],
  ["Bun", "TCP"],
  ["Deno", "TCP"],
  ["workerd", "TCP"],
]) {
  describe(`${name}, over ${over}`, () => {
    const host = new Host();
    let client;
    before(async () => {
      client = portOf(server.url);
      await host.start(name, over, { SNUG_API_TOKEN: server.adminToken });
    });
    after(() => host.stop());

    describe("the table", { concurrency: true }, () => {
      for (const row of CASES.requests) if (!isBurst(row)) test(row.name, (t) => runRow(t, server, host, row));
    });
    for (const row of CASES.requests.filter(isBurst)) test(row.name, (t) => runRow(t, server, host, row));

    test("a caller is limited by its own address, whatever it claims, where only the socket is trusted", async () => {
      const plan = await server.plan(5);
      const headers = { "x-forwarded-for": "203.0.113.7", "cf-connecting-ip": "203.0.113.7" };
      await host.send("/", [client, ["plan", plan], ["trusted", "unix"]], { headers });
      assert.equal(await remaining(plan, "127.0.0.1"), 4);
    });

    test("a WebSocket's handshake is limited", async () => {
      const query = [client, ["plan", await server.plan(1)]];
      const { status, socket } = await handshake(host, query);
      socket?.destroy();
      assert.deepEqual([status, (await handshake(host, query)).status], [101, 429]);
    });

    test("a WebSocket's slot is freed, on Node.js only once it has closed", async () => {
      const plan = await server.slotPlan();
      const { socket } = await handshake(host, [client, ["plan", plan]]);
      if (name === "Express" || name === "Hono") assert.equal((await server.left(plan, "127.0.0.1")).slots, 0);
      socket.destroy();
      await eventually(() => server.left(plan, "127.0.0.1"), { cost: 99, slots: 1 });
    });

    test("what requests record at once on one client is all stored", async () => {
      const metric = await server.metric();
      await Promise.all(Array.from({ length: 20 }, () => host.send("/", [client, ["record", metric]])));
      await eventually(() => server.usage(metric), "60");
    });

    test("a slot and a hold last for a streamed reply, whether it ends or its caller leaves", async () => {
      const [plan, metric] = [await server.slotPlan(), await server.metric()];
      const query = [client, ["plan", plan], ["stream", metric]];
      const response = await host.open("/", [...query, ["endless", ""]]);
      let body = "";
      response.on("data", (chunk) => (body += chunk)).on("error", () => {});
      await eventually(() => body.startsWith("aaa."), true);
      assert.equal((await server.left(plan, "127.0.0.1")).slots, 0);
      assert.deepEqual(await server.quota(metric), { used: "0", reserved: "100" });
      response.destroy();
      await eventually(() => server.quota(metric), { used: "3", reserved: "0" });

      await eventually(async () => (await host.send("/", query)).body, "aaa");
      await eventually(() => server.quota(metric), { used: "6", reserved: "0" });
      await eventually(() => server.left(plan, "127.0.0.1"), { cost: 98, slots: 1 });
    });

    test("nothing was logged but the outage", () => {
      assert.doesNotMatch(host.errors, /different request|Uncaught|snug: (?!checks fail open)/);
    });
  });
}

for (const name of ["Express", "Hono", "Bun", "Deno"]) {
  test(`${name} on a Unix socket believes its proxy, and sends nothing for loopback to HTTP_PROXY`, async (t) => {
    const proxy = await server.newRelay(t);
    proxy.cut();
    const env = { HTTP_PROXY: proxy.url, http_proxy: proxy.url, NODE_USE_ENV_PROXY: "1" };
    const host = await start(t, name, "a Unix socket", env);
    const plan = await server.plan(5);
    const query = [portOf(server.url), ["plan", plan]];
    await host.send("/", query, { headers: { "x-forwarded-for": "203.0.113.7" } });
    await host.send("/", query);
    assert.deepEqual(
      [await remaining(plan, "203.0.113.7"), await remaining(plan, "unknown"), proxy.refused],
      [4, 4, 0],
    );
  });
}

for (const name of ["Express", "Hono"]) {
  test(`${name}: with default settings and a cold client, a burst of 1,000 admits exactly 10`, async (t) => {
    // Where Snug itself is kept from running for 250 ms, failing open is right, and the burst is tried again.
    for (let triesLeft = 4; ; triesLeft--) {
      const host = await start(t, name, "TCP");
      const query = [portOf(server.url), ["plan", await server.plan(10)], ["defaults", ""]];
      const replies = await Promise.all(Array.from({ length: 1000 }, () => host.send("/", query)));
      if (host.errors.includes("did not answer") && triesLeft > 0) {
        t.diagnostic("Snug was slow");
        continue;
      }
      return assert.deepEqual(tally(replies.map(({ status }) => status)), { 200: 10, 429: 990 });
    }
  });

  test(`${name}: what was recorded is stored on SIGTERM`, async (t) => {
    const [host, metric] = [await start(t, name, "TCP"), await server.metric()];
    await host.send("/", [portOf(server.url), ["record", metric]]);
    host.process.kill("SIGTERM");
    assert.deepEqual(await once(host.process, "exit"), [null, "SIGTERM"]);
    assert.equal(await server.usage(metric), "3");
  });
}
