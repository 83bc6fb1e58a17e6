// One application, in Express and in Hono.

import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { createAdaptorServer } from "@hono/node-server";
import { rateLimit } from "@snug/client/express";
import { rateLimit as limitFetch } from "@snug/client/fetch";
import express from "express";
import { Hono } from "hono";
import { stream } from "hono/streaming";

/** Sends and bills three tokens, and then waits for its caller to leave. */
function generate(snug, metric, output) {
  return snug.reserve(metric, 100, async (hold) => {
    for (const token of ["a", "b", "c"]) {
      hold.add(metric, 1);
      await output.write(token);
    }
    while (!output.isClosed()) await sleep(10);
  });
}

function inExpress(options, served) {
  const subject = (request) => request.query.user;
  const cost = (request) => Number(request.query.cost ?? 1);
  const app = express().set("env", "test");
  app.use(rateLimit({ subject, cost, ...options }));
  app.get("/", (request, response) => response.send(`hello ${served.push(request.url)}`));
  app.get("/moved", (request, response) => response.redirect("/"));
  app.get("/fail", () => Promise.reject(new Error("broken")));
  app.get("/cut", (request, response) => response.write("a", () => response.destroy()));
  app.get("/piped", (request, response) => new Readable({ read() {} }).pipe(response).write("a"));
  app.get("/silent", (request, response) => response.write("a"));
  app.get("/stream/:metric", async (request, response) => {
    const output = { write: (token) => response.write(token), isClosed: () => response.destroyed };
    await generate(options.snug, request.params.metric, output);
    response.end();
  });
  return createServer(app);
}

function inHono(options, served) {
  const subject = (request) => new URL(request.url).searchParams.get("user");
  const cost = (request) => Number(new URL(request.url).searchParams.get("cost") ?? 1);
  const app = new Hono().onError((error, context) => context.text(error.message, 500));
  app.get("/", (context) => context.text(`hello ${served.push(context.req.url)}`));
  app.get("/moved", (context) => Response.redirect(new URL("/", context.req.url)));
  app.get("/fail", () => Promise.reject(new Error("broken")));
  app.get("/cut", () => new Response(new ReadableStream({ pull: (source) => source.error(new Error("cut short")) })));
  app.get("/stream/:metric", (context) =>
    stream(context, (body) => {
      const output = { write: (token) => body.write(token), isClosed: () => body.aborted };
      return generate(options.snug, context.req.param("metric"), output);
    }),
  );
  return createAdaptorServer({ fetch: limitFetch({ subject, cost, ...options }, app.fetch) });
}

export const FRAMEWORKS = { Express: inExpress, Hono: inHono };

/** Serves the application until the test ends. */
export async function serve(t, framework, options) {
  const served = [];
  const server = FRAMEWORKS[framework](options, served);
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  const get = (path, init) =>
    fetch(`http://127.0.0.1:${server.address().port}${path}`, { redirect: "manual", ...init });
  return { get, served, server };
}
