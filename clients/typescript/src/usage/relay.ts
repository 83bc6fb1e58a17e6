// Passes a provider's chunks on, and closes its stream however that ends.

import type { Reading } from "./reading.js";

/** OpenAI's and Anthropic's streams have a controller. */
type Stream = AsyncIterable<unknown> & { controller?: Partial<AbortController> };

export function isStream(reply: unknown): reply is Stream {
  return typeof reply === "object" && reply !== null && Symbol.asyncIterator in reply;
}

/** A source of the same chunks. It calls `bill` once, before its reader learns that they have ended, however they do. */
export class Relay implements UnderlyingDefaultSource<unknown> {
  readonly #chunks: AsyncIterator<unknown>;
  #hasEnded = false;

  constructor(
    private readonly source: Stream,
    private readonly controller: AbortController | undefined,
    private readonly reading: Reading,
    private readonly bill: () => void,
  ) {
    // At once, since the SDKs' helpers drop what arrives before they have an iterator.
    this.#chunks = source[Symbol.asyncIterator]();
  }

  async pull(output: ReadableStreamDefaultController<unknown>): Promise<void> {
    try {
      const next = await this.#chunks.next();
      if (this.#hasEnded) return;
      if (next.done) {
        this.reading.noteEnd();
        this.#end();
        output.close();
      } else {
        this.reading.note(next.value);
        output.enqueue(next.value);
      }
    } catch (error) {
      this.cancel();
      throw error;
    }
  }

  cancel(): void {
    // A generator's `return` waits behind a read, which may never end, and does nothing before the first.
    this.source.controller?.abort?.();
    this.controller?.abort();
    this.#chunks.return?.().catch(() => {});
    this.#end();
  }

  #end(): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.bill();
  }
}
