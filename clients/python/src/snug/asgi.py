"""Middleware for FastAPI, Starlette and any other ASGI application on asyncio."""

import json
import logging
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from contextlib import AsyncExitStack
from http import HTTPStatus
from typing import Any, TypeAlias

from ._clients import AsyncSnug
from ._decision import Decision
from ._errors import PlatformLimited, RateLimited
from ._subjects import to_subject

__all__ = ["RateLimit"]

log = logging.getLogger("snug")

Scope: TypeAlias = MutableMapping[str, Any]
Message: TypeAlias = MutableMapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]
Send: TypeAlias = Callable[[Message], Awaitable[None]]
App: TypeAlias = Callable[[Scope, Receive, Send], Awaitable[None]]

_JSON = {"content-type": "application/json"}
_TEXT = {"content-type": "text/plain; charset=utf-8"}


class RateLimit:
    """Checks each HTTP request against a plan, and holds the plan's slots until the response has ended.

    A handler finds the request's `Slot`, with its decision, in `request.state.snug_slot`.

    An exception that the application does not handle is answered here, so that the 500 has the plan's headers, and is
    then raised again. So add any middleware that turns exceptions into replies before this one. An application's own
    500 handler runs outside of all middleware, and is left to answer; it can copy the decision's headers.

    Args:
        subject: Says who is limited, as any text. `None` skips the limit.
        cost: A number, or a function of the scope. Defaults to 1.
        snug: Defaults to a client that reads the environment, and is closed at shutdown.
    """

    def __init__(
        self,
        app: App,
        *,
        plan: str,
        subject: Callable[[Scope], str | None],
        cost: int | Callable[[Scope], int] | None = None,
        snug: AsyncSnug | None = None,
    ) -> None:
        if not isinstance(snug, AsyncSnug | None):
            raise TypeError("RateLimit needs an AsyncSnug")
        self._app = app
        self._plan = plan
        self._subject = subject
        self._cost = cost
        self._snug = snug or AsyncSnug()
        self._owns_client = snug is None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" and self._owns_client:
            await self._app(scope, receive, self._closing_at_shutdown(send))
        elif scope["type"] == "http" and (subject := self._subject(scope)) is not None:
            await self._limit(to_subject(subject), scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _limit(self, subject: str, scope: Scope, receive: Receive, send: Send) -> None:
        cost = self._cost(scope) if callable(self._cost) else self._cost
        async with AsyncExitStack() as holding:
            try:
                slot = await holding.enter_async_context(self._snug.slot(self._plan, subject, cost=cost))
            except RateLimited as denial:
                return await _deny(send, denial.decision)
            except PlatformLimited as error:
                log.error("could not check plan %r: %s", self._plan, error)
                return await _unavailable(send)

            scope.setdefault("state", {})["snug_slot"] = slot
            response = _Response(send, slot.decision.headers, on_end=holding.aclose)
            try:
                await self._app(scope, receive, response.send)
            except Exception:
                if not response.started and not _has_error_page(scope.get("app")):
                    await _answer(response.send, HTTPStatus.INTERNAL_SERVER_ERROR, b"Internal Server Error", _TEXT)
                raise

    def _closing_at_shutdown(self, send: Send) -> Send:
        async def closing(message: Message) -> None:
            if message["type"].startswith("lifespan.shutdown."):
                await self._snug.close()
            await send(message)

        return closing


class _Response:
    """Adds headers to a response, and tells when it has ended, which is before its background tasks have."""

    def __init__(self, send: Send, headers: Mapping[str, str], on_end: Callable[[], Awaitable[None]]) -> None:
        self.started = False
        self._send = send
        self._headers = headers
        self._on_end = on_end

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.started = True
            own = list(message.get("headers", []))
            # A limit further in, which may have denied the request, has the last word.
            taken = {name.lower() for name, _ in own}
            added = [(name, value) for name, value in _encoded(self._headers) if name not in taken]
            message = {**message, "headers": own + added}
        await self._send(message)
        if message["type"] == "http.response.body" and not message.get("more_body"):
            await self._on_end()


def _has_error_page(app: object) -> bool:
    handlers = getattr(app, "exception_handlers", {})
    return getattr(app, "debug", False) or Exception in handlers or HTTPStatus.INTERNAL_SERVER_ERROR in handlers


async def _deny(send: Send, decision: Decision) -> None:
    if decision.degraded:
        return await _unavailable(send)
    wait = max(decision.reset_after_seconds, 1)
    body = _failure("rate_limited", f"try again in {wait} s")
    await _answer(send, HTTPStatus.TOO_MANY_REQUESTS, body, {**_JSON, **decision.headers, "retry-after": str(wait)})


async def _unavailable(send: Send) -> None:
    body = _failure("unavailable", "the rate limiter is unavailable")
    await _answer(send, HTTPStatus.SERVICE_UNAVAILABLE, body, {**_JSON, "retry-after": "1"})


def _failure(code: str, message: str) -> bytes:
    return json.dumps({"error": code, "message": message}).encode()


async def _answer(send: Send, status: HTTPStatus, body: bytes, headers: Mapping[str, str]) -> None:
    sized = {**headers, "content-length": str(len(body))}
    await send({"type": "http.response.start", "status": status.value, "headers": _encoded(sized)})
    await send({"type": "http.response.body", "body": body})


def _encoded(headers: Mapping[str, str]) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.encode()) for name, value in headers.items()]
