import { handOff } from "./host.js";
import { after } from "./time.js";

/** A server may drop a body without cancelling it, as for HEAD. This is how long nginx waits for a reader. */
const UNREAD_MS = 60_000;

/**
 * The same chunks, and one call of `end` once their source has ended, failed or been cancelled. The source is cancelled
 * when the caller has left; without a signal for that, when the chunks go unread.
 */
export function endingWith(body: ReadableStream, end: () => Promise<void>, callerLeft?: AbortSignal): ReadableStream {
  return new ReadableStream(new Watcher(body.getReader(), end, callerLeft), { highWaterMark: 0 });
}

class Watcher implements UnderlyingDefaultSource<unknown> {
  #ending?: Promise<void>;
  #cancelling?: Promise<void>;
  #stopTimer?: () => void;

  constructor(
    private readonly source: ReadableStreamDefaultReader<unknown>,
    private readonly end: () => Promise<void>,
    private readonly callerLeft?: AbortSignal,
  ) {}

  start(output: ReadableStreamDefaultController): void {
    if (this.callerLeft?.aborted) void this.cancel();
    this.callerLeft?.addEventListener("abort", () => void this.cancel(), { once: true });
    this.#awaitReader(output);
  }

  async pull(output: ReadableStreamDefaultController): Promise<void> {
    this.#stopTimer?.();
    const chunk = await this.source.read().catch(async (error: unknown) => {
      await this.#finish();
      throw error;
    });
    if (chunk.done) {
      await (this.#cancelling ?? this.#finish());
      output.close();
    } else {
      output.enqueue(chunk.value);
      this.#awaitReader(output);
    }
  }

  cancel(reason?: unknown): Promise<void> {
    const finish = () => this.#finish();
    return (this.#cancelling ??= this.source.cancel(reason).then(finish, finish));
  }

  #awaitReader(output: ReadableStreamDefaultController): void {
    if (this.callerLeft || this.#cancelling) return;
    this.#stopTimer?.();
    this.#stopTimer = after(UNREAD_MS, undefined, () => {
      output.error(new Error(`the reply went unread for ${UNREAD_MS} ms`));
      void this.cancel();
    });
  }

  #finish(): Promise<void> {
    this.#stopTimer?.();
    return (this.#ending ??= handOff(this.end()));
  }
}

/** A response's own headers can be immutable, as a redirect's are. */
export function copyOf(response: Response, body: ReadableStream | null, headers = response.headers): Response {
  return new Response(body, { status: response.status, statusText: response.statusText, headers });
}
