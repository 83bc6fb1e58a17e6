"""Runs the Stripe bridge for the tests: as its command, or in this process, where each of its calls can be watched."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest
import stripe as sdk

from fake_stripe import FakeStripe
from kit import PATIENCE, unique
from snug.api import Api
from snug.stripe._bridge import Bridge, Policy

COMMAND = Path(sys.executable).with_name("snug-stripe")
SINCE = datetime(2020, 1, 1, tzinfo=UTC)


def bridge_environment(server, stripe):
    """With a key as the manual makes it, and the secret of the server's webhook if it has one."""
    key = server.api.create_key({"name": "stripe", "scopes": ["meter:customers", "meter:delegate"], "bypass": True})
    return {
        **os.environ,
        **stripe.environment,
        "SNUG_API_URL": server.url,
        "SNUG_API_TOKEN": key["secret"],
        "METER_WEBHOOK_SECRET": server.env.get("METER_WEBHOOK_SECRET", ""),
    }


@contextmanager
def running_bridge(server, stripe, *flags):
    """Yields the process, with its `url`."""
    command = [COMMAND, "--since", SINCE.isoformat(), "--port", "0", *flags]
    with subprocess.Popen(
        command, env=bridge_environment(server, stripe), stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            process.url = re.search(r"http://\S+", process.stdout.readline())[0]
            yield process
        finally:
            process.terminate()
            process.wait(PATIENCE)


class Killed(BaseException):
    """No handler of the bridge's catches it, so nothing is cleaned up."""


class World:
    """A server and a fake Stripe."""

    def __init__(self, server, stripe):
        self.server, self.api = server, server.api
        self.stripe, self.account = stripe, stripe.account

    def bridge(self, before_call=lambda: None, since=SINCE, **policy):
        class Watched(sdk.RequestsClient):
            def request_with_retries(self, *arguments, **options):
                before_call()
                return super().request_with_retries(*arguments, **options)

        def send(call):
            before_call()
            return self.api._send(call)

        client = sdk.StripeClient(
            self.stripe.environment["STRIPE_API_KEY"],
            base_addresses={"api": self.stripe.url},
            max_network_retries=2,
            http_client=Watched(),
        )
        return Bridge(Api(send), client, Policy(since, **policy))

    def customer(self, **fields):
        return self.api.update_customer(unique(), {"name": "Acme", **fields})["id"]

    def statement(self, user, *amounts, month=1, currency="USD", description="Work"):
        """Closes a month of 2025 with a charge for each amount, and gives the statement's id."""
        for amount in amounts:
            charge = {"amount": amount, "currency": currency, "description": description}
            self.api.create_charge({**charge, "user_id": user, "idempotency_key": unique()})
        period = {"from": f"2025-{month:02}-01", "to": f"2025-{month + 1:02}-01"}
        [statement] = self.api.close_statements({"user_id": user, **period})["statements"]
        return statement["id"]

    def invoice(self, statement):
        """Its only one, which its payment names."""
        [invoice] = self.account.finalized(statement)
        assert self.api.get_statement(statement)["payment"]["reference"] == invoice["id"]
        return invoice

    def status(self, statement):
        return self.api.get_statement(statement)["payment"]["status"]

    def is_suspended(self, customer):
        return self.api.get_customer(customer)["suspended"]

    def made_for(self, customer):
        """The customers that Stripe has for it."""
        return [id for id, each in self.account.customers.items() if each["metadata"].get("snug_made_for") == customer]

    def drafts(self):
        return [id for id, each in self.account.invoices.items() if each["status"] == "draft"]


@pytest.fixture
def world(own_server, monkeypatch):
    monkeypatch.setattr(sdk, "enable_telemetry", False)
    monkeypatch.setattr(sdk.HTTPClient, "INITIAL_DELAY", 0)
    with FakeStripe() as stripe:
        yield World(own_server, stripe)
    # An orderly stop takes a second, and nothing is kept.
    own_server.process.kill()
