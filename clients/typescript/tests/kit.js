// A real Snug on stores of its own, and what tests ask of it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, before } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Snug } from "@snug/client";
import { Relay } from "./relay.js";

export const CHECKOUT = fileURLToPath(new URL("../../..", import.meta.url));
export const BINARY = process.env.SNUG_BIN || join(CHECKOUT, "target/debug/snug");
/** For whatever a test does not time, so that a busy machine cannot fail it. */
export const PATIENCE_MS = 30_000;
/** The table that all of Snug's clients are held to. */
export const CASES = JSON.parse(readFileSync(join(CHECKOUT, "clients/cases.json"), "utf8"));

/** Starts a server before a file's tests, and stops it after them. */
export function useServer() {
  const server = new Server();
  before(() => server.open());
  after(() => server.close());
  return server;
}

export class Server {
  relay = new Relay();
  #names = 0;
  #lastPlan = Promise.resolve();
  #process;
  env = {
    SNUG_DATA_DIR: mkdtempSync(join(tmpdir(), "snug-client-")),
    SNUG_JWT_SECRET: "a-test-secret-of-at-least-32-bytes",
    SNUG_HTTP_ADDR: "127.0.0.1:0",
    SNUG_GRPC_ADDR: "127.0.0.1:0",
    SNUG_OPS_ADDR: "127.0.0.1:0",
    SNUG_LOG: "error",
    RATE_LIMIT_DEFAULT: "1000000000/1",
    RATE_LIMIT_TIMEOUT_MS: "5000",
    THROTTLE_MAX_PLANS_PER_OWNER: "1000",
  };

  async open() {
    process.once("exit", () => this.#process?.kill("SIGKILL"));
    await this.relay.start();
    await this.start();
    this.adminToken = this.token("backend", "--admin");
    this.api = this.client().api;
  }

  async close() {
    this.relay.stop();
    await this.stop("SIGKILL");
    rmSync(this.env.SNUG_DATA_DIR, { recursive: true });
  }

  async start() {
    this.#process = spawn(BINARY, ["serve"], { env: this.env, stdio: ["ignore", "pipe", "inherit"] });
    this.relay.port = Number(await printed(this.#process, /REST\s+http:\/\/127\.0\.0\.1:(\d+)/));
  }

  async stop(signal = "SIGTERM") {
    this.relay.port = undefined;
    if (this.#process?.kill(signal)) await once(this.#process, "exit");
  }

  async whileStopped(block) {
    await this.stop();
    try {
      return await block();
    } finally {
      await this.start();
    }
  }

  async whileFrozen(block) {
    this.#process.kill("SIGSTOP");
    try {
      // On a busy machine, its other threads go on answering until one of them has taken the signal.
      await eventually(() => stateOf(this.#process), "T");
      return await block();
    } finally {
      this.#process.kill("SIGCONT");
    }
  }

  /** With no relay between. */
  get url() {
    return `http://127.0.0.1:${this.relay.port}`;
  }

  /** A relay that is the test's own, to count calls at or to break. */
  async newRelay(t) {
    const relay = Object.assign(new Relay(), { port: this.relay.port });
    await relay.start();
    t.after(() => relay.stop());
    return relay;
  }

  token(sub, ...flags) {
    return execFileSync(BINARY, ["token", "--sub", sub, ...flags], { env: this.env, encoding: "utf8" }).trim();
  }

  /** A client that keeps what it logs in `logged`, and what it could not deliver in `lost`. */
  client(options) {
    const logged = [];
    const lost = [];
    const snug = new Snug({
      url: this.relay.url,
      token: this.adminToken,
      checkTimeoutMs: PATIENCE_MS,
      meterTimeoutMs: PATIENCE_MS,
      log: (message, cause) => logged.push({ message, cause }),
      onUndelivered: (undelivered) => lost.push(undelivered),
      ...options,
    });
    return Object.assign(snug, { logged, lost });
  }

  /** A client that has used up its platform budget. */
  async platformLimitedClient() {
    const name = this.#name();
    await this.api.post("/admin/rate-limits/tiers", { body: { name, max_requests: 1, window_seconds: 86400 } });
    await this.api.post("/admin/rate-limits/users", { body: { principal_id: name, tier: name } });
    const snug = this.client({ token: this.token(name) });
    await snug.api.get("/api/v1/throttle/plans");
    return snug;
  }

  async plan(max, fields) {
    const body = { id: this.#name(), limits: { max_requests: max, window_seconds: 86400 }, ...fields };
    // Snug lets an owner have only a few such calls running.
    const create = () => this.api.post("/api/v1/throttle/plans", { body });
    return (await (this.#lastPlan = this.#lastPlan.then(create, create))).id;
  }

  /** A plan of 100 a day, with one slot. */
  slotPlan(leaseSeconds = 600) {
    const slots = { name: "slots", algorithm: "concurrency", max_requests: 1, window_seconds: leaseSeconds };
    return this.plan(100, { extra_limits: [slots] });
  }

  /** What is left of a plan that `slotPlan` made. */
  async left(id, subject, action) {
    const query = { subject, action };
    const { limits } = await this.api.get("/api/v1/throttle/plans/{id}/peek", { path: { id }, query });
    return { cost: limits[0].remaining, slots: limits[1].remaining };
  }

  async stats(id) {
    return this.api.get("/api/v1/throttle/plans/{id}/stats", { path: { id } });
  }

  async metric(fields) {
    return (await this.api.post("/api/v1/meter/metrics", { body: { name: this.#name(), ...fields } })).name;
  }

  async usage(name, user) {
    const query = { user_id: user };
    return (await this.api.get("/api/v1/meter/metrics/{name}/usage", { path: { name }, query })).total;
  }

  async events(name, user) {
    const query = { user_id: user, page_size: 1000 };
    return (await this.api.get("/api/v1/meter/metrics/{name}/events", { path: { name }, query })).events;
  }

  async quota(name, user) {
    const body = { user_id: user };
    const quota = await this.api.post("/api/v1/meter/metrics/{name}/check", { path: { name }, body });
    return { used: quota.current_usage, reserved: quota.reserved_units };
  }

  #name() {
    return `name-${++this.#names}`;
  }
}

/** Waits for a line of a process's output, and gives the pattern's first group. */
export function printed(child, pattern) {
  return new Promise((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      const match = pattern.exec(line);
      if (match) resolve(match[1]);
    });
    child.once("error", reject);
    child.once("exit", () => reject(new Error(`${child.spawnfile} ended before it printed ${pattern}`)));
  });
}

/** Polls until `read` gives what is expected. */
export async function eventually(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(20);
    }
  }
}

/** Keeps the event loop from turning. */
export function block(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** How many times each value occurs. */
export function tally(values) {
  const counts = {};
  for (const value of values) counts[value] = (counts[value] ?? 0) + 1;
  return counts;
}

/** A process's state, as `ps` gives it. `T` is stopped. */
export function stateOf({ pid }) {
  return execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).trim()[0];
}
