// A local server that answers as a provider does, and calls to it through the providers' own SDKs.

import { once } from "node:events";
import { createServer } from "node:http";
import { after, before } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";

/** Starts one before a file's tests, and stops it after them. */
export function useProvider() {
  const provider = new Provider();
  before(() => provider.open());
  after(() => provider.close());
  return provider;
}

class Provider {
  #server = createServer((request, response) => request.resume().on("end", () => this.#reply(response)));
  #row;
  #response;
  #resources;
  #gemini;

  async open() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    const settings = { baseURL: `http://127.0.0.1:${this.#server.address().port}`, apiKey: "test", maxRetries: 0 };
    const openai = new OpenAI(settings);
    this.#resources = {
      chat: [openai.chat.completions, { messages: [] }],
      responses: [openai.responses, { input: "hello" }],
      anthropic: [new Anthropic(settings).messages, { messages: [], max_tokens: 9 }],
    };
    this.#gemini = new GoogleGenAI({ apiKey: "test", vertexai: false, httpOptions: { baseUrl: settings.baseURL } });
  }

  close() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  /** `how` is `whole`, `stream` or `helper`. A stream that `breaks` stays open after its chunks, until it is cut. */
  call(row, how, abortSignal) {
    this.#row = row;
    this.#response = undefined;
    if (row.api === "gemini") {
      const request = { model: "any", contents: "hello", config: { abortSignal } };
      return this.#gemini.models[how === "whole" ? "generateContent" : "generateContentStream"](request);
    }
    const [resource, request] = this.#resources[row.api];
    if (how === "helper") return resource.stream({ model: "any", ...request });
    return resource.create({ model: "any", stream: how === "stream", ...request });
  }

  cut() {
    this.#response.destroy();
  }

  get isHungUp() {
    return this.#response.destroyed;
  }

  #reply(response) {
    const { chunks, breaks, response: whole } = this.#row;
    this.#response = response;
    response.writeHead(200, { "content-type": chunks ? "text/event-stream" : "application/json" });
    response.write(chunks ? chunks.map(asEvent).join("") : JSON.stringify(whole));
    if (!breaks) response.end();
    else if (chunks.length === 0) response.socket.end();
  }
}

function asEvent(chunk) {
  return `${chunk.type ? `event: ${chunk.type}\n` : ""}data: ${JSON.stringify(chunk)}\n\n`;
}
