import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { PlatformLimited, RateLimited, Snug, SnugError, toSubject } from "@snug/client";
import { eventually, useServer } from "./kit.js";

const server = useServer();

test("a check spends its cost, and a denial is a decision even under hard enforcement", async () => {
  const plan = await server.plan(8, { enforcement: "hard", headers_mode: "standard" });
  const snug = server.client();
  const first = await snug.check(plan, "user:42", { cost: 5 });
  assert.deepEqual([first.allowed, first.remaining, first.degraded, first.reply.limit], [true, 3, false, 8]);
  assert.ok(first.consumeToken);
  assert.deepEqual(first.headers, {
    "ratelimit-limit": "8",
    "ratelimit-remaining": "3",
    "ratelimit-reset": String(first.resetAfterSeconds),
  });
  const second = await snug.check(plan, "user:42", { cost: 5 });
  assert.deepEqual([second.allowed, second.remaining, second.consumeToken], [false, 3, undefined]);
});

test("a check takes an action, a key and force", async () => {
  const plan = await server.plan(10, { actions: { heavy: { cost: 4 } }, headers_mode: "structured" });
  const snug = server.client();
  const options = { action: "heavy", idempotencyKey: "clé-日本" };
  assert.equal((await snug.check(plan, "ada", options)).remaining, 6);
  assert.equal((await snug.check(plan, "ada", options)).remaining, 6);
  const forced = await snug.check(plan, "ada", { cost: 50, force: true });
  assert.equal(forced.allowed, true);
  assert.deepEqual(Object.keys(forced.headers).sort(), ["ratelimit", "ratelimit-policy"]);
});

test("mistakes throw, and do not fail open", async () => {
  const plan = await server.plan(10);
  const snug = server.client();
  await assert.rejects(snug.check("nothing", "ada"), { status: 404, code: "plan_not_found", message: /nothing/ });
  await assert.rejects(snug.check(plan, "two words"), { name: "SnugError", status: 400, code: "invalid_subject" });
  await assert.rejects(snug.check(plan, "ada", { cost: 1.5 }), TypeError);
  await assert.rejects(snug.check(plan, "ada", { cost: NaN }), TypeError);
  await assert.rejects(server.client({ token: "wrong" }).check(plan, "ada"), { status: 401, code: "unauthorized" });
  const user = server.client({ token: server.token("ada") });
  await assert.rejects(user.api.get("/admin/rate-limits/tiers"), { status: 403, code: "forbidden" });
});

test("the platform's own 429 says how to lift it", async () => {
  const snug = await server.platformLimitedClient();
  const error = await snug.check("api", "ada").catch((error) => error);
  assert.ok(error instanceof PlatformLimited && error instanceof SnugError);
  assert.match(error.message, /snug key create --name NAME --access use/);
});

test("settings come from the environment, and bad ones throw at once", async () => {
  process.env.SNUG_API_URL = `${server.relay.url}/`;
  process.env.SNUG_API_TOKEN = "";
  assert.throws(() => new Snug(), /SNUG_API_TOKEN/);
  process.env.SNUG_API_TOKEN = server.adminToken;
  assert.equal((await new Snug().api.get("/api/v1/rate-limits/me")).principal_id, "backend");
  assert.throws(() => new Snug({ url: "no-scheme:4000" }), /URL/);
  assert.throws(() => new Snug({ token: "two\nlines" }), /token/);
  assert.throws(() => new Snug({ checkTimeoutMs: NaN }), /checkTimeoutMs/);
});

test("any text becomes a subject that Snug takes", async () => {
  const plan = await server.plan(1);
  const long = "é".repeat(50);
  const subjects = new Map([
    ["user:42/a~", "user:42/a~"],
    ["", "%"],
    ["%", "%25"],
    ["a b\t*?[]\0\x7f", "a%20b%09%2A%3F%5B%5D%00%7F"],
    ["é😀", "%C3%A9%F0%9F%98%80"],
    ["\ud800", "%EF%BF%BD"],
    ["x".repeat(256), "x".repeat(256)],
    [long, `${"%C3%A9".repeat(50).slice(0, 191)}~${createHash("sha256").update(long).digest("hex")}`],
  ]);
  for (const [text, subject] of subjects) {
    assert.equal(await toSubject(text), subject);
    assert.equal((await server.client().check(plan, subject)).remaining, 0);
  }
});

