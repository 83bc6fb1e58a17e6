// Whose rate-limit headers a reply gets, when it has passed several limiters.

import { LIMIT_HEADER } from "../decision.js";

export type HeaderValues = Readonly<Record<string, string>>;

/** The part of `Headers` that is needed. */
export interface ReplyHeaders {
  keys(): Iterable<string>;
  get(name: string): string | null | undefined;
  set(name: string, value: string): unknown;
  delete(name: string): unknown;
}

/** Sets a plan's headers if the reply has none, or has those of a limiter with more left. */
export function setIfTighter(reply: ReplyHeaders, own: HeaderValues): void {
  if (leftIn((name) => own[name]) < leftIn((name) => reply.get(name))) replace(reply, own);
}

/** Plans can differ in their headers' names, so all of another's go. */
export function replace(reply: ReplyHeaders, own: HeaderValues): void {
  for (const name of [...reply.keys()]) if (LIMIT_HEADER.test(name)) reply.delete(name);
  for (const [name, value] of Object.entries(own)) reply.set(name, value);
}

function leftIn(get: (name: string) => string | null | undefined): number {
  const plain = get("ratelimit-remaining") ?? get("x-ratelimit-remaining");
  const counts = plain?.match(/\d+/g) ?? get("ratelimit")?.match(/(?<=;r=)\d+/g) ?? [];
  return Math.min(...counts.map(Number));
}
