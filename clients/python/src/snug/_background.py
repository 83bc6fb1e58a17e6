"""Runs the async code for callers who have no event loop."""

import asyncio
import os
import socket
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, contextmanager
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class PerProcess(Generic[T]):
    """A value that is made again after a fork, which threads do not survive. Making it must start nothing."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[int, T] = {}

    def get(self) -> T:
        pid = os.getpid()
        if pid not in self._values:
            self._values.setdefault(pid, self._make())
        return self._values[pid]


class LastingLoop(asyncio.SelectorEventLoop):
    """Still resolves names once the main thread has ended, when Python's thread pools refuse work."""

    async def getaddrinfo(self, *args: Any, **options: Any) -> Any:
        try:
            return await super().getaddrinfo(*args, **options)
        except RuntimeError:
            return socket.getaddrinfo(*args, **options)


class _LoopThread:
    def __init__(self) -> None:
        self._loop: LastingLoop | None = None
        self._lock = threading.Lock()

    def loop(self) -> LastingLoop:
        with self._lock:
            if self._loop is None:
                loop = LastingLoop()
                threading.Thread(target=loop.run_forever, name="snug-calls", daemon=True).start()
                self._loop = loop
            return self._loop


_thread = PerProcess(_LoopThread)


def run(work: Coroutine[Any, Any, T]) -> T:
    future = asyncio.run_coroutine_threadsafe(work, _thread.get().loop())
    try:
        return future.result()
    finally:
        # It is still under way only if the wait was interrupted, as by Ctrl-C.
        future.cancel()


@contextmanager
def entered(manager: AbstractAsyncContextManager[T]) -> Iterator[T]:
    stack = AsyncExitStack()
    try:
        yield run(stack.enter_async_context(manager))
    finally:
        run(stack.aclose())
