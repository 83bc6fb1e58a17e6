// What the runtimes pass to a fetch handler, beside its request.

import { type NodeSocket, type Peer, peerOfSocket, UNIX, UNKNOWN } from "./address.js";

interface Known {
  /** Hono on Node.js. A WebSocket's handshake has no `outgoing`. */
  incoming?: { socket: NodeSocket & { once(event: "close", listener: () => void): void } };
  outgoing?: unknown;
  /** Bun's server. */
  requestIP?: (request: Request) => { address: string } | null;
  url?: { protocol?: string };
  /** Deno. */
  remoteAddr?: { transport?: string; hostname?: string };
  /** Lambda's event, or Hono's copy of this part of it. */
  requestContext?: { http?: { sourceIp?: string }; identity?: { sourceIp?: string }; elb?: unknown };
  /** Workers, and others that have taken up their context. */
  waitUntil?: (work: Promise<unknown>) => void;
}

/** Only Workers give a request `cf`. Cloudflare sets the header, and workerd on its own sets the fields. */
type OnWorkers = Request & { cf?: { clientIp?: string; clientPid?: number } };

export function peerOf(request: OnWorkers, rest: unknown[]): Peer {
  const { cf, headers } = request;
  // A Worker's second argument is its variables, which could have any name.
  const found = cf
    ? [cf.clientIp, cf.clientPid === undefined ? headers.get("cf-connecting-ip") : UNIX]
    : known(rest).map((argument) => peerIn(argument, request));
  const peer = found.find(Boolean);
  if (peer) return peer;
  throw new TypeError(
    "this runtime gives no address for the caller: pass on all of the handler's arguments, or set `subject`",
  );
}

function peerIn(argument: Known, request: Request): Peer | undefined {
  if (argument.incoming?.socket) return peerOfSocket(argument.incoming.socket);
  if (argument.requestIP)
    return argument.url?.protocol === "unix:" ? UNIX : (argument.requestIP(request)?.address ?? UNKNOWN);
  if (argument.remoteAddr) return argument.remoteAddr.transport === "unix" ? UNIX : argument.remoteAddr.hostname;
  const { http, identity, elb } = argument.requestContext ?? {};
  // A load balancer adds its own peer to the header.
  if (elb) return request.headers.get("x-forwarded-for")?.split(",").pop()?.trim();
  return http?.sourceIp ?? identity?.sourceIp;
}

/** The runtime's way to let work go on after a reply. */
export function waitUntilOf(rest: unknown[]): ((work: Promise<unknown>) => void) | undefined {
  const context = known(rest).find(({ waitUntil }) => typeof waitUntil === "function");
  return context?.waitUntil?.bind(context);
}

/** The connection of a WebSocket's handshake, where the runtime shows it. */
export function upgradedSocketOf(rest: unknown[]) {
  return known(rest).find(({ incoming, outgoing }) => incoming?.socket && !outgoing)?.incoming?.socket;
}

function known(rest: unknown[]): Known[] {
  return rest.filter((argument) => typeof argument === "object" && argument !== null);
}
