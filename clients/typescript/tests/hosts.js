// Runs the programs of `hosts/`, which have the packed package installed, in real runtimes.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, copyFileSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { eventually, printed } from "./kit.js";

const HOSTS = fileURLToPath(new URL("hosts", import.meta.url));

/** Each maker has a package for each platform, and npm installs only this one's. */
function binary(scope, path) {
  const folder = join(HOSTS, "node_modules", scope);
  return join(folder, readdirSync(folder).sort()[0], path);
}

export const RUNTIMES = {
  Node: [process.execPath],
  Bun: [binary("@oven", "bin/bun"), "--no-install"],
  Deno: [
    binary("@deno", "deno"),
    "run",
    "--quiet",
    "--no-lock",
    "--cached-only",
    "--allow-net",
    "--allow-env",
    "--allow-read",
    "--allow-write",
  ],
};

export function run([program, ...words], env) {
  const quiet = { DENO_NO_UPDATE_CHECK: "1", DO_NOT_TRACK: "1", PATH: process.env.PATH };
  return spawn(program, words, { cwd: HOSTS, env: { ...quiet, ...env } });
}

/** Bundles with the conditions that Wrangler uses. */
function workerd(folder) {
  const options = ["--conditions=workerd", "--target=browser", "--external=cloudflare:workers"];
  execFileSync(RUNTIMES.Bun[0], ["build", "on-workerd.js", ...options, `--outfile=${folder}/worker.js`], {
    cwd: HOSTS,
  });
  copyFileSync(join(HOSTS, "workerd.capnp"), join(folder, "workerd.capnp"));
  return [binary("@cloudflare", "bin/workerd"), "serve", join(folder, "workerd.capnp"), "--control-fd=1"];
}

const COMMANDS = {
  Express: () => [...RUNTIMES.Node, "on-express.js"],
  Hono: () => [...RUNTIMES.Node, "on-hono.js"],
  Bun: () => [...RUNTIMES.Bun, "on-bun.js"],
  Deno: () => [...RUNTIMES.Deno, "on-deno.js"],
  workerd,
};

/** The application, serving on a port, on a Unix socket, or on a Unix socket behind nginx. */
export class Host {
  /** What it has written to its standard error. */
  errors = "";
  #folder = mkdtempSync(join(tmpdir(), "snug-host-"));
  #children = [];
  #agent = new Agent({ maxSockets: 1000 });

  /** @param {"TCP" | "a Unix socket" | "nginx"} over */
  async start(name, over, env) {
    const socketPath = over === "TCP" ? undefined : join(this.#folder, "app.sock");
    this.process = this.#run([...COMMANDS[name](this.#folder), ...(socketPath ? [socketPath] : [])], env);
    const port = Number(await printed(this.process, /"port":(\d+)/));
    this.address = socketPath ? { socketPath } : { host: "127.0.0.1", port };
    if (over === "nginx") await this.#startNginx(socketPath);
    return this;
  }

  async stop() {
    this.#agent.destroy();
    // Only nginx's master can end its worker.
    const signalFor = (child) => (child === this.process ? "SIGKILL" : "SIGTERM");
    await Promise.all(this.#children.map((child) => child.kill(signalFor(child)) && once(child, "exit")));
    rmSync(this.#folder, { recursive: true });
  }

  /** Resolves when the reply begins. The query is a list of pairs. */
  async open(path, query, options) {
    const target = `${path}?${new URLSearchParams(query)}`;
    const call = request({ ...this.address, path: target, agent: this.#agent, ...options });
    return (await once(call.end(), "response"))[0];
  }

  async send(path, query, options) {
    const response = await this.open(path, query, options);
    return { status: response.statusCode, headers: response.headers, body: await text(response) };
  }

  #run(command, env) {
    const child = run(command, env);
    child.stderr.on("data", (chunk) => (this.errors += chunk));
    this.#children.push(child);
    return child;
  }

  async #startNginx(socketPath) {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const { port } = probe.address();
    await once(probe.close(), "close");
    // Under root, its worker runs as another user.
    chmodSync(this.#folder, 0o755);
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
    const config = `
      daemon off; pid nginx.pid; worker_rlimit_nofile 8192;
      events { worker_connections 4096; }
      http {
        access_log off; ${temporary.join(" ")}
        server {
          listen 127.0.0.1:${port} backlog=2048;
          location / {
            proxy_pass http://unix:${socketPath};
            proxy_http_version 1.1;
            proxy_buffering off;
            proxy_set_header Host $http_host;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection $http_connection;
            proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
          }
        }
      }`;
    writeFileSync(join(this.#folder, "nginx.conf"), config);
    this.#run(["nginx", "-p", this.#folder, "-c", "nginx.conf", "-e", "stderr"]);
    this.address = { host: "127.0.0.1", port };
    await eventually(async () => (await this.send("/control", [["snug", 1]])).status, 200);
  }
}
