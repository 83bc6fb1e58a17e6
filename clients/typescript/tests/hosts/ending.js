// Records 3 units of the metric that is its first argument, and waits to end in the way that its second names.

import process from "node:process";
import { Snug } from "@snug/client";

const [metric, way] = process.argv.slice(2);
const token = process.env.SNUG_API_TOKEN;
const tokens = ["lapsed", token];
const onUndelivered = ({ event, reason }) => console.log("lost", event.units, reason);
const snug = new Snug({ token: way === "renews its token" ? async () => tokens.shift() : token, onUndelivered });
const running = setInterval(() => {}, 1000);
const later = (step) => setTimeout(step, 50);

const WAYS = {
  "has no handler": () => {},
  "renews its token": () => {},
  "runs out of work": () => clearInterval(running),
  "calls exit": () => process.exit(3),
  throws: () => later(() => JSON.parse("broken")),
  "has a bad event": () => {
    snug.record(metric, 9, { dimensions: { half: "\ud800" } });
    process.exit(0);
  },
  "exits in its handler": () =>
    process.on("SIGTERM", () => {
      console.log("handled");
      snug.record(metric, 4);
      process.exit(7);
    }),
  "drains in its handler": () =>
    process.on("SIGTERM", () => {
      console.log("handled");
      later(() => snug.record(metric, 4));
      clearInterval(running);
    }),
  // As NestJS and terminus do.
  "raises the signal again": () =>
    process.once("SIGTERM", () => {
      console.log("handled");
      later(() => {
        snug.record(metric, 4);
        process.kill(process.pid, "SIGTERM");
      });
    }),
  // As signal-exit does.
  "raises it only if its handler is alone": () =>
    process.on("SIGTERM", function handle() {
      if (process.listenerCount("SIGTERM") > 1) return;
      console.log("handled");
      process.off("SIGTERM", handle).kill(process.pid, "SIGTERM");
    }),
};

snug.record(metric, 3);
WAYS[way]();
console.log("ready");
