import { toCount } from "./fields.js";
import type { Service } from "./tokens.js";

export interface Options {
  /** `llm.tokens` by default. */
  metric?: string;
  /** In place of the model that the response names. */
  model?: string;
  /** In place of the service that the response names. Only Anthropic names `batch`. */
  service?: Service;
  /** Billed as `input` if a stream ends before the provider has counted the prompt. */
  promptTokens?: number;
  /** Hears of a stream that ended with no usage. `console.warn` by default. */
  log?: (message: string) => void;
}

/** The caller's options, checked. */
export type Terms = Options & Required<Pick<Options, "metric" | "promptTokens" | "log">>;

export function termsOf(options: Options): Terms {
  const { metric = "llm.tokens", model, service, promptTokens = 0, log = console.warn } = options;
  if (service && !["batch", "flex", "priority"].includes(service)) {
    throw new TypeError(`service must be batch, flex or priority, not ${service}`);
  }
  return { metric, model, service, promptTokens: toCount("promptTokens", promptTokens), log };
}
