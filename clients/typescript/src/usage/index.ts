// Turns what OpenAI, Anthropic and Gemini answer into events, by model and kind of token.

import { type Id, userIn } from "../id.js";
import type { Hold } from "../reservation.js";
import type { Snug } from "../snug.js";
import { endingWith } from "../stream.js";
import type { Usage } from "../tally.js";
import { toCount } from "./fields.js";
import { eventsOf, Reading } from "./reading.js";
import { isStream, Relay } from "./relay.js";
import { type Options, termsOf } from "./terms.js";
import { toEvents } from "./tokens.js";

export type { Options } from "./terms.js";
export type { Service } from "./tokens.js";

/** What `track` needs of a `Hold` or a `Ticket`. */
export type Holder = Pick<Hold, "add" | "handTo">;
type Client = Pick<Snug, "record">;

export interface TrackOptions extends Options {
  /** Whom a client bills. If left out, the token's own. One that is empty, null or undefined is an error. */
  user?: Id;
  /** Aborted if the reader leaves. Gemini's SDK closes its connection only by its `config.abortSignal`. */
  controller?: AbortController;
}

export type Tracked<Reply> =
  Reply extends AsyncIterable<infer Chunk> ? ReadableStream<Chunk> & AsyncIterable<Chunk> : Reply;

/**
 * Adds the usage of a response or a stream to a hold or a ticket, or records it with a client.
 *
 * A response is returned as it is. For a stream, read what is returned in its place: the same chunks. The hold lasts
 * until they end, fail, are cancelled or go unread for a minute. Then what is known is billed, and the provider's
 * stream is closed.
 */
export function track<Reply extends object>(reply: Reply, to: Holder | Client, options?: TrackOptions): Tracked<Reply>;
export function track(reply: object, to: Holder | Client, options: TrackOptions = {}): object {
  const bill = biller(to, userIn(options));
  const terms = termsOf(options);
  if (!isStream(reply)) {
    bill(eventsOf(reply, terms));
    return reply;
  }
  const reading = new Reading(terms);
  const relay = new Relay(reply, options.controller, reading, () => bill(reading.events()));
  const chunks = new ReadableStream(relay, { highWaterMark: 0 });
  return "record" in to ? endingWith(chunks, () => Promise.resolve()) : to.handTo(chunks);
}

/** The usage of a whole response. */
export function events(response: object, options: Options = {}): Usage<number>[] {
  if (isStream(response)) {
    throw new TypeError("a stream's usage is known only once it has been read, so pass it to `track`");
  }
  return eventsOf(response, termsOf(options));
}

/** The events to hold before a call: a prompt that is not cached, and the longest output. */
export function worstCase(
  model: string,
  promptTokens: number,
  maxOutputTokens: number,
  options: Pick<Options, "metric" | "service"> = {},
): Usage<number>[] {
  const { metric, service } = termsOf(options);
  if (!model) throw new TypeError("a model must not be empty");
  const prompt = { input: toCount("promptTokens", promptTokens) };
  const generated = { output: toCount("maxOutputTokens", maxOutputTokens) };
  return toEvents([{ prompt, generated }], metric, model, service);
}

function biller(to: Holder | Client, user: string | undefined): (events: Usage<number>[]) => void {
  if (user && !("record" in to)) throw new TypeError("`user` is for a client: a hold has its own");
  return (events) => {
    for (const { metric, units, dimensions } of events) {
      if ("record" in to) to.record(metric, units, user ? { user, dimensions } : { dimensions });
      else to.add(metric, units, { dimensions });
    }
  };
}
