// Follows the README in an empty folder outside the checkout, which packs the package and installs it.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { BINARY, CHECKOUT, printed, useServer } from "./kit.js";

const server = useServer();
// The README must work under the platform's own limit.
delete server.env.RATE_LIMIT_DEFAULT;
const readme = readFileSync(new URL("../README.md", import.meta.url), "utf8");
const block = (language) => readme.split(`\`\`\`${language}\n`)[1].split("```")[0];

test("the README works as written", async (t) => {
  const cwd = mkdtempSync(join(tmpdir(), "snug-readme-"));
  t.after(() => rmSync(cwd, { recursive: true }));
  symlinkSync(BINARY, join(cwd, "snug"));
  const PATH = cwd + delimiter + process.env.PATH;
  const env = { ...process.env, ...server.env, PATH, CHECKOUT, SNUG_API_URL: server.relay.url, PORT: "0" };
  const script = `${block("sh")}\necho "$SNUG_API_TOKEN"`;
  const { stdout } = await promisify(execFile)("bash", ["-ec", script], { cwd, env });

  writeFileSync(join(cwd, "app.mjs"), block("js"));
  env.SNUG_API_TOKEN = stdout.trim().split("\n").at(-1);
  const app = spawn(process.execPath, ["app.mjs"], { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => app.kill());
  const [figures, port] = await Promise.all([printed(app, /(.+)/), printed(app, /^port (\d+)/)]);
  assert.equal(figures, "5 620.5");

  const statuses = [];
  for (let call = 0; call < 11; call++) statuses.push((await fetch(`http://127.0.0.1:${port}/`)).status);
  assert.deepEqual(statuses, [...Array(10).fill(200), 429]);
});
