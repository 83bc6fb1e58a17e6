"""OpenAI and Stripe for examples/llm-api, on loopback. It prints the settings that lead to them, and runs until killed.

The model says its prompt over and over, and a word is a token. The words before `|` count as cached. A prompt that
ends in `!` breaks off after five words. Each invoice is paid as soon as it is open.
"""

import json
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice

from fake_stripe import FakeStripe

WORDS_IN_AN_ANSWER = 100
SECONDS_PER_WORD = 0.01


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        with suppress(ConnectionError):
            for event in answer(request["model"], request["input"], request["max_output_tokens"]):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def answer(model, prompt, most):
    cached, _, fresh = (part.split() for part in prompt.rpartition("|"))
    words = list(islice(cycle(fresh), min(most, 5 if prompt.endswith("!") else WORDS_IN_AN_ANSWER)))
    response = {"id": "resp_1", "object": "response", "model": model}
    yield {"type": "response.created", "response": response}
    for word in words:
        time.sleep(SECONDS_PER_WORD)
        yield {"type": "response.output_text.delta", "delta": f"{word} "}
    if not prompt.endswith("!"):
        prompt_usage = {"input_tokens": len(cached + fresh), "input_tokens_details": {"cached_tokens": len(cached)}}
        usage = {**prompt_usage, "output_tokens": len(words)}
        yield {"type": "response.completed", "response": {**response, "usage": usage}}


def main():
    model, stripe = ThreadingHTTPServer(("127.0.0.1", 0), Model), FakeStripe()
    threading.Thread(target=model.serve_forever, daemon=True).start()
    settings = {"OPENAI_API_KEY": "none", "OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}"}
    print("Settings", *(f"{name}={value}" for name, value in (settings | stripe.environment).items()))
    sys.stdout.flush()
    while True:
        for event in stripe.take_events():
            if event["type"] == "invoice.finalized" and event["data"]["object"]["amount_due"]:
                stripe.account.pay(event["data"]["object"]["id"])
        time.sleep(0.2)


if __name__ == "__main__":
    main()
