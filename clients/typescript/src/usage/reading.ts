// The usage of a response, or of as much of a stream as has been read.

import type { Usage } from "../tally.js";
import { readAnthropic } from "./anthropic.js";
import { Fields } from "./fields.js";
import { readGemini } from "./gemini.js";
import { readChat, readResponses } from "./openai.js";
import type { Report } from "./report.js";
import type { Terms } from "./terms.js";
import { type Service, sum, toEvents, type Tokens } from "./tokens.js";

const SERVICES: Partial<Record<string, Service>> = {
  batch: "batch",
  flex: "flex",
  priority: "priority",
  fast: "priority",
};
/** English has about 4, and most other text fewer, so an estimate errs low. */
const CHARACTERS_PER_TOKEN = 6;

/** One request to a provider. */
class Request {
  #id = "";
  #model = "";
  #service = "";
  #usage = new Fields();
  #runs: Tokens[] = [{ prompt: {}, generated: {} }];
  #isFinal = false;
  #deltas = 0;
  #characters = 0;

  constructor(private readonly terms: Terms) {}

  get hasUsage(): boolean {
    return this.#runs.some((run) => Object.values(run.prompt).some(Boolean));
  }

  /** A new id is not enough: Gemini's SDK carries the totals of an unfinished reply into its continuation. */
  isFollowedBy({ id }: Report): boolean {
    return this.#isFinal && this.hasUsage && Boolean(id) && id !== this.#id;
  }

  note({ count, id, model, service, usage, text = "", isFinal = false }: Report): void {
    if (!(model || this.#model || this.terms.model))
      throw new TypeError("the response names no model, so pass `model`");
    if (usage?.exists) {
      const updated = this.#usage.updated(usage);
      this.#runs = count(updated);
      this.#usage = updated;
    }
    this.#id = id || this.#id;
    this.#model = model || this.#model;
    this.#service = service || this.#service;
    this.#isFinal = isFinal || (this.#isFinal && !text);
    this.#deltas += text ? 1 : 0;
    this.#characters += Array.from(text).length;
  }

  events(): Usage<number>[] {
    const { metric, service, promptTokens, log } = this.terms;
    const model = this.terms.model || this.#model;
    const runs = this.#runs.map((run) => (run.model === this.#model ? { ...run, model } : run));
    if (!(this.#isFinal && this.hasUsage)) runs.push(...runs.splice(-1).map((last) => this.#withEstimate(last)));
    if (!this.hasUsage) {
      log(
        `a stream of ${model} ended with no usage, so its output is estimated, and its prompt is \`promptTokens\` ` +
          `(${promptTokens}). OpenAI's Chat sends usage only with stream_options.include_usage`,
      );
    }
    return toEvents(runs, metric, model, service ?? SERVICES[this.#service.toLowerCase()]);
  }

  #withEstimate(run: Tokens): Tokens {
    const seen = Math.max(this.#deltas, Math.floor(this.#characters / CHARACTERS_PER_TOKEN));
    const uncounted = Math.max(0, seen - sum(this.#runs.flatMap((each) => Object.values(each.generated))));
    return {
      prompt: this.hasUsage ? run.prompt : { input: this.terms.promptTokens },
      generated: { ...run.generated, output: (run.generated.output ?? 0) + uncounted },
      model: run.model,
    };
  }
}

/** A stream has several requests if its SDK runs tools. */
export class Reading {
  readonly #requests: Request[] = [];
  #chunks = 0;

  constructor(private readonly terms: Terms) {}

  note(chunk: unknown): void {
    if (typeof chunk === "string" || ArrayBuffer.isView(chunk)) throw unrecognised("a stream of text or bytes");
    this.#chunks++;
    const report = read(chunk);
    // Pings, and whatever is new, pass by.
    if (!report) return;
    const last = this.#requests.at(-1);
    const request = last && !last.isFollowedBy(report) ? last : new Request(this.terms);
    request.note(report);
    if (request !== last) this.#requests.push(request);
  }

  noteEnd(): void {
    if (this.#chunks > 0 && this.#requests.length === 0) throw unrecognised("this stream");
  }

  events(): Usage<number>[] {
    return this.#requests.flatMap((request) => request.events());
  }
}

export function eventsOf(response: unknown, terms: Terms): Usage<number>[] {
  const report = read(response);
  if (!report) throw unrecognised(`this ${response instanceof Promise ? "promise" : typeof response}`);
  const request = new Request(terms);
  request.note({ ...report, isFinal: true });
  if (!request.hasUsage) throw new TypeError("the response reports no usage: it may have failed, or not have finished");
  return request.events();
}

function read(reply: unknown): Report | undefined {
  const fields = new Fields(reply);
  return readChat(fields) ?? readResponses(fields) ?? readAnthropic(fields) ?? readGemini(fields);
}

function unrecognised(what: string): TypeError {
  return new TypeError(
    `${what} is not a response of OpenAI, Anthropic or Gemini: pass what the SDK returns, awaited, or parsed JSON`,
  );
}
