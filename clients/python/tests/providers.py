"""A local server that answers as a provider does, and calls to it through the providers' own SDKs."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anthropic
import openai
from google import genai

from kit import PATIENCE


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Reply)
        url = f"http://127.0.0.1:{self.server_port}"
        settings = {"base_url": url, "api_key": "test", "max_retries": 0, "timeout": PATIENCE}
        # No connection is kept, so these outlast each test's event loop.
        gemini = genai.Client(api_key="test", vertexai=False, http_options={"base_url": url})
        self.sync = Sdks(openai.OpenAI(**settings), anthropic.Anthropic(**settings), gemini)
        self.aio = Sdks(openai.AsyncOpenAI(**settings), anthropic.AsyncAnthropic(**settings), gemini.aio)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def answer(self, row, *, stalls=False):
        """A stream that stalls stays open after its chunks. The event is set when its caller hangs up."""
        self.row, self.stalls, self.hung_up = row, stalls, threading.Event()
        return self.hung_up


class Sdks:
    def __init__(self, openai, anthropic, gemini):
        self.gemini = gemini
        self.resources = {
            "chat": (openai.chat.completions, {"messages": []}),
            "responses": (openai.responses, {"input": "hello"}),
            "anthropic": (anthropic.messages, {"messages": [], "max_tokens": 9}),
        }

    def call(self, api, how):
        """`how` is `whole`, `stream`, or `helper`."""
        if api == "gemini":
            models = self.gemini.models
            generate = models.generate_content if how == "whole" else models.generate_content_stream
            return generate(model="any", contents="hello", config={"automatic_function_calling": {"disable": True}})
        resource, request = self.resources[api]
        if how == "helper":
            return resource.stream(model="any", **request)
        return resource.create(model="any", stream=how == "stream", **request)


class _Reply(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        row, stalls, hung_up = self.server.row, self.server.stalls, self.server.hung_up
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if "chunks" in row else "application/json")
        self.send_header("transfer-encoding", "chunked")
        self.send_header("connection", "close")
        self.end_headers()
        with suppress(ConnectionError):
            for part in map(_as_event, row["chunks"]) if "chunks" in row else [json.dumps(row["response"])]:
                self.write(part)
            if stalls:
                self.rfile.read(1)
            elif not row.get("breaks"):
                self.write("")
        hung_up.set()

    def write(self, text):
        self.wfile.write(f"{len(text):x}\r\n{text}\r\n".encode())

    def log_message(self, *_):
        pass


def _as_event(chunk):
    name = f"event: {chunk['type']}\n" if "type" in chunk else ""
    return f"{name}data: {json.dumps(chunk)}\n\n"
