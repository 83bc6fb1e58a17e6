// How long a slot, a hold or a ticket lasts: for its block, or for a streamed reply that it is handed to.

import { keepAlive } from "./host.js";
import { copyOf, endingWith } from "./stream.js";

/** Returns a reply to give in place of this one. What is held then lasts until that ends, fails or is cancelled. */
export interface HandTo {
  (reply: Response): Response;
  <Chunk>(reply: ReadableStream<Chunk>): ReadableStream<Chunk>;
}

interface Held {
  end: () => Promise<void>;
  /** Takes the fault of an end that no caller waits for. */
  onFault?: (cause: unknown) => void;
}

export async function inScope<Result>(
  held: Held,
  block: (handTo: HandTo) => Result | Promise<Result>,
): Promise<Result> {
  let ending: Promise<void> | undefined;
  const endQuietly = () => (ending ??= held.end().catch((cause: unknown) => held.onFault?.(cause)));
  /** The block, and each stream that it was handed to. It ends with the last of them. */
  let users = 1;
  const watch = (body: ReadableStream) => {
    let ended!: () => void;
    const watched = endingWith(body, () => {
      ended();
      return --users === 0 ? endQuietly() : Promise.resolve();
    });
    users++;
    void keepAlive(new Promise<void>((resolve) => (ended = resolve)));
    return watched;
  };
  const handTo = (reply: Response | ReadableStream) => {
    if ("getReader" in reply) return watch(reply);
    return reply.body ? copyOf(reply, watch(reply.body)) : reply;
  };

  let result: Result;
  try {
    result = await block(handTo as HandTo);
  } catch (error) {
    // The block's own error is the one that its caller is ready for.
    await endQuietly();
    throw error;
  }
  if (--users === 0) await held.end();
  return result;
}
