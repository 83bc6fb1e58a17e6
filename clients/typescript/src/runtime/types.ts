// What differs between runtimes. The package's `imports` choose which module is `#runtime`.

export interface Runtime {
  crypto: {
    randomUUID(): string;
    subtle: { digest(algorithm: string, data: Uint8Array<ArrayBuffer>): Promise<ArrayBuffer> };
  };
  /** Whether one request may wait for a timer, a call or a promise that another has started. */
  sharesWork: boolean;
  connect(url: string): Transport;
  /** Calls back once the input that is waiting has been read. */
  afterInput(callback: () => void): void;
  /** Keeps the current request from being cancelled until the work is done. */
  waitUntil?(work: Promise<unknown>): void;
  /** Has a backlog sent before the process ends. */
  exitGuard?: { add(backlog: Backlog): void; delete(backlog: Backlog): void };
}

export interface Transport {
  /** Throws for a request that cannot be written. The reply rejects for a fault of the connection. */
  send(request: RawRequest): { reply: Promise<RawReply>; abort: () => void };
  /** Blocks the thread, for when the event loop will not run again. Gives nothing if no reply came. */
  sendSync?(request: RawRequest, timeoutMs: number): RawReply | undefined;
}

export interface RawRequest {
  method: string;
  /** The path and query, after Snug's URL. */
  target: string;
  headers: Record<string, string>;
  body?: string;
}

export interface RawReply {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  text: string;
}

/** A connection that may have been kept alive broke, so a new one may work. */
export class StaleConnection extends Error {
  override name = "StaleConnection";
}

/** Events that are not stored yet. */
export interface Backlog {
  flush(timeoutMs: number): Promise<unknown>;
  /** Sends a copy, while the thread is blocked. Returns a function that reports those that were not stored. */
  sendSync(timeoutMs: number): () => void;
}
