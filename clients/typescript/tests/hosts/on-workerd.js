import { Snug } from "@snug/client";
import { handler } from "./hono.js";

// A client can be made outside any request, where Workers allow no I/O and no timers.
new Snug({ token: "unused" });

function upgrade() {
  const { 0: webSocket, 1: ours } = new WebSocketPair();
  ours.accept();
  ours.send("hello");
  return new Response(null, { status: 101, webSocket });
}

export default { fetch: handler(upgrade) };