test("a subject may be an integer, and no other object", async () => {
  const plan = await server.plan(10);
  const snug = server.client();
  const left = [];
  for (const subject of ["42", 42, 42n]) left.push((await snug.check(plan, subject)).remaining);
  assert.deepEqual(left, [9, 8, 7]);
  for (const subject of [{ id: 42 }, [42], 4.2, 2 ** 53, true, null, undefined]) {
    await assert.rejects(snug.check(plan, subject), TypeError);
    await assert.rejects(toSubject(subject), TypeError);
  }
});

test("a token function is asked at first, and again once for all the calls that Snug refuses", async () => {
  const plan = await server.plan(100);
  const tokens = ["lapsed", server.adminToken];
  let asked = 0;
  const snug = server.client({ token: async () => tokens[asked++] });
  const decisions = await Promise.all(Array.from({ length: 20 }, () => snug.check(plan, "ada")));
  assert.equal(Math.min(...decisions.map(({ remaining }) => remaining)), 80);
  assert.equal(asked, 2);

  const before = server.relay.requests.length;
  await assert.rejects(server.client({ token: () => "wrong" }).check(plan, "ada"), { status: 401 });
  assert.equal(server.relay.requests.length - before, 2);
});

test("a token function that fails makes checks throw, and loses no event", async () => {
  const [plan, metric] = [await server.plan(10), await server.metric()];
  const answers = [() => assert.fail("down"), () => "two words", () => Promise.reject(new Error()), () => "lapsed"];
  const snug = server.client({ token: () => (answers.shift() ?? (() => server.adminToken))() });
  await assert.rejects(snug.check(plan, "ada"), { name: "TokenUnavailable", message: /down/ });
  snug.record(metric, 3);
  await eventually(() => server.usage(metric), "3");
  assert.deepEqual(snug.lost, []);
});

test("names in a path are escaped", async () => {
  const name = await server.metric();
  for (const user_id of [".", "..", "a/b?c#d %2F é"]) {
    const call = { path: { name, user_id }, body: { hard_limit: 5 } };
    const terms = await server.api.put("/api/v1/meter/metrics/{name}/users/{user_id}", call);
    assert.equal(terms.user_id, user_id);
  }
  await assert.rejects(server.api.get("/api/v1/meter/metrics/{name}", { path: { name: "" } }), TypeError);
});

test("amounts keep every digit, and floats are refused", async () => {
  const description = 'costs 1.50, or "2.0" \\';
  const quota = { soft_limit: 100n, hard_limit: "999999999999999.123456789" };
  const name = await server.metric({ description, quota, price: { per_unit: "0.000000000000000001" } });
  const metric = await server.api.get("/api/v1/meter/metrics/{name}", { path: { name } });
  assert.equal(metric.description, description);
  assert.deepEqual([metric.quota.soft_limit, metric.quota.hard_limit], ["100", quota.hard_limit]);
  assert.equal(metric.price.per_unit, "0.000000000000000001");
  await assert.rejects(server.metric({ quota: { hard_limit: 0.1 } }), { name: "TypeError", message: /hard_limit/ });
});

test("other routes give CSV, a hard denial, and the reason for an abort", async () => {
  assert.match(await server.api.csv("/api/v1/meter/reports"), /^user_id,/);
  const call = { path: { id: await server.plan(1, { enforcement: "hard" }) }, body: { subject: "ada" } };
  await server.api.post("/api/v1/throttle/plans/{id}/check", call);
  await assert.rejects(server.api.post("/api/v1/throttle/plans/{id}/check", call), RateLimited);
  const signal = AbortSignal.abort(new Error("enough"));
  await assert.rejects(server.api.get("/api/v1/throttle/plans", { signal }), /enough/);
});
