// Anthropic's Messages. Its input, cache reads and cache writes do not overlap.

import type { Fields } from "./fields.js";
import type { Report } from "./report.js";
import { type Counts, split, type Tokens } from "./tokens.js";

export function readAnthropic(reply: Fields): Report | undefined {
  switch (reply.text("type")) {
    case "message":
      return readMessage(reply);
    case "message_start":
      return readMessage(reply.child("message"));
    case "message_delta":
      return { count, usage: reply.child("usage"), isFinal: true };
    case "content_block_delta": {
      const delta = reply.child("delta");
      return { count, text: delta.text("text") + delta.text("thinking") + delta.text("partial_json") };
    }
    default:
      return undefined;
  }
}

function readMessage(message: Fields): Report {
  const usage = message.child("usage");
  return { count, id: message.text("id"), model: message.text("model"), service: usage.text("service_tier"), usage };
}

function count(usage: Fields): Tokens[] {
  let thinking = usage.child("output_tokens_details").count("thinking_tokens");
  const iterations = usage.children("iterations");
  const runs: Tokens[] = [];
  // The top level leaves out compaction, advisors and models that declined. Its thinking is that of the last runs.
  for (const run of iterations.length > 0 ? iterations.reverse() : [usage]) {
    const isAside = ["compaction", "advisor_message"].includes(run.text("type"));
    const generated = split(run.count("output_tokens"), { reasoning: isAside ? 0 : thinking }, "output");
    thinking -= generated.reasoning ?? 0;
    runs.unshift({ prompt: promptOf(run), generated, model: run.text("model") });
  }
  return runs;
}

function promptOf(run: Fields): Counts {
  const forAnHour = run.child("cache_creation").count("ephemeral_1h_input_tokens");
  return {
    input: run.count("input_tokens"),
    cache_read: run.count("cache_read_input_tokens"),
    ...split(run.count("cache_creation_input_tokens"), { cache_write_1h: forAnHour }, "cache_write"),
  };
}
