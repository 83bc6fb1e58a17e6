"""Kept-alive HTTP connections. Opening one is apart from a call, so that it can outlast the call's time limit."""

import socket
import ssl
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property, partial

import h11

from ._route import Route
from ._threads import Workers
from ._waiting import TimeLimit
from ._wire import Response

MOST_IDLE = 64
# A NAT or a balancer forgets a connection after some minutes, and tells neither end.
IDLE_SECONDS = 120.0
OPEN_SECONDS = 10.0
MOST_OPENING = 4
READ_STEPS = 10
# The thread that opens has many turns to take at a busy interpreter, and so must the one that waits for it.
OPEN_STEPS = 50


class Connection:
    def __init__(self, opened: socket.socket) -> None:
        self._socket = opened
        self._http = h11.Connection(h11.CLIENT)
        # Not the monotonic clock, which can stop while a machine is suspended.
        self._used_at = time.time()

    def exchange(self, request: h11.Request, body: bytes, seconds: float) -> Response:
        parts: list[h11.Event] = [request, h11.Data(body), h11.EndOfMessage()]
        self._socket.settimeout(seconds)
        # A server may refuse a large body without reading it, and its answer says why.
        with suppress(ConnectionError, ssl.SSLEOFError):
            self._socket.sendall(b"".join(self._http.send(part) or b"" for part in parts))

        limit = TimeLimit(seconds, READ_STEPS)
        status, content_type, content = 0, b"", bytearray()
        while True:
            match self._http.next_event():
                case h11.NEED_DATA:
                    self._http.receive_data(limit.wait(self._read))
                case h11.Response() as head:
                    status, content_type = head.status_code, dict(head.headers).get(b"content-type", b"")
                case h11.Data() as chunk:
                    content += chunk.data
                case h11.EndOfMessage():
                    self._used_at = time.time()
                    return Response(status, content_type.decode("latin-1"), bytes(content))

    def recycle(self) -> bool:
        """Makes it ready for another exchange. False if it cannot have one."""
        if self._http.states != {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE}:
            return False
        self._http.start_next_cycle()
        return True

    def is_usable(self) -> bool:
        """An idle connection has something to read only if the other end has closed it."""
        try:
            self._read(0)
        except OSError as error:
            is_quiet = isinstance(error, BlockingIOError | ssl.SSLWantReadError)
            return is_quiet and time.time() - self._used_at < IDLE_SECONDS
        return False

    def close(self) -> None:
        self._socket.close()

    def _read(self, seconds: float) -> bytes:
        self._socket.settimeout(seconds)
        return self._socket.recv(65536)


class Pool:
    def __init__(self, route: Route) -> None:
        self._route = route
        self._idle: deque[Connection] = deque()
        self._openers = Workers("connect", MOST_OPENING)
        # Those that a call gave up waiting for. The next waits for one of them, so they do not pile up.
        self._late: deque[Future[None]] = deque()

    def idle(self) -> Connection | None:
        with suppress(IndexError):
            while not (connection := self._idle.pop()).is_usable():
                connection.close()
            return connection
        return None

    def open(self, seconds: float) -> Connection:
        return Connection(self._route.open(self._tls, seconds))

    def open_in_background(self, seconds: float) -> Connection:
        """If that takes longer than `seconds`, it goes on, and the connection is kept for a later call."""
        limit = TimeLimit(seconds, OPEN_STEPS)
        while not (connection := self.idle()):
            opening = self._still_opening() or self._openers.submit(partial(self._open_idle, self._tls))
            try:
                error = limit.wait(opening.exception)
            except TimeoutError:
                self._late.append(opening)
                raise
            if error:
                raise error
        return connection

    def give_back(self, connection: Connection) -> None:
        if connection.recycle() and len(self._idle) < MOST_IDLE:
            self._idle.append(connection)
        else:
            connection.close()

    def close(self) -> None:
        while connection := self.idle():
            connection.close()

    @cached_property
    def _tls(self) -> ssl.SSLContext | None:
        return self._route.tls_context()

    def _still_opening(self) -> Future[None] | None:
        with suppress(IndexError):
            while (opening := self._late.popleft()).done():
                pass
            return opening
        return None

    def _open_idle(self, tls: ssl.SSLContext | None) -> None:
        self._idle.append(Connection(self._route.open(tls, OPEN_SECONDS)))
