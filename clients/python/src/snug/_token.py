"""The bearer token, which a function may renew."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeAlias

from ._errors import NoToken
from ._threads import Workers, done

TokenSource: TypeAlias = str | Callable[[], str | Awaitable[str]]

ASK_SECONDS = 10.0


class Token:
    """A function is asked once for all calls, and again when Snug refuses its token or it has failed."""

    def __init__(self, source: TokenSource) -> None:
        self._source = source
        self._lock = threading.Lock()
        self._asker = Workers("token", 1)
        self._answer: Future[str] | None = done(source) if isinstance(source, str) else None
        self._loop: asyncio.AbstractEventLoop | None = None

    def get(self) -> str:
        with self._lock:
            if self._answer is None or (self._answer.done() and self._answer.exception()):
                self._answer = self._asker.submit(self._ask)
            answer = self._answer
        try:
            return answer.result(ASK_SECONDS)
        except Exception as error:
            raise NoToken(f"the token function failed: {error!r}") from error

    def renew(self, refused: str) -> bool:
        """False if there is no function to ask."""
        if isinstance(self._source, str):
            return False
        with self._lock:
            answer = self._answer
            if answer and answer.done() and not answer.exception() and answer.result() == refused:
                self._answer = None
        return True

    def use_this_loop(self) -> None:
        """An async function runs in its caller's event loop, to which its own connections belong."""
        self._loop = _running_loop() or self._loop

    def avoid_this_loop(self) -> None:
        """For a caller that is about to block it."""
        if self._loop is _running_loop():
            self._loop = None

    def _ask(self) -> str:
        token = self._source if isinstance(self._source, str) else self._source()
        if isinstance(token, Awaitable):
            work, loop = asyncio.wait_for(token, ASK_SECONDS), self._loop
            if loop and loop.is_running():
                token = asyncio.run_coroutine_threadsafe(work, loop).result(ASK_SECONDS)
            else:
                token = asyncio.run(work)
        if not isinstance(token, str) or not token.strip():
            raise TypeError("it must return a str that is not empty")
        return token.strip()


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None
