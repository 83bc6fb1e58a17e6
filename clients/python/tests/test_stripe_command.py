"""`snug-stripe` as a process, with both kinds of webhook."""

import base64
import json
import socket
import subprocess
import sys
import threading
from datetime import UTC, datetime

import requests
from standardwebhooks import Webhook

from fake_stripe import Fault
from kit import PATIENCE, until
from stripe_kit import COMMAND, bridge_environment, running_bridge
from stripe_kit import world as world

SECRET = "whsec_" + base64.b64encode(b"s" * 32).decode()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def post_as_snug(url, message, secret=SECRET):
    body, now = json.dumps(message), datetime.now(UTC)
    headers = {"webhook-id": "m", "webhook-timestamp": str(int(now.timestamp()))}
    headers["webhook-signature"] = Webhook(secret).sign("m", now, body)
    return requests.post(url, body, headers=headers, timeout=PATIENCE).status_code


def has_caught_up(world):
    return "GET /v1/invoices" in world.stripe.calls


def test_from_a_sign_up_to_a_paid_invoice_by_webhooks(world):
    server, stripe, port = world.server, world.stripe, free_port()
    server.stop()
    server.env |= {"METER_WEBHOOK_URL": f"http://127.0.0.1:{port}/snug", "METER_WEBHOOK_SECRET": SECRET}
    server.start()
    world.api.create_package({"id": "pro", "fee": 20})
    with running_bridge(server, stripe, "--suspend", "--port", str(port)) as bridge:
        until(lambda: has_caught_up(world))
        statement = server.admin.subscribe("acme", "pro")["statements"][0]["id"]
        invoice = until(lambda: world.api.get_statement(statement)["payment"].get("reference"))
        world.account.decline(invoice)
        late = list(world.account.events)
        assert set(stripe.deliver(f"{bridge.url}/stripe")) == {204}
        assert (world.status(statement), world.is_suspended("acme")) == ("failed", True)

        world.account.pay(invoice)
        for event in [*stripe.take_events() * 2, *reversed(late)]:
            assert stripe.post(f"{bridge.url}/stripe", event) == 204
            assert (world.status(statement), world.is_suspended("acme")) == ("paid", False)
    assert world.invoice(statement)["total"] == 2000


def test_only_signed_messages_count_and_a_failure_asks_for_a_retry(world):
    stripe = world.stripe
    world.server.env["METER_WEBHOOK_SECRET"] = SECRET
    with running_bridge(world.server, stripe) as bridge:
        for_snug, for_stripe = f"{bridge.url}/snug", f"{bridge.url}/stripe"
        until(lambda: has_caught_up(world))
        statement = world.statement("acme", "10")
        message = {"type": "meter.statement", "data": {"id": statement}}
        assert post_as_snug(for_snug, message, secret="whsec_b3RoZXI=") == 400
        assert post_as_snug(for_snug, {**message, "type": "meter.alarm"}) == 204
        for url in [for_snug, for_stripe]:
            assert requests.post(url, b"\xff", timeout=PATIENCE).status_code == 400
        assert requests.post(for_stripe, b" " * ((8 << 20) + 1), timeout=PATIENCE).status_code == 413
        assert world.account.invoices == {}

        for fault, status in [(Fault.RATE_LIMIT, 503), (Fault.ERROR_BEFORE, 500), (None, 204)]:
            stripe.fault = lambda _, fault=fault: fault
            assert post_as_snug(for_snug, message) == status

        world.account.pay(world.invoice(statement)["id"])
        paid = stripe.take_events()[-1]
        assert stripe.post(for_stripe, paid, secret="whsec_other") == 400
        assert stripe.post(for_stripe, paid, age=600) == 400
        for other in [{"object": "invoice", "status": "paid", "metadata": {}}, {"object": "charge"}]:
            assert stripe.post(for_stripe, {**paid, "data": {"object": other}}) == 204
        assert world.status(statement) == "open"
        assert (stripe.post(for_stripe, paid), world.status(statement)) == (204, "paid")
        assert requests.get(f"{bridge.url}/healthz", timeout=PATIENCE).ok


def test_after_a_sigkill_the_next_run_catches_up_and_goes_on_doing_so(world):
    statement = world.statement("acme", "10")
    reached, killed = threading.Event(), threading.Event()

    def hold(call):
        if call.endswith("/finalize"):
            reached.set()
            killed.wait(PATIENCE)
            return Fault.LOST_REPLY

    world.stripe.fault = hold
    with running_bridge(world.server, world.stripe) as bridge:
        assert reached.wait(PATIENCE)
        bridge.kill()
    killed.set()
    world.stripe.fault = lambda _: None
    with running_bridge(world.server, world.stripe, "--every", "1") as bridge:
        world.account.pay(until(lambda: world.api.get_statement(statement)["payment"].get("reference")))
        until(lambda: world.status(statement) == "paid")
        assert post_as_snug(f"{bridge.url}/snug", {}) == 404
    assert world.invoice(statement)["total"] == 1000


def test_once_says_by_its_status_whether_all_is_done(world):
    def run(*flags, **settings):
        env = bridge_environment(world.server, world.stripe) | settings
        ran = subprocess.run([COMMAND, "--once", *flags], env=env, capture_output=True, text=True, timeout=PATIENCE)
        assert "Traceback" not in ran.stderr
        return ran.returncode, ran.stderr

    statement = world.statement("acme", "10")
    for (status, complaint), (ran, printed) in {
        (2, "required: --since"): run(),
        (2, "set STRIPE_API_KEY"): run("--since=2025-01-01", STRIPE_API_KEY=""),
        (1, "Invalid API Key"): run("--since=2025-01-01", STRIPE_API_KEY="sk_test_other"),
        (0, "is open, as in_"): run("--since=2025-01-01"),
    }.items():
        assert (ran, complaint in printed) == (status, True), printed
    assert world.invoice(statement)["total"] == 1000


def test_without_the_extra_the_package_imports_and_the_command_says_what_is_missing():
    code = "import sys; sys.modules['stripe'] = None; import snug, snug.stripe; snug.stripe.main()"
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=PATIENCE)
    assert (ran.returncode, "with its `stripe` extra" in ran.stderr) == (1, True), ran.stderr
