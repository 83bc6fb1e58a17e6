// Gemini's generateContent. Its prompt includes what was cached, but not the results of tools.

import type { Fields } from "./fields.js";
import type { Report } from "./report.js";
import { split, splitPrompt, sum, type Tokens } from "./tokens.js";

export function readGemini(reply: Fields): Report | undefined {
  const usage = reply.child("usage_metadata");
  const candidates = reply.children("candidates");
  if (!usage.exists && candidates.length === 0 && !reply.child("prompt_feedback").exists) return undefined;
  const parts = candidates.flatMap((each) => each.child("content").children("parts"));
  return {
    count,
    id: reply.text("response_id"),
    model: reply.text("model_version").replace(/^models\//, ""),
    service: usage.text("service_tier") || usage.text("traffic_type").replace(/^ON_DEMAND_/, ""),
    usage,
    text: parts.map((part) => part.text("text")).join(""),
    isFinal: candidates.some((each) => each.text("finish_reason")),
  };
}

function count(usage: Fields): Tokens[] {
  const of = (modality: string, details: string) =>
    sum(usage.children(details).map((each) => (each.text("modality") === modality ? each.count("token_count") : 0)));

  const read = usage.count("prompt_token_count") + usage.count("tool_use_prompt_token_count");
  const prompt = splitPrompt(read, {
    cached: usage.count("cached_content_token_count"),
    audio: of("AUDIO", "prompt_tokens_details") + of("AUDIO", "tool_use_prompt_tokens_details"),
    cachedAudio: of("AUDIO", "cache_tokens_details"),
  });
  const candidates = usage.count("candidates_token_count");
  const thoughts = usage.count("thoughts_token_count");
  // Thoughts are extra, unless the total leaves no room for them.
  const output = read + candidates === usage.count("total_token_count") ? candidates : candidates + thoughts;
  const subsets = {
    reasoning: thoughts,
    audio_output: of("AUDIO", "candidates_tokens_details"),
    image_output: of("IMAGE", "candidates_tokens_details"),
  };
  return [{ prompt, generated: split(output, subsets, "output") }];
}
