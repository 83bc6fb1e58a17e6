import { passOf, rateLimit } from "@snug/client/fetch";
import { Hono } from "hono";
import { control, generate, limitersOf, work } from "./work.js";

const queryOf = (request) => new URL(request.url).searchParams;

/** The application as a fetch handler. `upgrade` is the runtime's way to open a WebSocket. */
export function handler(upgrade) {
  const app = new Hono();
  app.get("/control", (context) => context.text(control(queryOf(context.req))));
  if (upgrade) app.get("/socket", upgrade);
  app.all("/", async (context) => {
    const query = queryOf(context.req);
    await work(query, passOf(context.req.raw));
    return query.has("stream") ? generate(query) : context.text("hello");
  });
  return (request, ...rest) => {
    const limiters = limitersOf(queryOf(request), rest[0]?.SNUG_API_TOKEN);
    return limiters.reduceRight((inner, options) => rateLimit(options, inner), app.fetch)(request, ...rest);
  };
}
