import { runtime } from "#runtime";
import { TokenUnavailable } from "./errors.js";
import { Countdown } from "./time.js";

const TIMEOUT_MS = 10_000;

export type TokenSource = string | (() => string | Promise<string>);

/** The token that calls carry. One from a function is kept until Snug refuses it. */
export class Token {
  current?: string;
  readonly #source: () => string | Promise<string>;
  readonly #canRenew: boolean;
  #pending?: Promise<string>;

  constructor(source: TokenSource) {
    this.#canRenew = typeof source === "function";
    this.#source = typeof source === "function" ? source : () => source;
    if (typeof source !== "function") this.current = checked(source);
  }

  async get(): Promise<string> {
    if (this.current) return this.current;
    if (!runtime.sharesWork) return this.#ask();
    return (this.#pending ??= this.#ask().finally(() => (this.#pending = undefined)));
  }

  getSync(): string {
    try {
      const token = this.current ?? this.#source();
      if (typeof token === "string") return (this.current = checked(token));
      token.catch(() => {});
      throw new Error("it is async, and the process is ending");
    } catch (cause) {
      throw new TokenUnavailable(cause);
    }
  }

  /** Forgets a token that was refused. Returns whether there may be another. */
  drop(refused: string): boolean {
    if (this.#canRenew && this.current === refused) this.current = undefined;
    return this.#canRenew;
  }

  async #ask(): Promise<string> {
    let countdown: Countdown | undefined;
    const late = new Promise<never>((_, reject) => {
      countdown = new Countdown(TIMEOUT_MS, () => reject(new Error(`it gave nothing in ${TIMEOUT_MS} ms`)));
    });
    try {
      const token = this.#source();
      return (this.current = checked(typeof token === "string" ? token : await Promise.race([token, late])));
    } catch (cause) {
      throw new TokenUnavailable(cause);
    } finally {
      countdown?.cancel();
    }
  }
}

function checked(token: unknown): string {
  if (typeof token === "string" && /^[!-~]+$/.test(token)) return token;
  throw new TypeError("Snug's token must be ASCII text, with no spaces");
}
