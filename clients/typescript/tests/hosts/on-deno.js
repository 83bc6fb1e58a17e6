import { handler } from "./hono.js";

function upgrade(context) {
  const { socket, response } = Deno.upgradeWebSocket(context.req.raw);
  socket.onopen = () => socket.send("hello");
  return response;
}

const [path] = Deno.args;
const onListen = ({ port = 0 }) => console.log(JSON.stringify({ port }));
Deno.serve({ ...(path ? { path } : { hostname: "127.0.0.1", port: 0 }), onListen }, handler(upgrade));
