"""Middleware for Flask, Django and any other WSGI application."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar, cast
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from ._addresses import by_address
from ._clients import Snug
from ._limiter import Cost, CostOf, Limiter, SubjectOf, headers_to_add, is_preflight, refusal
from ._slots import lease_seconds
from ._subjects import Name
from ._turns import Take, turn

__all__ = ["RateLimit", "by_address"]

T = TypeVar("T")


class RateLimit:
    """Checks each request against a plan, and holds the plan's slots until the response has ended.

    A handler finds the request's `Slot`, with its decision, in `request.environ["snug.slot"]`. Behind several limiters
    that is the innermost's, and `snug.slots` has them all.

    Args:
        subject: A function of the environ, sync or async, that says who is limited. `None` from it skips the limit.
        cost: A number, or such a function. Defaults to 1.
        max_wait: The seconds for which a request may be held until its turn, rather than refused.
        trusted_proxies: As for `by_address`.
        snug: Defaults to a client that reads the environment.
    """

    def __init__(
        self,
        app: WSGIApplication,
        *,
        plan: str,
        subject: SubjectOf[WSGIEnvironment] = by_address,
        cost: CostOf[WSGIEnvironment] = None,
        max_wait: float = 0,
        trusted_proxies: Iterable[str] | None = None,
        snug: Snug | None = None,
    ) -> None:
        if not isinstance(snug, Snug | None):
            raise TypeError("snug.wsgi.RateLimit needs a Snug")
        self._app = app
        self._limiter = Limiter(plan, subject, cost, trusted_proxies, max_wait)
        self._snug = snug or Snug()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        subject = _value(self._limiter.subject(environ))
        if subject is None:
            return self._app(environ, start_response)

        with ExitStack() as holding:
            take = self._taker(subject, environ)
            with self._limiter.wait() as wait:
                slot = environ["snug.slot"] = holding.enter_context(turn(take, wait))
            slots = environ.setdefault("snug.slots", [])
            slots.append(slot)

            def start(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Callable[[bytes], object]:
                added = headers_to_add(slots, (name for name, _ in headers))
                return start_response(status, [*headers, *added], exc_info)

            if not slot.decision.allowed:
                reply = refusal(slot.decision)
                start(f"{reply.status.value} {reply.status.phrase}", list(reply.headers.items()))
                return [reply.body]
            body = self._app(environ, start)
            # The server sends a file faster if it gets its own wrapper back.
            if type(body) is environ.get("wsgi.file_wrapper") and not lease_seconds(slot.decision):
                return body
            if close := getattr(body, "close", None):
                holding.callback(close)
            return _Body(body, on_close=holding.pop_all().close)

    def _taker(self, subject: Name, environ: WSGIEnvironment) -> Take:
        slots = self._snug._parts().slots
        if is_preflight(environ["REQUEST_METHOD"], lambda name: f"HTTP_{name.upper().replace('-', '_')}" in environ):
            return partial(self._limiter.take_for_preflight, slots, subject)
        cost = cast(Cost, _value(self._limiter.cost(environ)))
        return partial(self._limiter.take, slots, subject, cost)


class _Body:
    """A server calls `close` however a response ends. A test client may only read it to its end."""

    def __init__(self, chunks: Iterable[bytes], on_close: Callable[[], None]) -> None:
        self._chunks = chunks
        self.close = on_close

    def __iter__(self) -> Iterator[bytes]:
        # Not `yield from`, which would close the chunks a second time.
        for chunk in self._chunks:  # noqa: UP028
            yield chunk
        self.close()


def _value(given: T | Awaitable[T]) -> T:
    return cast(T, asyncio.run(asyncio.wait_for(given, None))) if isinstance(given, Awaitable) else given
