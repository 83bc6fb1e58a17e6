// What `record` took is stored when a process ends or is frozen, with no code from the application.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createServer } from "node:tls";
import { Host, run, RUNTIMES } from "./hosts.js";
import { eventually, stateOf, useServer } from "./kit.js";

const server = useServer();

/** Gives the exit status or the signal, what the program printed, and the usage that is stored. */
async function end(t, runtime, way, { signal, url = server.url, env }) {
  const metric = await server.metric();
  const child = run([...RUNTIMES[runtime], "ending.js", metric, way], {
    SNUG_API_URL: url,
    SNUG_API_TOKEN: server.adminToken,
    ...env,
  });
  t.after(() => child.kill("SIGKILL"));
  const lines = [];
  createInterface(child.stdout).on("line", (line) =>
    line === "ready" ? signal && child.kill(signal) : lines.push(line),
  );
  const [status, endedBy] = await once(child, "close");
  return [endedBy ?? status, lines.join(), await server.usage(metric)];
}

for (const runtime of Object.keys(RUNTIMES)) {
  describe(`a program on ${runtime}`, { concurrency: 3 }, () => {
    for (const [way, signal, ...expected] of [
      ["has no handler", "SIGTERM", "SIGTERM", "", "3"],
      ["has no handler", "SIGINT", "SIGINT", "", "3"],
      ["renews its token", "SIGTERM", "SIGTERM", "", "3"],
      ["runs out of work", null, 0, "", "3"],
      ["calls exit", null, 3, "", "3"],
      ["throws", null, 1, "", "3"],
      ["has a bad event", null, 0, "lost 9 rejected", "3"],
      ["exits in its handler", "SIGTERM", 7, "handled", "7"],
      ["drains in its handler", "SIGTERM", 0, "handled", "7"],
      ["raises the signal again", "SIGTERM", "SIGTERM", "handled", "7"],
      ["raises it only if its handler is alone", "SIGTERM", "SIGTERM", "handled", "3"],
    ]) {
      // Deno runs nothing after an uncaught error.
      if (runtime === "Deno" && way === "throws") continue;
      test(`that ${way}${signal ? `, on ${signal}` : ""}`, async (t) => {
        assert.deepEqual(await end(t, runtime, way, { signal }), expected);
      });
    }
  });
}

test("events are sent over TLS too, with the event loop and without it", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "snug-tls-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
  const words =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=snug -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...words.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  const front = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (client) => {
    pipeline(client, connect(server.relay.port, "127.0.0.1"), client, () => {});
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  t.after(() => front.close());

  const how = { url: `https://127.0.0.1:${front.address().port}`, env: { NODE_EXTRA_CA_CERTS: cert } };
  assert.deepEqual(await end(t, "Node", "runs out of work", how), [0, "", "3"]);
  assert.deepEqual(await end(t, "Node", "calls exit", how), [3, "", "3"]);
});

test("Bun and Deno send to an address that is not loopback's through HTTP_PROXY", async (t) => {
  for (const runtime of ["Bun", "Deno"]) {
    const proxy = await server.newRelay(t);
    // It is this machine all the same.
    const how = { url: `http://0.0.0.0:${server.relay.port}`, env: { HTTP_PROXY: proxy.url } };
    assert.deepEqual(await end(t, runtime, "runs out of work", how), [0, "", "3"]);
    assert.equal(proxy.answered.length, 1);
  }
});

test("with Snug down, a program still ends on SIGTERM, and reports what is lost", async (t) => {
  const relay = await server.newRelay(t);
  relay.cut();
  const ending = await end(t, "Node", "has no handler", { signal: "SIGTERM", url: relay.url });
  assert.deepEqual(ending, ["SIGTERM", "lost 3 unavailable", "0"]);
});

test("on Lambda, all is stored and released before the freeze, and stale connections fail no check after it", async (t) => {
  const [plan, metric, streamed] = [await server.slotPlan(), await server.metric(), await server.metric()];
  const relay = await server.newRelay(t);
  const env = { SNUG_API_TOKEN: server.adminToken, AWS_LAMBDA_FUNCTION_NAME: "app" };
  const lambda = run([...RUNTIMES.Node, "on-lambda.js"], env);
  t.after(() => lambda.kill("SIGKILL"));
  const replies = createInterface(lambda.stdout);
  const query = new URLSearchParams({ snug: new URL(relay.url).port, plan, record: metric, stream: streamed });

  for (const count of [1, 2]) {
    lambda.stdin.write(`${query}\n`);
    lambda.kill("SIGCONT");
    const { body, headers } = JSON.parse((await once(replies, "line"))[0]);
    assert.deepEqual([body, headers["ratelimit-remaining"]], ["aaa", "0"]);
    await eventually(() => stateOf(lambda), "T");
    assert.deepEqual([await server.usage(metric), await server.usage(streamed)], [`${3 * count}`, `${3 * count}`]);
    assert.deepEqual(await server.left(plan, "203.0.113.7"), { cost: 100 - count, slots: 1 });
    relay.forgetConnections();
    await sleep(1100);
  }
});

test("on Lambda, Express ends a reply only once what was recorded is stored", async (t) => {
  const [plan, metric] = [await server.slotPlan(), await server.metric()];
  const relay = await server.newRelay(t);
  relay.delays.replyMs = 100;
  const host = new Host();
  t.after(() => host.stop());
  await host.start("Express", "TCP", { SNUG_API_TOKEN: server.adminToken, AWS_LAMBDA_FUNCTION_NAME: "app" });
  const { body } = await host.send("/", { snug: new URL(relay.url).port, plan, record: metric });
  host.process.kill("SIGSTOP");
  assert.deepEqual([body, await server.usage(metric)], ["hello", "3"]);
  assert.equal((await server.left(plan, "127.0.0.1")).slots, 1);
});
