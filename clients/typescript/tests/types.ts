// What a user's compiler makes of the built package. It is compiled, and never run.

import type Anthropic from "@anthropic-ai/sdk";
import type { GoogleGenAI } from "@google/genai";
import { serve } from "@hono/node-server";
import { type Amount, Snug, usage } from "@snug/client";
import { byAddress, passOf, rateLimit } from "@snug/client/express";
import { byAddress as fetchAddress, rateLimit as limitFetch } from "@snug/client/fetch";
import express from "express";
import { Hono } from "hono";
import type OpenAI from "openai";

const snug = new Snug();
const decision = await snug.check("api", "user:42", { cost: 5 });
decision.allowed satisfies boolean;
(await snug.check("api", 42, { waitMs: 1000, signal: AbortSignal.timeout(1) })).waitedMs satisfies number;

express().use(rateLimit({ snug, plan: "api", subject: (request) => request.get("x-user") }));
express().use(rateLimit({ snug, plan: "api", trustedProxies: ["unix"], maxWaitMs: 1000 }));
express().use(
  rateLimit({ snug, plan: "api", subject: async (request) => request.get("x-user") ?? byAddress(request) }),
);
express().get("/", (request) => passOf(request)?.giveBack(1));
const hono = new Hono();
serve({ fetch: limitFetch({ snug, plan: "api" }, hono.fetch) });
serve({ fetch: limitFetch({ snug, plan: "api", subject: fetchAddress }, hono.fetch) });
const worker = (request: Request, env: { tenant: number }) => new Response(request.url + env.tenant);
limitFetch({ snug, plan: "api", subject: (request, env) => env.tenant }, worker) satisfies (
  request: Request,
  env: { tenant: number },
) => Promise<Response>;
(await snug.slot("llm", 42, (slot) => slot.handTo(new Response()))) satisfies Response;
new Snug({ token: async () => "token" });
serve({ fetch: limitFetch({ snug, plan: "api", subject: (request) => request.headers.get("x-user") }, hono.fetch) });

(await snug.slot("llm", "user:42", (slot) => slot.decision.remaining)) satisfies number;
(await snug.reserve("spend", "0.40", { user: "acme" }, async (hold) => hold.reservedUnits)) satisfies Amount;

declare const sdks: { openai: OpenAI; anthropic: Anthropic; gemini: GoogleGenAI };
await snug.reserve("spend", usage.worstCase("large", 900, 100), { user: "acme" }, async (hold) => {
  const request = { model: "large", messages: [], max_tokens: 100 };
  usage.track(await sdks.openai.chat.completions.create(request), hold) satisfies OpenAI.ChatCompletion;
  for await (const event of usage.track(sdks.anthropic.messages.stream(request), hold)) event.type satisfies string;
  const stream = await sdks.gemini.models.generateContentStream({ model: "large", contents: "hello" });
  for await (const chunk of usage.track(stream, snug, { user: "acme" })) chunk.text satisfies string | undefined;
});

const CHECK = "/api/v1/meter/metrics/{name}/check";
const budget = await snug.api.post(CHECK, { path: { name: "spend" }, body: { planned_units: 5n } });
budget.remaining satisfies Amount | null | undefined;
(await snug.api.get("/api/v1/throttle/plans")).total satisfies number | undefined;
(await snug.api.get("/api/v1/meter/reports")).rows satisfies unknown[] | undefined;
(await snug.api.csv("/api/v1/meter/reports", { query: { all_users: true } })) satisfies string;

(await snug.subscribe("acme", "pro", { billingAnchor: new Date() })).statements[0]?.total satisfies
  Amount | null | undefined;
(await snug.customer(42)).features["large-model"] satisfies boolean | number | string | undefined;
const PACKAGE = { path: { id: "pro" } };
await snug.api.patch("/api/v1/meter/packages/{id}", { ...PACKAGE, body: { fee: 25, features: { share: 0.5 } } });
(await snug.api.post("/api/v1/meter/packages/{id}/migrate", PACKAGE)).version satisfies number | undefined;
const ending = { path: { id: "acme" }, query: { prorate: false } };
(await snug.api.delete("/api/v1/meter/customers/{id}/subscription", ending)).suspended satisfies boolean | undefined;

// @ts-expect-error: no such time
await snug.cancelSubscription("acme", { when: "tomorrow" });
// @ts-expect-error: no such route
await snug.api.get("/api/v1/nothing");
// @ts-expect-error: no such method on this route
await snug.api.delete("/api/v1/meter/events");
// @ts-expect-error: the path's name is missing
await snug.api.get("/api/v1/throttle/plans/{id}");
// @ts-expect-error: no such field
await snug.api.post(CHECK, { path: { name: "spend" }, body: { planed_units: 5 } });
// @ts-expect-error: no such parameter
await snug.api.get("/api/v1/throttle/plans", { query: { size: 5 } });
// @ts-expect-error: this route has no CSV
await snug.api.csv("/api/v1/throttle/plans");
