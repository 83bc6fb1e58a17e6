"""The objects of one account. A parameter that is not modelled is a `TypeError`, which fails the test."""

import copy
import itertools
import threading
import time
from functools import wraps

from .params import Refusal

# The smallest amount that can be charged, and the number that every amount is a multiple of.
CURRENCIES = {
    "usd": (50, 1),
    "eur": (50, 1),
    "jpy": (50, 1),
    "mga": (2500, 1),
    "huf": (17500, 1),
    "isk": (7000, 100),
    "ugx": (200000, 100),
    "kwd": (200, 10),
}
MAX_LINES = 250
MAX_AMOUNT = 99_999_999


def atomic(method):
    @wraps(method)
    def locked(self, *arguments, **fields):
        with self.lock:
            return copy.deepcopy(method(self, *arguments, **fields))

    return locked


class Account:
    def __init__(self):
        self.lock = threading.RLock()
        self.customers, self.products, self.invoices = {}, {}, {}
        # Those that are not yet delivered.
        self.events = []
        # Moves the account's clock.
        self.seconds_ahead = 0
        self._ids = itertools.count(1)
        self._numbers = itertools.count(1)

    def now(self):
        return int(time.time()) + self.seconds_ahead

    # The API

    @atomic
    def create_customer(self, name=None, email=None, metadata=None):
        if email and "@" not in email:
            raise Refusal(f"Invalid email address: {email}", "email_invalid")
        fields = {"name": name, "email": email, "metadata": metadata or {}, "balance": 0, "percent_off": 0}
        return self._add(self.customers, "customer", f"cus_{next(self._ids)}", fields)

    @atomic
    def get_customer(self, id):
        return _find(self.customers, id)

    @atomic
    def delete_customer(self, id):
        return _delete(self.customers, id)

    @atomic
    def list_customers(self, created, **paging):
        return _page("customers", self.customers, lambda each: each["created"] >= created["gte"], **paging)

    @atomic
    def create_product(self, id, name, active=True, metadata=None):
        if id in self.products:
            raise Refusal("Product already exists.", "resource_already_exists")
        return self._add(self.products, "product", id, {"name": name, "active": active, "metadata": metadata or {}})

    @atomic
    def get_product(self, id):
        return _find(self.products, id)

    @atomic
    def create_invoice(
        self,
        customer,
        currency="usd",
        description=None,
        metadata=None,
        auto_advance=False,
        discounts=None,
        pending_invoice_items_behavior="exclude",
        collection_method="charge_automatically",
        days_until_due=None,
    ):
        payer = _find(self.customers, customer, status=400)
        if currency not in CURRENCIES:
            raise Refusal(f"Invalid currency: {currency}.")
        if (collection_method == "send_invoice") != (days_until_due is not None):
            raise Refusal("days_until_due is for invoices that are sent, and they need it.")
        if collection_method == "send_invoice" and not payer["email"]:
            raise Refusal("Missing email. To create invoices that are sent, the customer must have a valid email.")
        fields = {
            **dict.fromkeys(["number", "from_invoice", "latest_revision", "intent_status"]),
            **dict.fromkeys(["total", "amount_due", "attempt_count"], 0),
            "customer": customer,
            "currency": currency,
            "description": description,
            "metadata": metadata or {},
            "auto_advance": auto_advance,
            "percent_off": payer["percent_off"] if discounts is None else 0,
            "collection_method": collection_method,
            "due_date": None if days_until_due is None else self.now() + days_until_due * 86400,
            "status": "draft",
            "lines": {"object": "list", "data": []},
        }
        return self._announce("created", self._add(self.invoices, "invoice", f"in_{next(self._ids)}", fields))

    @atomic
    def get_invoice(self, id):
        return _find(self.invoices, id)

    @atomic
    def list_invoices(self, status, **paging):
        return _page("invoices", self.invoices, lambda each: each["status"] == status, **paging)

    @atomic
    def add_lines(self, id, lines):
        invoice = self._draft(id)
        present = invoice["lines"]["data"]
        if len(present) + len(lines) > MAX_LINES:
            raise Refusal(f"An invoice can have at most {MAX_LINES} items.")
        if any(line["amount"] % CURRENCIES[invoice["currency"]][1] for line in lines):
            raise Refusal("The amount has more places than its currency can be charged in.")
        present += lines
        subtotal = sum(line["amount"] for line in present)
        invoice["total"] = subtotal - subtotal * invoice["percent_off"] // 100
        return self._announce("updated", invoice)

    @atomic
    def delete_invoice(self, id):
        self._announce("deleted", self._draft(id))
        return _delete(self.invoices, id)

    @atomic
    def finalize_invoice(self, id, auto_advance=False):
        invoice = self._draft(id)
        customer = self.customers[invoice["customer"]]
        owed = invoice["total"] + customer["balance"]
        if owed > MAX_AMOUNT:
            raise Refusal("The amount is too large.", "amount_too_large")
        is_charged = owed >= CURRENCIES[invoice["currency"]][0]
        # A credit or a small debt waits for the next invoice.
        customer["balance"], invoice["amount_due"] = (0, owed) if is_charged else (owed, 0)
        invoice.update(status="open", number=f"FAKE-{next(self._numbers):04}", auto_advance=auto_advance)
        self._announce("finalized", invoice)
        return invoice if is_charged else self._change(id, "paid", status="paid")

    @atomic
    def list_invoice_payments(self, invoice, expand=(), limit=10):
        intent = {"object": "payment_intent", "id": f"pi_{invoice}"}
        intent["status"] = _find(self.invoices, invoice)["intent_status"] or "requires_payment_method"
        shown = intent if "data.payment.payment_intent" in expand else intent["id"]
        payment = {"object": "invoice_payment", "payment": {"type": "payment_intent", "payment_intent": shown}}
        return {"object": "list", "data": [payment], "has_more": False}

    # What payers and people do

    def pay(self, id):
        self._change(id, "paid", status="paid", attempt_count=1, intent_status="succeeded")

    def decline(self, id):
        self._change(id, "payment_failed", attempt_count=1, intent_status="requires_payment_method")

    def start_debit(self, id):
        self._change(id, "updated", attempt_count=1, intent_status="processing")

    def void(self, id):
        self._change(id, "voided", status="void")

    def write_off(self, id):
        self._change(id, "marked_uncollectible", status="uncollectible")

    @atomic
    def revise(self, id):
        """Gives the draft of a revision. `void` the first when it is finalized."""
        first = self.invoices[id]
        draft = self.create_invoice(first["customer"], first["currency"], metadata=first["metadata"])["id"]
        self.invoices[draft]["from_invoice"] = {"action": "revision", "invoice": id}
        return self.add_lines(draft, first["lines"]["data"])["id"]

    @atomic
    def finalized(self, statement_id):
        """A statement's invoices, but for drafts."""
        invoices = (each for each in self.invoices.values() if each["status"] != "draft")
        return [each for each in invoices if each["metadata"].get("snug_statement") == statement_id]

    def _add(self, objects, kind, id, fields):
        objects[id] = {"id": id, "object": kind, "created": self.now(), **fields}
        return objects[id]

    def _draft(self, id):
        if (invoice := _find(self.invoices, id))["status"] != "draft":
            raise Refusal("This invoice is no longer a draft.", "invoice_not_editable")
        return invoice

    @atomic
    def _change(self, id, event, **fields):
        assert self.invoices[id]["status"] in ("open", "uncollectible")
        self.invoices[id].update(fields)
        return self._announce(event, self.invoices[id])

    def _announce(self, event, invoice):
        data = {"object": copy.deepcopy(invoice)}
        self.events.append(
            {"id": f"evt_{next(self._ids)}", "object": "event", "type": f"invoice.{event}", "data": data}
        )
        return invoice


def _find(objects, id, status=404):
    if id not in objects:
        raise Refusal(f"No such object: '{id}'", "resource_missing", status)
    return objects[id]


def _delete(objects, id):
    kind = _find(objects, id)["object"]
    del objects[id]
    return {"id": id, "object": kind, "deleted": True}


def _page(name, objects, is_wanted, limit=10, starting_after=None):
    if not 1 <= limit <= 100:
        raise Refusal("The limit is from 1 to 100.")
    ids = list(reversed(objects))
    if starting_after:
        ids = ids[ids.index(_find(objects, starting_after, status=400)["id"]) + 1 :]
    found = [objects[id] for id in ids if is_wanted(objects[id])]
    return {"object": "list", "url": f"/v1/{name}", "data": found[:limit], "has_more": len(found) > limit}
