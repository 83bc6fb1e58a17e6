import { handler } from "./hono.js";

const unix = process.argv[2];
const server = Bun.serve({
  ...(unix ? { unix } : { hostname: "127.0.0.1", port: 0 }),
  idleTimeout: 60,
  fetch: handler((context) => (context.env.upgrade(context.req.raw), new Response(null))),
  websocket: { open: (socket) => socket.send("hello"), message() {} },
});
console.log(JSON.stringify({ port: server.port ?? 0 }));
