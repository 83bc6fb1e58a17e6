"""Receives Snug's webhooks and Stripe's. A message only says which statement to look at."""

from collections.abc import Callable, Mapping
from functools import partial
from http import HTTPStatus

import stripe
from anyio import CapacityLimiter, to_thread
from standardwebhooks.webhooks import Webhook, WebhookVerificationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from ._bridge import Bridge, log_failure
from ._invoices import statement_of

MAX_BODY_BYTES = 8 << 20
# Few enough to stay under Stripe's rate limit.
THREADS = 8

# Verifies a message, and gives the id of the statement that it is about, if any.
Reader = Callable[[bytes, Mapping[str, str]], str | None]


def application(bridge: Bridge, stripe_secret: str, snug_webhook: Webhook | None) -> Starlette:
    receive = partial(_receive, bridge, CapacityLimiter(THREADS))
    readers: dict[str, Reader] = {"/stripe": partial(_from_stripe, stripe_secret)}
    if snug_webhook:
        readers["/snug"] = partial(_from_snug, snug_webhook)
    routes = [Route(path, partial(receive, reader), methods=["POST"]) for path, reader in readers.items()]
    return Starlette(routes=[*routes, Route("/healthz", lambda _: PlainTextResponse("ok"))])


def _from_snug(webhook: Webhook, body: bytes, headers: Mapping[str, str]) -> str | None:
    match webhook.verify(body, dict(headers)):
        case {"type": "meter.statement", "data": {"id": str(statement_id)}}:
            return statement_id
    return None


def _from_stripe(secret: str, body: bytes, headers: Mapping[str, str]) -> str | None:
    event = stripe.Webhook.construct_event(body, headers.get("stripe-signature", ""), secret)
    invoice = event.data.object
    # A draft's events are the bridge's own doing. To act on them would retry a failure with no pause.
    return statement_of(invoice) if isinstance(invoice, stripe.Invoice) and invoice.status != "draft" else None


async def _receive(bridge: Bridge, threads: CapacityLimiter, reader: Reader, request: Request) -> Response:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return PlainTextResponse("the body is too large", HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
    try:
        statement_id = reader(bytes(body), request.headers)
    except (WebhookVerificationError, stripe.SignatureVerificationError, ValueError):
        return PlainTextResponse("the signature is wrong, or too old", HTTPStatus.BAD_REQUEST)

    if statement_id:
        try:
            await to_thread.run_sync(bridge.sync, statement_id, limiter=threads)
        except Exception as error:
            log_failure(statement_id, error)
            # A 503 makes Snug slow all of its posts, which one bad statement must not do.
            is_busy = isinstance(error, stripe.RateLimitError)
            return Response(status_code=HTTPStatus.SERVICE_UNAVAILABLE if is_busy else HTTPStatus.INTERNAL_SERVER_ERROR)
    return Response(status_code=HTTPStatus.NO_CONTENT)
