"""Routes, idempotency keys, faults and webhooks."""

import hmac
import json
import re
import threading
import time
from enum import Enum
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import unquote

import requests

from .account import Account
from .params import Refusal, checked, decode

API_KEY = "sk_test_fake"
WEBHOOK_SECRET = "whsec_fake"
KEY_SECONDS = 86400


class Fault(Enum):
    LOST_REQUEST = "the connection closes, with no effect"
    LOST_REPLY = "the connection closes, after the effect"
    RATE_LIMIT = "a 429, which is not saved under its key"
    ERROR_BEFORE = "a 500 with no effect, which its key replays"
    ERROR_AFTER = "a 500 after the effect, which its key replays"


class Reply(NamedTuple):
    status: int
    body: dict
    should_retry: bool | None = None


class Saved(NamedTuple):
    request: tuple
    at: int
    reply: Reply


# Each has the account's method, the SDK's type of its parameters, and the limits of its texts.
ROUTES = {
    "POST /v1/customers": (Account.create_customer, "CustomerCreateParams", {"name": 256, "email": 512}),
    "GET /v1/customers": (Account.list_customers, "CustomerListParams", {}),
    "GET /v1/customers/([^/]+)": (Account.get_customer, "CustomerRetrieveParams", {}),
    "DELETE /v1/customers/([^/]+)": (Account.delete_customer, "CustomerDeleteParams", {}),
    "POST /v1/products": (Account.create_product, "ProductCreateParams", {}),
    "GET /v1/products/([^/]+)": (Account.get_product, "ProductRetrieveParams", {}),
    "POST /v1/invoices": (Account.create_invoice, "InvoiceCreateParams", {"description": 1500}),
    "GET /v1/invoices": (Account.list_invoices, "InvoiceListParams", {}),
    "GET /v1/invoices/([^/]+)": (Account.get_invoice, "InvoiceRetrieveParams", {}),
    "DELETE /v1/invoices/([^/]+)": (Account.delete_invoice, "InvoiceDeleteParams", {}),
    "POST /v1/invoices/([^/]+)/add_lines": (Account.add_lines, "InvoiceAddLinesParams", {"description": 500}),
    "POST /v1/invoices/([^/]+)/finalize": (Account.finalize_invoice, "InvoiceFinalizeInvoiceParams", {}),
    "GET /v1/invoice_payments": (Account.list_invoice_payments, "InvoicePaymentListParams", {}),
}
SERVER_ERROR = Reply(500, {"error": {"type": "api_error", "message": "Something went wrong."}}, should_retry=False)


class FakeStripe(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {
            "STRIPE_API_BASE": self.url,
            "STRIPE_API_KEY": API_KEY,
            "STRIPE_WEBHOOK_SECRET": WEBHOOK_SECRET,
        }
        self.account = Account()
        # Gets each call, as in `POST /v1/invoices`, and gives its `Fault` or `None`.
        self.fault = lambda call: None
        self.calls = []
        self._saved = {}
        self._mistakes = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert not self._mistakes

    def expire_keys(self):
        self.account.seconds_ahead += KEY_SECONDS

    def take_events(self):
        with self.account.lock:
            events, self.account.events = self.account.events, []
        return events

    def deliver(self, url):
        """Posts the events since the last delivery, in order, and gives the statuses of the replies."""
        return [self.post(url, event) for event in self.take_events()]

    def post(self, url, event, secret=WEBHOOK_SECRET, age=0):
        body, at = json.dumps(event), int(time.time()) - age
        signature = hmac.new(secret.encode(), f"{at}.{body}".encode(), "sha256").hexdigest()
        headers = {"stripe-signature": f"t={at},v1={signature}"}
        return requests.post(url, body, headers=headers, timeout=30).status_code

    def answer(self, call, form, headers):
        """`None` closes the connection."""
        self.calls.append(call)
        fault = self.fault(call)
        if fault is Fault.LOST_REQUEST:
            return None
        try:
            if headers["authorization"] != f"Bearer {API_KEY}":
                raise Refusal("Invalid API Key provided.", status=401)
            if fault is Fault.RATE_LIMIT:
                raise Refusal("Too many requests.", "rate_limit", 429)
            key = headers["idempotency-key"] if call.startswith("POST") else None
            with self.account.lock:
                reply = self._once(call, form, key, fault)
        except Refusal as refusal:
            reply = Reply(refusal.status, refusal.body)
        except Exception as mistake:
            self._mistakes.append(mistake)
            raise
        return None if fault is Fault.LOST_REPLY else reply

    def _once(self, call, form, key, fault):
        if key and len(key) > 255:
            raise Refusal("An idempotency key has at most 255 characters.")
        if (saved := self._saved.get(key)) and self.account.now() < saved.at + KEY_SECONDS:
            if saved.request != (call, form):
                raise Refusal("This key was first used with other parameters.", kind="idempotency_error")
            return saved.reply

        # What fails validation is not saved.
        [(found, (method, schema, longest))] = [
            (at, to) for path, to in ROUTES.items() if (at := re.fullmatch(path, call))
        ]
        fields = checked(decode(form), schema, longest)
        reply = SERVER_ERROR
        try:
            if fault is not Fault.ERROR_BEFORE:
                reply = Reply(200, method(self.account, *map(unquote, found.groups()), **fields))
        except Refusal as refusal:
            reply = Reply(refusal.status, refusal.body)
        if fault is Fault.ERROR_AFTER:
            reply = SERVER_ERROR
        if key:
            self._saved[key] = Saved((call, form), self.account.now(), reply)
        return reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        path, _, query = self.path.partition("?")
        form = self.rfile.read(int(self.headers["content-length"] or 0)).decode() or query
        reply = self.server.answer(f"{self.command} {path}", form, self.headers)
        if reply is None:
            self.close_connection = True
            return
        body = json.dumps(reply.body).encode()
        self.send_response(reply.status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", len(body))
        if reply.should_retry is not None:
            self.send_header("stripe-should-retry", json.dumps(reply.should_retry))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_DELETE = respond

    def log_message(self, *_):
        pass
