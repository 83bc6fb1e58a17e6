"""`snug-stripe`: its settings, its server, and its schedule for catching up."""

import logging
import os
import socket
import threading
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import UTC, datetime

import stripe
import uvicorn
from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook

from .._clients import Snug
from ._bridge import Bridge, Policy, log, log_failure
from ._webhooks import application

STRIPE_SECONDS = 30
STRIPE_RETRIES = 2
FIRST_RETRY_SECONDS = 10
MAX_CONNECTIONS = 128
SHUTDOWN_SECONDS = 10


def run() -> None:
    parser = _parser()
    flags = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    log.setLevel(logging.INFO)
    try:
        bridge = Bridge(Snug().api, _stripe(), Policy(flags.since, flags.suspend, flags.days_until_due))
        if flags.once:
            raise SystemExit(0 if _catch_up(bridge) else 1)
        _serve(bridge, flags)
    except (ValueError, OSError) as error:
        parser.error(str(error))


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="snug-stripe",
        description="Invoices Snug's statements in Stripe, and records their payments.",
        epilog="It reads SNUG_API_URL, SNUG_API_TOKEN, METER_WEBHOOK_SECRET, "
        "STRIPE_API_KEY, STRIPE_WEBHOOK_SECRET and STRIPE_API_BASE.",
    )
    add = parser.add_argument
    add("--since", type=_moment, required=True, metavar="DATE", help="invoice no period that ended before this")
    add("--suspend", action="store_true", help="suspend a customer while a payment of its has failed")
    add("--days-until-due", type=_positive, metavar="DAYS", help="email each invoice, rather than charge for it")
    add("--host", default="127.0.0.1", help="where to listen for webhooks (default: %(default)s)")
    add("--port", type=int, default=4242, help="(default: %(default)s)")
    add("--every", type=_positive, default=3600, metavar="SECONDS", help="how often to catch up (default: %(default)s)")
    add("--once", action="store_true", help="catch up and exit, with 1 if anything failed")
    return parser


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a date such as 2027-04-01, or a time in RFC 3339") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _required(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise ValueError(f"set {name}")
    return value


def _stripe() -> stripe.StripeClient:
    # It would keep an id in the home directory.
    stripe.enable_telemetry = False
    return stripe.StripeClient(
        _required("STRIPE_API_KEY"),
        base_addresses={"api": (os.environ.get("STRIPE_API_BASE") or stripe.DEFAULT_API_BASE).rstrip("/")},
        max_network_retries=STRIPE_RETRIES,
        http_client=stripe.RequestsClient(timeout=STRIPE_SECONDS),
    )


def _snug_webhook() -> Webhook | None:
    if not (secret := os.environ.get("METER_WEBHOOK_SECRET", "").strip()):
        log.warning("METER_WEBHOOK_SECRET is not set, so a new statement waits for the next catch-up")
        return None
    try:
        return Webhook(secret)
    except (ValueError, EmptyWebhookSecretError):
        raise ValueError("METER_WEBHOOK_SECRET must be whsec_ and a key in Base64") from None


def _serve(bridge: Bridge, flags: Namespace) -> None:
    config = uvicorn.Config(
        application(bridge, _required("STRIPE_WEBHOOK_SECRET"), _snug_webhook()),
        log_config=None,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    is_v6 = ":" in flags.host
    listener = socket.create_server((flags.host, flags.port), family=socket.AF_INET6 if is_v6 else socket.AF_INET)
    print(f"Listening on http://{f'[{flags.host}]' if is_v6 else flags.host}:{listener.getsockname()[1]}", flush=True)
    threading.Thread(target=_keep_catching_up, args=[bridge, flags.every], daemon=True).start()
    uvicorn.Server(config).run([listener])


def _keep_catching_up(bridge: Bridge, every: int) -> None:
    retry = FIRST_RETRY_SECONDS
    while True:
        if _catch_up(bridge):
            pause, retry = every, FIRST_RETRY_SECONDS
        else:
            pause, retry = min(retry, every), min(retry * 2, every)
        time.sleep(pause)


def _catch_up(bridge: Bridge) -> bool:
    try:
        return bridge.catch_up() == 0
    except Exception as error:
        log_failure("catching up", error)
        return False
