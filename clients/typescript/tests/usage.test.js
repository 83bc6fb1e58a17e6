// Providers' usage: the table that is shared with Python, and each way in which a stream can end.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { usage } from "@snug/client";
import { CHECKOUT, eventually, useServer } from "./kit.js";
import { useProvider } from "./providers.js";

const server = useServer();
const provider = useProvider();

const CASES = JSON.parse(readFileSync(join(CHECKOUT, "clients/usage-cases.json"), "utf8"));
const named = (name) => CASES.find((row) => row.name === name);
const UNFINISHED = named("a broken stream has its prompt, and its output is estimated");
const ONE_OF_EACH = [
  named("a broken stream bills the caller's prompt"),
  named("a broken stream is estimated"),
  UNFINISHED,
  named("a broken stream bills its running totals"),
];

function hows({ api, response }) {
  if (!api) return [];
  if (response) return ["whole"];
  return api === "gemini" ? ["stream"] : ["stream", "helper"];
}

function optionsOf({ options: { prompt_tokens: promptTokens, ...options } = {} }) {
  return { promptTokens, log: () => {}, ...options };
}

function asTable(events) {
  return events.map(({ units, dimensions }) => `${Object.entries(dimensions).sort().join(" ")} ${units}`).sort();
}

function expected({ events = [] }) {
  const eventsOf = ({ tokens, ...shared }) =>
    Object.entries(tokens).map(([kind, units]) => ({ units, dimensions: { ...shared, kind } }));
  return asTable(events.flatMap(eventsOf));
}

/** A hold that only notes what is added. */
function notes() {
  const events = [];
  const add = (metric, units, { dimensions }) => events.push({ metric, units, dimensions });
  return { events, add, handTo: (stream) => stream };
}

const newMetric = () =>
  server.metric({ dimensions: ["model", "kind", "service", "prompt"], price: { per_unit: "0.001" } });
const stored = async (metric) => asTable(await server.events(metric, "ada"));

async function* streamOf({ chunks, breaks }) {
  yield* chunks;
  if (breaks) throw new Error("terminated");
}

async function readAll(chunks, onChunk = () => {}) {
  let count = 0;
  for await (const chunk of chunks) onChunk(chunk, count++);
  return count;
}

async function check(row, block) {
  const hold = notes();
  const logged = [];
  const ran = block(hold, { ...optionsOf(row), log: (message) => logged.push(message) });
  if (row.error || row.breaks) await assert.rejects(ran, new RegExp(row.error ?? "terminated|Connection"));
  else await ran;
  assert.deepEqual(asTable(hold.events), expected(row));
  assert.ok(hold.events.every(({ metric }) => metric === "llm.tokens"));
  assert.equal(logged.length, row.warns ? 1 : 0);
}

for (const row of CASES) {
  test(`plain JSON: ${row.name}`, () =>
    check(row, async (hold, options) => {
      if (row.response) {
        assert.equal(usage.track(row.response, hold, options), row.response);
        assert.deepEqual(usage.events(row.response, options), hold.events);
      } else {
        const chunks = usage.track(streamOf(row), hold, options);
        assert.equal(await readAll(chunks, (chunk, at) => assert.equal(chunk, row.chunks[at])), row.chunks.length);
      }
    }));

  for (const how of hows(row)) {
    test(`${row.api} ${how}: ${row.name}`, () =>
      check(row, async (hold, options) => {
        const reply = usage.track(await provider.call(row, how), hold, options);
        // A body that fails drops what has not been read of it.
        if (row.chunks) await readAll(reply, (_, at) => row.breaks && at === row.chunks.length - 1 && provider.cut());
      }));
  }
}

