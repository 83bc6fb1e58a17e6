import { once } from "node:events";
import net from "node:net";

/** A TCP relay in front of Snug. Its address outlasts a restart, and it can lose or hold back replies. */
export class Relay {
  /** Snug's port, while it runs. */
  port;
  /** The first line of each request. */
  requests = [];
  #onReply = new Map();
  #sockets = new Set();
  #server = net.createServer((client) => this.#join(client));

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
  }

  stop() {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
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
    if (!this.port) return client.resetAndDestroy();
    const upstream = net.connect(this.port, "127.0.0.1");
    let request = "";
    client.on("data", (chunk) => {
      const line = /^[A-Z]+ \/\S*/.exec(chunk.toString("latin1"))?.[0];
      if (line) this.requests.push((request = line));
    });
    upstream.on("data", () => {
      const route = [...this.#onReply.keys()].find((route) => request.includes(route));
      this.#onReply.get(route)?.(client);
      this.#onReply.delete(route);
    });
    this.#pipe(client, upstream);
    this.#pipe(upstream, client);
  }

  #pipe(from, to) {
    this.#sockets.add(from);
    from.on("error", () => to.destroy());
    from.on("close", () => {
      this.#sockets.delete(from);
      to.destroy();
    });
    from.setNoDelay().pipe(to);
  }
}
