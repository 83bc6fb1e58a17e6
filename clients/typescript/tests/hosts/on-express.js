import { createServer, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { passOf, rateLimit } from "@snug/client/express";
import express from "express";
import { WebSocketServer } from "ws";
import { listen } from "./listen.js";
import { control, generate, limitersOf, work } from "./work.js";

const queryOf = (request) => new URL(request.url, "http://app").searchParams;
const sockets = new WebSocketServer({ noServer: true });

const app = express();
app.use((request, response, next) => {
  const around = (inner, options) => (error) => (error ? next(error) : rateLimit(options)(request, response, inner));
  limitersOf(queryOf(request)).reduceRight(around, next)();
});
app.get("/control", (request, response) => response.send(control(queryOf(request))));
app.get("/socket", (request, response) => {
  response.detachSocket(request.socket);
  sockets.handleUpgrade(request, request.socket, Buffer.alloc(0), (socket) => socket.send("hello"));
});
app.all("/", async (request, response) => {
  const query = queryOf(request);
  await work(query, passOf(request));
  if (!query.has("stream")) return response.send("hello");
  await pipeline(Readable.fromWeb((await generate(query)).body), response).catch(() => {});
});

// Express sees a handshake only if it is passed one.
const server = createServer(app).on("upgrade", (request, socket) => {
  const response = new ServerResponse(request);
  response.assignSocket(socket);
  app(
    request,
    response.on("finish", () => socket.end()),
  );
});
listen(server);
