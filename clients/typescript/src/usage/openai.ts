// OpenAI's Chat Completions and Responses. Each detail of their usage is a subset of its total.

import type { Fields } from "./fields.js";
import type { Report } from "./report.js";
import { split, splitPrompt, type Tokens } from "./tokens.js";

const countChat = (usage: Fields) => count("prompt_tokens", "completion_tokens", usage);
const countResponses = (usage: Fields) => count("input_tokens", "output_tokens", usage);

export function readChat(reply: Fields): Report | undefined {
  if (!["chat.completion", "chat.completion.chunk"].includes(reply.text("object"))) return undefined;
  const texts = reply.children("choices").flatMap((choice) => textsOf(choice.child("delta")));
  return { ...reportOf(reply), count: countChat, text: texts.join("") };
}

export function readResponses(reply: Fields): Report | undefined {
  const event = reply.text("type");
  if (event.startsWith("response.")) {
    if (event.endsWith(".delta") && event !== "response.audio.delta") {
      return { count: countResponses, text: reply.text("delta") };
    }
    reply = reply.child("response");
  }
  if (!["response", "response.compaction"].includes(reply.text("object"))) return undefined;
  return { ...reportOf(reply), count: countResponses };
}

function reportOf(reply: Fields): Omit<Report, "count"> {
  const usage = reply.child("usage");
  const service = reply.text("service_tier");
  return { id: reply.text("id"), model: reply.text("model"), service, usage, isFinal: usage.exists };
}

function textsOf(delta: Fields): string[] {
  const calls = delta.children("tool_calls").map((call) => call.child("function").text("arguments"));
  return [delta.text("content"), delta.text("refusal"), delta.child("audio").text("transcript"), ...calls];
}

function count(promptName: string, outputName: string, usage: Fields): Tokens[] {
  const read = usage.child(`${promptName}_details`);
  const wrote = usage.child(`${outputName}_details`);
  const prompt = splitPrompt(usage.count(promptName), {
    cached: read.count("cached_tokens"),
    written: read.count("cache_write_tokens"),
    audio: read.count("audio_tokens"),
  });
  // Some servers that copy this API count reasoning in the total alone.
  const output = Math.max(usage.count(outputName), usage.count("total_tokens") - usage.count(promptName));
  const subsets = { reasoning: wrote.count("reasoning_tokens"), audio_output: wrote.count("audio_tokens") };
  return [{ prompt, generated: split(output, subsets, "output") }];
}
