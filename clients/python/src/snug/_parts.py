"""All that a client has in one process: its connections, its queue of checks and its recorder."""

import re
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from . import _exit
from ._checks import Checks
from ._customers import Customers
from ._events import OnUndelivered
from ._holds import Holds
from ._recorder import Recorder
from ._route import Route
from ._slots import Slots
from ._threads import Workers
from ._tickets import Tickets
from ._token import Token, TokenSource
from ._transport import Transport
from ._wire import Call

CALLS_IN_FLIGHT = 32

_GIVES_ROOM = re.compile(r"/api/v1/throttle/plans/([^/]+)/(?:refund|release|reset|overrides)")


@dataclass(frozen=True)
class Settings:
    route: Route
    token: TokenSource
    check_timeout: float
    fail_open: bool
    buffer_size: int
    on_undelivered: OnUndelivered


class Parts:
    def __init__(self, settings: Settings) -> None:
        self.token = Token(settings.token)
        self._transport = Transport(settings.route, self.token)
        self._workers = Workers("calls", CALLS_IN_FLIGHT)
        self.checks = Checks(self._transport, settings.check_timeout, settings.fail_open)
        self.slots = Slots(self._transport, self.checks)
        self.holds = Holds(self._transport, self._workers, settings.on_undelivered)
        self.tickets = Tickets(self._transport, self._workers, self.holds, self.slots)
        self.customers = Customers(self._transport, self._workers)
        self.recorder = Recorder(self._transport, settings.buffer_size, settings.on_undelivered)

    def send(self, call: Call) -> Future[Any]:
        """A call of `api`."""
        return self._workers.submit(lambda: self._send(call))

    def close(self, timeout: float) -> None:
        self.recorder.close(timeout)
        _exit.forget(self.recorder)
        self._transport.close()

    def _send(self, call: Call) -> Any:
        try:
            return self._transport.send(call)
        finally:
            if (route := _GIVES_ROOM.fullmatch(call.path)) and call.method != "GET":
                fields = call.body if isinstance(call.body, Mapping) else call.query
                self.checks.forget(route[1], str(fields.get("subject")))
