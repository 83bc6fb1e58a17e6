// The shared table's addresses and subjects, in both middlewares.

import assert from "node:assert/strict";
import { IncomingMessage, ServerResponse } from "node:http";
import { test } from "node:test";
import * as forExpress from "@snug/client/express";
import * as forFetch from "@snug/client/fetch";
import { CASES, useServer } from "./kit.js";

const server = useServer();
const PREFLIGHT = [
  ["origin", "https://app.example"],
  ["access-control-request-method", "PUT"],
];

/** Each sends a request with this socket through a limiter, since a test cannot call from just any address. */
const MIDDLEWARES = {
  express(options, { socket, method = "GET", lines = [] }) {
    const request = new IncomingMessage({ ...socket, on() {} });
    Object.assign(request, { method, headers: Object.fromEntries(new Headers(lines)) });
    return new Promise((resolve, reject) => {
      forExpress.rateLimit(options)(request, new ServerResponse(request), (error) =>
        error ? reject(error) : resolve(),
      );
    });
  },
  fetch(options, { socket, method, lines }) {
    const request = new Request(server.url, { method, headers: lines });
    return forFetch.rateLimit(options, () => new Response())(request, { incoming: { socket }, outgoing: {} });
  },
};

async function spent(id, subject) {
  const peek = await server.api.get("/api/v1/throttle/plans/{id}/peek", { path: { id }, query: { subject } });
  return peek.limit - peek.remaining;
}

for (const [name, send] of Object.entries(MIDDLEWARES)) {
  const { byAddress } = { express: forExpress, fetch: forFetch }[name];

  for (const row of CASES.addresses) {
    test(`${name}: ${row.name}`, async () => {
      const options = { snug: server.client(), plan: await server.plan(10), trustedProxies: row.trusted_proxies };
      const lines = row.forwarded_for.map((line) => ["x-forwarded-for", line]);
      const request = { socket: { remoteAddress: row.peer ?? undefined }, lines };
      await send(options, request);
      await send({ ...options, subject: (request) => byAddress(request) }, request);
      assert.equal(await spent(options.plan, row.address), 2);
    });
  }

  test(`${name}: subjects are those of the table`, async () => {
    for (const { text, preflight, subject } of CASES.subjects) {
      const plan = await server.plan(10);
      const request = preflight ? { method: "OPTIONS", lines: PREFLIGHT } : { method: "OPTIONS" };
      await send({ snug: server.client(), plan, subject: () => text }, request);
      assert.equal(await spent(plan, subject), 1, subject);
    }
  });

  test(`${name}: a TCP socket that has lost its peer is not taken for a Unix socket`, async () => {
    const plan = await server.plan(10);
    const lines = [["x-forwarded-for", "203.0.113.7"]];
    await send({ snug: server.client(), plan }, { socket: { localAddress: "127.0.0.1" }, lines });
    assert.equal(await spent(plan, "unknown"), 1);
  });
}

test("a trusted proxy that is no address is refused at once", () => {
  for (const proxy of ["proxy.example", "10.0.0.0/33", "::/129", "10.0.0", "10.0.0.0/", ""]) {
    assert.throws(
      () => forExpress.rateLimit({ snug: server.client(), plan: "api", trustedProxies: [proxy] }),
      TypeError,
    );
  }
});

test("the address is found in each of Lambda's events, and in Cloudflare's header only on Workers", () => {
  const headers = { "x-forwarded-for": "198.51.100.1, 203.0.113.7", "cf-connecting-ip": "203.0.113.9" };
  const request = () => new Request(server.url, { headers });
  const onLambda = (requestContext) => forFetch.byAddress(request(), { requestContext });
  assert.equal(onLambda({ http: { sourceIp: "203.0.113.1" } }), "203.0.113.1");
  assert.equal(onLambda({ identity: { sourceIp: "203.0.113.2" } }), "203.0.113.2");
  assert.equal(onLambda({ elb: {} }), "203.0.113.7");
  assert.equal(forFetch.byAddress(Object.assign(request(), { cf: {} }), {}, {}), "203.0.113.9");
  assert.throws(() => forFetch.byAddress(request(), {}, {}), /no address/);
});

test("the fetch adapter raises where there is no address, and gives `subject` and `cost` all the arguments", async () => {
  const options = { snug: server.client(), plan: await server.plan(10) };
  const reply = () => new Response();
  await assert.rejects(forFetch.rateLimit(options, reply)(new Request(server.url)), /no address/);
  const own = { subject: (request, env) => env.tenant, cost: (request, env, cost) => cost };
  await forFetch.rateLimit({ ...options, ...own }, reply)(new Request(server.url), { tenant: "acme" }, 3);
  assert.equal(await spent(options.plan, "acme"), 3);
});
