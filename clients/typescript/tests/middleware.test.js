import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { test } from "node:test";
import { PlatformLimited } from "@snug/client";
import { rateLimit } from "@snug/client/fetch";
import { FRAMEWORKS, serve } from "./apps.js";
import { eventually, tally, useServer } from "./kit.js";

const server = useServer();
const seen = (response) => [response.status, response.headers.get("ratelimit-remaining")];

for (const framework of Object.keys(FRAMEWORKS)) {
  test(`${framework}: every reply has the plan's headers, up to a 429`, async (t) => {
    const app = await serve(t, framework, { snug: server.client(), plan: await server.plan(6) });
    const first = await app.get("/?user=ada&cost=3");
    assert.deepEqual([...seen(first), await first.text()], [200, "3", "hello 1"]);
    assert.deepEqual(seen(await app.get("/fail?user=ada")), [500, "2"]);
    assert.deepEqual(seen(await app.get("/nothing?user=ada")), [404, "1"]);
    assert.deepEqual(seen(await app.get("/moved?user=ada")), [302, "0"]);

    const denied = await app.get("/?user=ada");
    assert.deepEqual(seen(denied), [429, "0"]);
    assert.equal(denied.headers.get("retry-after"), denied.headers.get("ratelimit-reset"));
    assert.equal((await denied.json()).error, "rate_limited");
    assert.equal(app.served.length, 1);
  });

  test(`${framework}: any text is a subject, and none skips the limit`, async (t) => {
    const app = await serve(t, framework, { snug: server.client(), plan: await server.plan(6), cost: 2 });
    for (const user of ["", "two words*", "é".repeat(300)]) {
      assert.deepEqual(seen(await app.get(`/?user=${encodeURIComponent(user)}`)), [200, "4"]);
    }
    assert.deepEqual(seen(await app.get("/")), [200, null]);
  });

  test(`${framework}: a subject or a cost may be async, and one that makes no sense is a 500`, async (t) => {
    const plan = await server.plan(6);
    const get = async (subject, cost) => {
      const options = { snug: server.client(), plan, subject: async () => subject, cost: async () => cost };
      return seen(await (await serve(t, framework, options)).get("/"));
    };
    assert.deepEqual(
      [await get(42, 2), await get("42", 1)],
      [
        [200, "4"],
        [200, "3"],
      ],
    );
    for (const cost of [-1, -0.5, NaN, "2"]) assert.deepEqual(await get("ada", cost), [500, null]);
    assert.deepEqual(await get({ id: 42 }, 1), [500, null]);
    assert.deepEqual(await get("ada", Infinity), [429, null]);
  });

  test(`${framework}: a slot is freed however the response ends`, async (t) => {
    const plan = await server.slotPlan();
    const app = await serve(t, framework, { snug: server.client(), plan });
    const calls = ["GET /", "HEAD /", "GET /fail", "GET /moved", "GET /cut"];
    for (const [index, call] of calls.entries()) {
      const [method, path] = call.split(" ");
      const body = app.get(`${path}?user=ada`, { method }).then((response) => response.text());
      await (path === "/cut" ? Promise.allSettled([body]) : body);
      await eventually(() => server.left(plan, "ada"), { cost: 99 - index, slots: 1 });
    }
  });

  test(`${framework}: a stream renews its slot, and when dropped frees it and is billed`, async (t) => {
    const plan = await server.slotPlan(9);
    const metric = await server.metric();
    const app = await serve(t, framework, { snug: server.client(), plan });
    const stop = new AbortController();
    const response = await app.get(`/stream/${metric}?user=ada`, { signal: stop.signal });
    await response.body.getReader().read();
    await eventually(() => server.relay.count(`${plan}/renew`) > 0, true);
    assert.equal((await app.get("/?user=ada")).status, 429);

    stop.abort();
    await eventually(() => server.relay.count(`${plan}/release`), 1);
    await eventually(() => server.left(plan, "ada"), { cost: 99, slots: 1 });
    await eventually(() => server.quota(metric), { used: "3", reserved: "0" });
  });

  test(`${framework}: a caller that leaves during the check keeps no slot`, async (t) => {
    const plan = await server.slotPlan();
    const app = await serve(t, framework, { snug: server.client(), plan });
    const reply = server.relay.holdReply("/check");
    const caller = connect(app.server.address().port, "127.0.0.1");
    caller.write("GET /?user=ada HTTP/1.1\r\nhost: app\r\n\r\n");
    const [, response] = await once(app.server, "request");
    const passOn = await reply;
    caller.destroy();
    await once(response, "close");
    passOn();
    await eventually(() => server.left(plan, "ada"), { cost: 99, slots: 1 });
    assert.deepEqual(app.served, []);
  });

  test(`${framework}: a request that is queued on a connection that closes keeps no slot`, async (t) => {
    const plan = await server.slotPlan();
    const metric = await server.metric();
    const app = await serve(t, framework, { snug: server.client(), plan });
    const caller = connect(app.server.address().port, "127.0.0.1");
    caller.write(`GET /stream/${metric} HTTP/1.1\r\nhost: app\r\n\r\nGET /?user=ada HTTP/1.1\r\nhost: app\r\n\r\n`);
    await eventually(() => app.served.length, 1);
    caller.destroy();
    await eventually(() => server.left(plan, "ada"), { cost: 99, slots: 1 });
    await eventually(() => server.quota(metric), { used: "3", reserved: "0" });
  });

  test(`${framework}: the platform's limit is a 503 that is logged, and a mistake is a 500`, async (t) => {
    const snug = await server.platformLimitedClient();
    const limited = await serve(t, framework, { snug, plan: "api" });
    assert.deepEqual(seen(await limited.get("/?user=ada")), [503, null]);
    assert.ok(snug.logged[0].cause instanceof PlatformLimited);
    const other = server.client();
    const mistaken = await serve(t, framework, { snug: other, plan: "nothing" });
    assert.equal((await mistaken.get("/?user=ada")).status, 500);
    assert.equal(other.logged[0].cause.code, "plan_not_found");
  });

  test(`${framework}: in an outage a request passes, unless the client fails closed`, async (t) => {
    const plan = await server.plan(6);
    const open = await serve(t, framework, { snug: server.client(), plan });
    const closed = await serve(t, framework, { snug: server.client({ failClosed: true }), plan });
    await server.whileStopped(async () => {
      assert.deepEqual(seen(await open.get("/?user=ada")), [200, null]);
      assert.deepEqual(seen(await closed.get("/?user=ada")), [503, null]);
    });
  });
}

