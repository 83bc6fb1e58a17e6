import { once } from "node:events";
import net from "node:net";

/** A TCP relay in front of Snug. Its address outlasts a restart, and it can lose or hold back replies. */
export class Relay {
  /** Snug's port, while it runs. */
  port;
  /** The first line of each request. */
  requests = [];
  /** The same, once Snug has answered. */
  answered = [];
  /** The connections that were refused. */
  refused = 0;
  /** How long each new connection takes to open, and each reply to arrive. */
  delays = { connectMs: 0, replyMs: 0 };
  #onReply = new Map();
  #sockets = new Set();
  #stale = new WeakSet();
  #server = net.createServer((client) => this.#join(client));

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
  }

  stop() {
    this.#server.close();
    this.cut();
  }

  cut() {
    this.port = undefined;
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Forgets the open connections without a word, as a NAT does. Each is reset when it is next used. */
  forgetConnections() {
    for (const socket of this.#sockets) this.#stale.add(socket);
  }

  count(route) {
    return this.requests.filter((line) => line.includes(route)).length;
  }

  /** Lets Snug act on the next call of a route, and then cuts the connection. */
  loseReply(route) {
    this.#onReply.set(route, (client) => client.destroy());
  }

  /** Resolves once Snug has answered the next call of a route, with a function that passes the answer on. */
  holdReply(route) {
    return new Promise((resolve) => {
      this.#onReply.set(route, (client) => {
        client.cork();
        resolve(() => client.uncork());
      });
    });
  }

  #join(client) {
    if (!this.port) {
      this.refused += 1;
      return client.resetAndDestroy();
    }
    const upstream = net.connect(this.port, "127.0.0.1");
    let request = "";
    client.on("data", (chunk) => {
      if (this.#stale.has(client)) return client.resetAndDestroy();
      const line = /^[A-Z]+ \/\S*/.exec(chunk.toString("latin1"))?.[0];
      if (line) this.requests.push((request = line));
      upstream.write(chunk);
    });
    upstream.on("data", (chunk) => {
      const route = [...this.#onReply.keys()].find((route) => request.includes(route));
      this.#onReply.get(route)?.(client);
      this.#onReply.delete(route);
      if (chunk.toString("latin1").startsWith("HTTP/")) {
        this.answered.push(request);
        hold(client, this.delays.replyMs);
      }
      client.write(chunk);
    });
    hold(upstream, this.delays.connectMs);
    this.#tie(client, upstream);
    this.#tie(upstream, client);
  }

  #tie(from, to) {
    this.#sockets.add(from.setNoDelay());
    from.on("error", () => to.destroy());
    from.on("close", () => {
      this.#sockets.delete(from);
      to.destroy();
    });
  }
}

function hold(socket, ms) {
  if (ms === 0) return;
  socket.cork();
  setTimeout(() => socket.uncork(), ms);
}
