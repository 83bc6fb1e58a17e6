// Carries out one row of the shared table's `requests`, against a host.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, tally } from "./kit.js";

const PREFLIGHT = { origin: "https://app.example", "access-control-request-method": "PUT" };

export async function runRow(t, server, host, row) {
  const relay = await server.newRelay(t);
  const plans = await Promise.all(row.plans.map((fields) => server.plan(0, fields)));
  const client = ["snug", new URL(relay.url).port];
  const hold = ["hold", randomUUID()];
  const leaving = new AbortController();
  let held;

  function send({ caller = "203.0.113.7", cost = 1, preflight, give_back } = {}, more = [], signal = undefined) {
    const query = [client, ...plans.map((plan) => ["plan", plan]), ["cost", cost], ...more];
    if (row.max_wait_ms) query.push(["max_wait_ms", row.max_wait_ms]);
    if (give_back) query.push(["give_back", give_back]);
    const headers = { "x-forwarded-for": caller, ...(preflight && PREFLIGHT) };
    return host.send("/", query, { method: preflight ? "OPTIONS" : "GET", headers, signal });
  }
  const control = async (...more) => (await host.send("/control", [client, hold, ...more])).body;
  const releases = () => relay.answered.filter((line) => line.includes("/release")).length;

  const STEPS = {
    async request(step) {
      const before = releases();
      const { status, headers, body } = await send(step);
      assert.equal(status, step.status);
      if (step.error) assert.equal(JSON.parse(body).error, step.error);
      for (const [name, value] of Object.entries(step.headers ?? {})) {
        if (value === "*") assert.ok(name in headers, name);
        else assert.equal(headers[name] ?? null, value, name);
      }
      if (step.give_back) await eventually(releases, before + 1);
    },
    async hold() {
      held = send({}, [hold], leaving.signal).catch((error) => error);
      await eventually(control, "held");
    },
    async leave() {
      leaving.abort();
      await held;
      // Time for a wrong release.
      await sleep(300);
    },
    async finish() {
      const before = releases();
      await control(["finish", ""]);
      await held;
      await eventually(async () => (await send()).status, 200);
      // Both are released before the relay stops, or the host would log it.
      await eventually(releases, before + 2);
    },
    async burst({ requests, callers, admitted }) {
      const one = async (_, index) => (await send({ caller: `203.0.113.${index % callers}` })).status;
      const statuses = await Promise.all(Array.from({ length: requests }, one));
      assert.deepEqual(tally(statuses), { 200: admitted, 429: requests - admitted });
    },
    async flood({ seconds, most_calls }) {
      const tries = () => relay.requests.length + relay.refused;
      const before = tries();
      const end = Date.now() + seconds * 1000;
      while (Date.now() < end) assert.equal((await send()).status, 429);
      assert.ok(tries() - before <= most_calls, `${tries() - before} calls`);
    },
    cut: () => relay.cut(),
  };

  for (const step of row.steps) {
    assert.ok(Object.hasOwn(STEPS, step.do), `no such step: ${step.do}`);
    await STEPS[step.do](step);
  }
}
