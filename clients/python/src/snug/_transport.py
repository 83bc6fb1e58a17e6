"""Sends calls, within time limits. All of it blocks."""

import time
from collections.abc import Callable
from http import HTTPStatus
from http.client import HTTPException
from typing import Any, TypeVar

import h11

from ._connections import Connection, Pool
from ._errors import NoToken, Unavailable
from ._route import Route
from ._token import Token
from ._waiting import pauses
from ._wire import Call, Response, read

# Snug itself gives up on a store after 2 seconds.
ATTEMPT_SECONDS = 3.0
RETRY_SECONDS = 10.0
# Erasing a user takes up to a minute.
SLOW_CALL_SECONDS = 70.0

T = TypeVar("T")


def unless_late(work: Callable[[], T]) -> Callable[[], T]:
    """For work that is queued. Or else, in an outage, each would wait for the retries of all before it."""
    asked_at = time.monotonic()

    def run() -> T:
        if time.monotonic() - asked_at > RETRY_SECONDS:
            raise Unavailable(f"gave up after {RETRY_SECONDS:g} s, behind other calls to Snug")
        return work()

    return run


class _Stale(Unavailable):
    """A connection broke after it had been kept alive, which does not show that Snug is down."""


class Transport:
    def __init__(self, route: Route, token: Token) -> None:
        self.token = token
        self._route = route
        self._pool = Pool(route)

    def send(self, call: Call, seconds: float = SLOW_CALL_SECONDS) -> Any:
        return self._send(call, seconds, self._pool.open)

    def send_checks(self, call: Call, seconds: float, *, may_repeat: bool) -> Any:
        try:
            return self._send(call, seconds, self._pool.open_in_background)
        except _Stale:
            if not may_repeat:
                raise
            # The other idle connections are as old.
            self._pool.close()
            return self._send(call, seconds, self._pool.open_in_background)

    def send_with_retries(self, call: Call) -> Any:
        """For a call that is harmless to repeat."""
        left = RETRY_SECONDS
        for pause in pauses():
            seconds, started = min(left, ATTEMPT_SECONDS), time.monotonic()
            try:
                return self.send(call, seconds)
            except (Unavailable, NoToken) as error:
                # Any more than its limit was time for which this process was frozen.
                left -= min(time.monotonic() - started, seconds) + pause
                if left <= 0:
                    raise Unavailable(f"gave up after {RETRY_SECONDS:g} s: {error}") from error
            time.sleep(pause)

    def close(self) -> None:
        self._pool.close()

    def _send(self, call: Call, seconds: float, connect: Callable[[float], Connection]) -> Any:
        token = self.token.get()
        response = self._exchange(call, token, seconds, connect)
        if response.status == HTTPStatus.UNAUTHORIZED and self.token.renew(token):
            response = self._exchange(call, self.token.get(), seconds, connect)
        return read(response)

    def _exchange(self, call: Call, token: str, seconds: float, connect: Callable[[float], Connection]) -> Response:
        content = call.content()
        request = self._request(call, token, len(content))
        kept = self._pool.idle()
        try:
            connection = kept or connect(seconds)
            try:
                return connection.exchange(request, content, seconds)
            finally:
                self._pool.give_back(connection)
        except TimeoutError:
            raise Unavailable(f"Snug did not answer within {seconds:.3g} s") from None
        except (OSError, HTTPException, h11.RemoteProtocolError) as error:
            raise (_Stale if kept else Unavailable)(f"the connection to Snug failed: {error!r}") from error

    def _request(self, call: Call, token: str, length: int) -> h11.Request:
        headers = {
            **self._route.headers,
            "authorization": f"Bearer {token}",
            "user-agent": "snug-python",
            "content-type": "application/json",
            "content-length": str(length),
            **call.headers,
        }
        encoded = [(name.encode(), value.encode()) for name, value in headers.items() if value is not None]
        try:
            return h11.Request(method=call.method, target=self._route.prefix + call.target(), headers=encoded)
        except h11.LocalProtocolError:
            # A mistake, which must not pass for an outage. Its message could hold the token.
            raise ValueError("the token or the idempotency key cannot be sent in a header") from None