test("Express: a reply that is piped, or given up without an end, frees its slot once the caller has left", async (t) => {
  const plan = await server.slotPlan();
  const app = await serve(t, "Express", { snug: server.client(), plan });
  for (const user of ["piped", "silent"]) {
    const stop = new AbortController();
    await app.get(`/${user}?user=${user}`, { signal: stop.signal });
    assert.equal((await server.left(plan, user)).slots, 0);
    stop.abort();
    await eventually(() => server.left(plan, user), { cost: 99, slots: 1 });
  }
});

test("a request that meets a full queue gets a 503", async () => {
  const plan = await server.plan(1);
  const handler = rateLimit({ snug: server.client(), plan, subject: () => "ada" }, () => new Response());
  const request = new Request(server.url);
  const responses = await Promise.all(Array.from({ length: 10_010 }, () => handler(request)));
  assert.deepEqual(tally(responses.map(({ status }) => status)), { 200: 1, 429: 10_003, 503: 6 });
  assert.equal((await responses.at(-1).json()).error, "unavailable");
});

test("of two plans whose headers differ in name, a reply has only those of the one with fewer left", async () => {
  const limited = (plan, handler) => rateLimit({ snug: server.client(), plan, subject: () => "ada" }, handler);
  const inner = limited(await server.plan(9, { headers_mode: "legacy" }), () => new Response());
  const outer = limited(await server.plan(3, { headers_mode: "structured" }), inner);
  const { headers } = await outer(new Request(server.url));
  assert.deepEqual([...headers.keys()], ["ratelimit", "ratelimit-policy"]);
});

test("a runtime's `waitUntil` is given the events that a handler records", async () => {
  const [plan, metric] = [await server.plan(10), await server.metric()];
  const snug = server.client();
  const handler = rateLimit({ snug, plan, subject: () => "ada" }, () => {
    snug.record(metric, 3);
    return new Response("hello");
  });
  const work = [];
  await (await handler(new Request(server.url), { waitUntil: (promise) => work.push(promise) })).text();
  await Promise.all(work);
  assert.equal(await server.usage(metric), "3");
});

test("a bare fetch handler gets its arguments, and what it throws is a 500 with the headers", async () => {
  const plan = await server.slotPlan();
  const snug = server.client();
  const handler = rateLimit({ snug, plan, subject: () => "ada" }, (request, error) => Promise.reject(error));
  const error = new Error("broken");
  assert.deepEqual(seen(await handler(new Request(server.relay.url), error)), [500, "0"]);
  assert.equal(snug.logged[0].cause, error);
  await eventually(() => server.left(plan, "ada"), { cost: 99, slots: 1 });
});
