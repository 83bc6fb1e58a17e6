import { createAdaptorServer, upgradeWebSocket } from "@hono/node-server";
import { WebSocketServer } from "ws";
import { handler } from "./hono.js";
import { listen } from "./listen.js";

const fetch = handler(upgradeWebSocket(() => ({ onOpen: (event, socket) => socket.send("hello") })));
listen(createAdaptorServer({ fetch, websocket: { server: new WebSocketServer({ noServer: true }) } }));
