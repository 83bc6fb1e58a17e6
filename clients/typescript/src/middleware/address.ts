// Who is calling, from behind any proxies.

import { contains, type Ip, type Network, parseIp, parseNetwork, toCaller } from "./ip.js";

export const UNIX = "unix";
export const UNKNOWN = "unknown";

/** The other end of a connection: an IP address, `UNIX` or `UNKNOWN`. */
export type Peer = string;

/** The Unix socket, and the loopback, private, shared and link-local addresses. */
const LOCAL = [
  UNIX,
  "127.0.0.0/8",
  "::1",
  "10.0.0.0/8",
  "172.16.0.0/12",
  "192.168.0.0/16",
  "fc00::/7",
  "100.64.0.0/10",
  "169.254.0.0/16",
  "fe80::/10",
];

/** The peers whose `X-Forwarded-For` is believed. */
export class Proxies {
  readonly #hasUnix: boolean;
  readonly #networks: Network[];

  constructor(names: readonly string[] = LOCAL) {
    this.#hasUnix = names.includes(UNIX);
    this.#networks = names
      .filter((name) => name !== UNIX)
      .map((name) => {
        const network = parseNetwork(name);
        if (network) return network;
        throw new TypeError(`a trusted proxy is an address, a range such as 10.0.0.0/8, or "unix", not "${name}"`);
      });
  }

  /** The last address that is not a proxy's. What a caller wrote before that is its own word, and is not believed. */
  caller(peer: Peer, forwardedFor = ""): string {
    let caller = parseIp(peer);
    let isProxy = caller === undefined ? peer === UNIX && this.#hasUnix : this.#has(caller);
    const hops = forwardedFor.split(",");
    while (isProxy) {
      const hop = parseIp(hops.pop()?.trim() ?? "");
      if (hop === undefined) break;
      caller = hop;
      isProxy = this.#has(hop);
    }
    return caller === undefined ? UNKNOWN : toCaller(caller);
  }

  #has(ip: Ip): boolean {
    return this.#networks.some((network) => contains(network, ip));
  }
}

export interface NodeSocket {
  remoteAddress?: string;
  localAddress?: string;
  destroyed?: boolean;
}

/** A TCP socket whose peer has left has no remote address either, and must not pass for a Unix socket. */
export function peerOfSocket(socket: NodeSocket): Peer {
  return socket.remoteAddress ?? (socket.destroyed || socket.localAddress ? UNKNOWN : UNIX);
}
