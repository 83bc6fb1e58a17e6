// Tokens by kind, and the events that they become.

import type { Usage } from "../tally.js";

type Kind =
  | "input"
  | "cache_read"
  | "cache_write"
  | "cache_write_1h"
  | "audio_input"
  | "audio_cache_read"
  | "output"
  | "reasoning"
  | "audio_output"
  | "image_output";
export type Counts = Partial<Record<Kind, number>>;
export type Service = "batch" | "flex" | "priority";

/** What one run of a model read and wrote. */
export interface Tokens {
  prompt: Counts;
  generated: Counts;
  /** If it may not be the response's. */
  model?: string;
}

/** In thousands of tokens, largest first. */
const PROMPT_TIERS = [512, 272, 256, 200, 128, 32];

export function sum(counts: number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}

/** Takes each subset out of the total, so that the kinds add up to it whatever the provider says. */
export function split(total: number, subsets: Counts, rest: Kind): Counts {
  const counts: Counts = { [rest]: 0 };
  for (const [kind, count] of Object.entries(subsets)) {
    const taken = Math.min(count, total);
    counts[kind as Kind] = taken;
    total -= taken;
  }
  return { ...counts, [rest]: total };
}

/** Audio can be cached too. At least as much is as would not fit in the total otherwise. */
export function splitPrompt(
  total: number,
  subsets: { cached: number; audio: number; written?: number; cachedAudio?: number },
): Counts {
  const { cached, audio, written = 0, cachedAudio = 0 } = subsets;
  const both = Math.min(cached, audio, Math.max(cachedAudio, cached + written + audio - total));
  const kinds = { cache_read: cached - both, cache_write: written, audio_input: audio - both, audio_cache_read: both };
  return split(total, kinds, "input");
}

export function toEvents(runs: Tokens[], metric: string, model: string, service?: Service): Usage<number>[] {
  const sums = new Map<string, Usage<number>>();
  for (const run of runs) {
    const size = sum(Object.values(run.prompt));
    const tier = PROMPT_TIERS.find((thousands) => size > thousands * 1000);
    const shared = { ...(service && { service }), ...(tier && { prompt: `over_${tier}k` }) };
    for (const [kind, count] of Object.entries({ ...run.prompt, ...run.generated })) {
      const dimensions = { model: run.model || model, kind, ...shared };
      const key = JSON.stringify(dimensions);
      sums.set(key, { metric, units: (sums.get(key)?.units ?? 0) + count, dimensions });
    }
  }
  return [...sums.values()].filter(({ units }) => units > 0);
}
