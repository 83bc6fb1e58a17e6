"""Middleware for FastAPI, Starlette and any other ASGI application on asyncio."""

from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from contextlib import AsyncExitStack, closing, suppress
from functools import partial
from http import HTTPStatus
from typing import Any, TypeAlias, TypeVar

from ._addresses import by_address
from ._clients import AsyncSnug
from ._errors import NotAdmitted, Unavailable
from ._inbox import CallerLeft, Inbox, Message, Receive
from ._limiter import CostOf, Limiter, Reply, SubjectOf, headers_to_add, is_preflight, json_reply, refusal
from ._slots import Slot
from ._subjects import Name
from ._turns import Take, turn_async

__all__ = ["RateLimit", "by_address", "refuse"]

T = TypeVar("T")

Scope: TypeAlias = MutableMapping[str, Any]
Send: TypeAlias = Callable[[Message], Awaitable[None]]
App: TypeAlias = Callable[[Scope, Receive, Send], Awaitable[None]]

_STARTS = ("http.response.start", "websocket.accept", "websocket.http.response.start")
_CRASH = Reply(
    HTTPStatus.INTERNAL_SERVER_ERROR,
    {"content-type": "text/plain; charset=utf-8", "content-length": "21"},
    b"Internal Server Error",
)


class RateLimit:
    """Checks each request and WebSocket handshake against a plan, and holds the plan's slots until it has ended.

    A handler finds the request's `Slot`, with its decision, in `request.state.snug_slot`. Behind several limiters that
    is the innermost's, and `snug_slots` has them all.

    An exception that the application does not handle is answered here, so that the 500 has the plan's headers, and is
    then raised again. So add any middleware that turns exceptions into replies before this one. An application's own
    500 handler runs outside of all middleware, and is left to answer; it can copy the decision's headers.

    Args:
        subject: A function of the scope, sync or async, that says who is limited. `None` from it skips the limit.
        cost: A number, or such a function. Defaults to 1.
        max_wait: The seconds for which a request may be held until its turn, rather than refused.
        trusted_proxies: As for `by_address`.
        snug: Defaults to a client that reads the environment, and is closed at shutdown.
    """

    def __init__(
        self,
        app: App,
        *,
        plan: str,
        subject: SubjectOf[Scope] = by_address,
        cost: CostOf[Scope] = None,
        max_wait: float = 0,
        trusted_proxies: Iterable[str] | None = None,
        snug: AsyncSnug | None = None,
    ) -> None:
        if not isinstance(snug, AsyncSnug | None):
            raise TypeError("snug.asgi.RateLimit needs an AsyncSnug")
        self._app = app
        self._limiter = Limiter(plan, subject, cost, trusted_proxies, max_wait)
        self._snug = snug or AsyncSnug()
        self._owns_client = snug is None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" and self._owns_client:
            await self._app(scope, receive, self._closing_at_shutdown(send))
        elif (
            scope["type"] in ("http", "websocket")
            and (subject := await _value(self._limiter.subject(scope))) is not None
        ):
            with closing(Inbox(receive)) as inbox:
                await self._limit(await self._taker(subject, scope), scope, inbox, send)
        else:
            await self._app(scope, receive, send)

    async def _taker(self, subject: Name, scope: Scope) -> Take:
        slots = self._snug._parts().slots
        if is_preflight(scope.get("method", ""), lambda name: name.encode() in dict(scope["headers"])):
            return partial(self._limiter.take_for_preflight, slots, subject)
        return partial(self._limiter.take, slots, subject, await _value(self._limiter.cost(scope)))

    async def _limit(self, take: Take, scope: Scope, inbox: Inbox, send: Send) -> None:
        async with AsyncExitStack() as holding:
            try:
                with self._limiter.wait() as wait:
                    slot = await holding.enter_async_context(turn_async(take, wait, inbox.sleep))
            except CallerLeft:
                return await _answer_nobody(scope, send)
            state = scope.setdefault("state", {})
            state["snug_slot"] = slot
            state.setdefault("snug_slots", []).append(slot)
            response = _Response(scope, send, on_end=holding.aclose)
            if not slot.decision.allowed:
                return await response.answer(refusal(slot.decision))
            try:
                await self._app(scope, inbox.receive, response.send)
            except Exception:
                if scope["type"] == "http" and not response.started and not _has_error_page(scope.get("app")):
                    await response.answer(_CRASH)
                raise

    def _closing_at_shutdown(self, send: Send) -> Send:
        async def close_first(message: Message) -> None:
            if message["type"].startswith("lifespan.shutdown."):
                await self._snug.close()
            await send(message)

        return close_first


async def refuse(_request: object, error: Exception) -> Any:
    """For `app.add_exception_handler(SnugError, refuse)`: it answers `NotAdmitted`, and an outage with a 503."""
    if isinstance(error, NotAdmitted):
        reply = json_reply(error.status, error.headers, error.body)
    elif isinstance(error, Unavailable):
        reply = json_reply(HTTPStatus.SERVICE_UNAVAILABLE, {}, {"error": "unavailable", "message": "try again soon"})
    else:
        raise error
    return lambda scope, _receive, send: _answer(reply, scope, send)


class _Response:
    """Adds headers to a response, and tells when it has ended, which is before its background tasks have."""

    def __init__(self, scope: Scope, send: Send, on_end: Callable[[], Awaitable[None]]) -> None:
        self.started = False
        self._scope = scope
        self._send = send
        self._slots: list[Slot] = scope["state"]["snug_slots"]
        self._on_end = on_end

    async def send(self, message: Message) -> None:
        if message["type"] in _STARTS:
            self.started = True
            own = list(message.get("headers") or [])
            added = headers_to_add(self._slots, (name.decode("latin-1") for name, _ in own))
            message = {**message, "headers": own + _encoded(added)}
        await self._send(message)
        if message["type"] == "http.response.body" and not message.get("more_body"):
            await self._on_end()

    async def answer(self, reply: Reply) -> None:
        await _answer(reply, self._scope, self.send)


async def _answer(reply: Reply, scope: Scope, send: Send) -> None:
    kind = "http.response" if scope["type"] == "http" else "websocket.http.response"
    if kind != "http.response" and kind not in (scope.get("extensions") or {}):
        # Such a server can refuse a handshake only with a 403.
        return await send({"type": "websocket.close"})
    await send({"type": f"{kind}.start", "status": reply.status.value, "headers": _encoded(reply.headers.items())})
    await send({"type": f"{kind}.body", "body": reply.body})


async def _answer_nobody(scope: Scope, send: Send) -> None:
    """Middleware further out expects a reply. The status is nginx's for a caller that left."""
    if scope["type"] == "http":
        with suppress(OSError):
            await send({"type": "http.response.start", "status": 499, "headers": []})
            await send({"type": "http.response.body"})


async def _value(given: T | Awaitable[T]) -> T:
    return await given if isinstance(given, Awaitable) else given


def _has_error_page(app: object) -> bool:
    handlers = getattr(app, "exception_handlers", {})
    return getattr(app, "debug", False) or Exception in handlers or HTTPStatus.INTERNAL_SERVER_ERROR in handlers


def _encoded(headers: Iterable[tuple[str, str]]) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.encode()) for name, value in headers]