for (const row of ONE_OF_EACH) {
  for (const how of hows(row)) {
    test(`${row.api} ${how}: a reader that leaves during a read is billed, and hangs up`, async () => {
      const metric = await newMetric();
      const controller = new AbortController();
      const chunks = await server.client().reserve(metric, 500, { user: "ada" }, async (hold) => {
        const stream = await provider.call(row, how, controller.signal);
        return usage.track(stream, hold, { ...optionsOf(row), metric, ...(row.api === "gemini" && { controller }) });
      });
      const reader = chunks.getReader();
      for (let count = 0; count < row.chunks.length; count++) await reader.read();
      const stalled = reader.read();
      assert.deepEqual(await server.quota(metric, "ada"), { used: "0", reserved: "500" });
      await reader.cancel();
      assert.ok((await stalled).done);
      await eventually(async () => (await server.quota(metric, "ada")).reserved, "0");
      assert.deepEqual(await stored(metric), expected(row));
      await eventually(() => provider.isHungUp, true);
    });
  }
}

test("a stream that is never read is closed", async () => {
  const hold = notes();
  await usage.track(await provider.call(UNFINISHED, "stream"), hold).cancel();
  await eventually(() => provider.isHungUp, true);
  assert.deepEqual(hold.events, []);
});

test("a budget holds the worst case, and is billed the usage", async () => {
  const row = named("cached tokens count toward the tier");
  const metric = await newMetric();
  const spend = await server.metric({ sources: { metrics: [metric], measure: "cost" } });
  await server
    .client()
    .reserve(spend, usage.worstCase("gpt", 33_000, 1000, { metric }), { user: "ada" }, async (hold) => {
      assert.equal(hold.reservedUnits, "34");
      usage.track(await provider.call(row, "whole"), hold, { metric });
    });
  assert.deepEqual(await stored(metric), expected(row));
  assert.deepEqual(await server.quota(spend, "ada"), { used: "32.002", reserved: "0" });
});

test("the worst case has the dimensions of the usage", () => {
  const group = { model: "gpt", service: "flex", prompt: "over_128k", tokens: { input: 128_001, output: 9 } };
  assert.deepEqual(asTable(usage.worstCase("gpt", 128_001, 9, { service: "flex" })), expected({ events: [group] }));
  assert.throws(() => usage.worstCase("gpt", 1), /maxOutputTokens/);
});

test("a hold outlasts the streams that its block reads, and commits them all", async () => {
  const row = named("usage is in the last chunk");
  const metric = await newMetric();
  await server.client().reserve(metric, 500, { user: "ada" }, async (hold) => {
    for (let turn = 0; turn < 2; turn++) {
      await readAll(usage.track(await provider.call(row, "stream"), hold, { metric }));
    }
  });
  assert.deepEqual(await server.quota(metric, "ada"), { used: "58", reserved: "0" });
});

test("a block that throws bills what was read", async () => {
  const metric = await newMetric();
  const failing = async (hold) => {
    const chunks = usage.track(await provider.call(UNFINISHED, "stream"), hold, { metric });
    await readAll(chunks, (chunk) => assert.notEqual(chunk.type, "content_block_delta", "the block failed"));
  };
  await assert.rejects(server.client().reserve(metric, 500, { user: "ada" }, failing), /the block failed/);
  assert.deepEqual(await stored(metric), expected(UNFINISHED));
});

test("a client records with no hold", async () => {
  const metric = await newMetric();
  const snug = server.client();
  await assert.rejects(readAll(usage.track(streamOf(UNFINISHED), snug, { user: "ada", metric })), /terminated/);
  await snug.flush();
  assert.deepEqual(await stored(metric), expected(UNFINISHED));
});

test("a mistake is refused before anything is read", () => {
  const stream = streamOf(UNFINISHED);
  assert.throws(() => usage.track(stream, server.client(), { user: undefined }), /a user must be/);
  assert.throws(() => usage.track(stream, notes(), { user: "ada" }), /a hold has its own/);
  assert.throws(() => usage.track(Promise.resolve(stream), notes()), /this promise is not a response/);
  assert.throws(() => usage.events(stream), /pass it to `track`/);
});
