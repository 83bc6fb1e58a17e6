"""What a block takes from Snug, and gives back however it ends."""

import logging
import os
import threading
import weakref
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Self, TypeVar, overload

from ._errors import SnugError
from ._threads import done, to_the_end
from ._transport import ATTEMPT_SECONDS

log = logging.getLogger("snug")

T = TypeVar("T")


class Lease:
    """A slot, a hold or a ticket. It ends once: when its block and streams all have, or when its block raises."""

    def __init__(self, on_end: Callable[[Self], Future[None]]) -> None:
        self._on_end: Callable[[Any], Future[None]] = on_end
        self._pid = os.getpid()
        # Reentrant, since the garbage collector may end a stream at any moment.
        self._lock = threading.RLock()
        self._users = 1
        self._before_end: list[Callable[[], None]] = []

    def before_end(self, callback: Callable[[], None]) -> None:
        """Calls back once, while usage can still be added, however this ends. It may be in any thread."""
        with self._lock:
            if not self._users:
                raise SnugError("this has ended already")
            self._before_end.append(callback)

    @overload
    def stream(self, chunks: AsyncIterable[T]) -> AsyncIterator[T]: ...
    @overload
    def stream(self, chunks: Iterable[T]) -> Iterator[T]: ...
    def stream(self, chunks: AsyncIterable[T] | Iterable[T]) -> AsyncIterator[T] | Iterator[T]:
        """The same chunks, for a streamed reply. This outlasts its block until they end, fail, or are dropped."""
        with self._lock:
            if not self._users:
                raise SnugError("this has ended, so it cannot be handed to a stream")
            self._users += 1
        unstarted = _Unstarted(self)
        return (
            self._relay_async(chunks, unstarted)
            if isinstance(chunks, AsyncIterable)
            else self._relay(chunks, unstarted)
        )

    def _relay(self, chunks: Iterable[T], unstarted: "_Unstarted") -> Iterator[T]:
        unstarted.on_drop.detach()
        try:
            yield from chunks
        except BaseException:
            self._abandon()
            raise
        self._leave().result()

    async def _relay_async(self, chunks: AsyncIterable[T], unstarted: "_Unstarted") -> AsyncIterator[T]:
        unstarted.on_drop.detach()
        try:
            async for chunk in chunks:
                yield chunk
        finally:
            try:
                # Its own `finally` may have usage to add.
                if close := getattr(chunks, "aclose", None):
                    await close()
            finally:
                await to_the_end(self._leave())

    def _abandon(self) -> None:
        """The garbage collector may call this in a thread that the ending needs, so its wait is bounded."""
        ending = self._leave()
        ending.add_done_callback(_log_failure)
        wait([ending], ATTEMPT_SECONDS)

    def _leave(self) -> Future[None]:
        with self._lock:
            if self._users <= 1:
                return self._end()
            self._users -= 1
        return done(None)

    def _end(self) -> Future[None]:
        with self._lock:
            while self._before_end:
                try:
                    self._before_end.pop(0)()
                except Exception:
                    log.exception("a callback of before_end failed")
            users, self._users = self._users, 0
        # A forked child leaves it to its parent.
        return self._on_end(self) if users and os.getpid() == self._pid else done(None)


class _Unstarted:
    """A generator that is closed or dropped before its first step runs no `finally`. It only lets go of this."""

    def __init__(self, lease: Lease) -> None:
        self.on_drop = weakref.finalize(self, lease._abandon)


def _log_failure(ending: Future[None]) -> None:
    if error := ending.exception():
        log.error("could not settle for a stream that broke off: %s", error)


L = TypeVar("L", bound=Lease)


@contextmanager
def held(take: Callable[[], Future[L]]) -> Iterator[L]:
    taking = take()
    try:
        yield (lease := taking.result())
    except BaseException:
        if not taking.exception():
            taking.result()._end().result()
        raise
    lease._leave().result()


@asynccontextmanager
async def held_async(take: Callable[[], Future[L]]) -> AsyncIterator[L]:
    taking = take()
    try:
        yield (lease := await to_the_end(taking))
    except BaseException:
        if not taking.exception():
            await to_the_end(taking.result()._end())
        raise
    await to_the_end(lease._leave())
