"""All calls run on threads, which a caller blocks on or awaits.

So a busy event loop delays no call, and under gevent, where threads are greenlets, there is no event loop to share.
"""

import asyncio
import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

import anyio

T = TypeVar("T")
U = TypeVar("U")

THREAD_PREFIX = "snug-"
IDLE_SECONDS = 30.0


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


class Workers:
    """A pool of threads. Unlike `ThreadPoolExecutor`, it still works once the main thread has ended."""

    def __init__(self, name: str, most: int) -> None:
        self._name = THREAD_PREFIX + name
        self._most = most
        self._changed = threading.Condition()
        self._jobs: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self._threads = 0
        self._idle = 0

    def submit(self, job: Callable[[], T]) -> Future[T]:
        future: Future[T] = promise()
        with self._changed:
            if len(self._jobs) >= self._idle and self._threads < self._most:
                threading.Thread(target=self._work, name=self._name, daemon=True).start()
                self._threads += 1
            self._jobs.append((future, job))
            self._changed.notify()
        return future

    def _work(self) -> None:
        while True:
            with self._changed:
                self._idle += 1
                self._changed.wait_for(lambda: self._jobs, IDLE_SECONDS)
                self._idle -= 1
                if not self._jobs:
                    self._threads -= 1
                    return
                future, job = self._jobs.popleft()
            try:
                _fulfil(future, job)
            except BaseException:
                with self._changed:
                    self._threads -= 1
                raise


def promise() -> Future[T]:
    """A future that cannot be cancelled: a call that is abandoned on its way may still take something."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()
    return future


def done(value: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(value)
    return future


def then(first: Future[T], step: Callable[[Future[T]], U]) -> Future[U]:
    second: Future[U] = promise()
    first.add_done_callback(lambda ended: _fulfil(second, lambda: step(ended)))
    return second


def _fulfil(future: Future[T], job: Callable[[], T]) -> None:
    try:
        future.set_result(job())
    except BaseException as error:
        future.set_exception(error)
        # Under gevent, Ctrl-C or a signal handler's exit is raised in whichever greenlet is running.
        if isinstance(error, KeyboardInterrupt | SystemExit):
            raise


async def to_the_end(future: Future[T]) -> T:
    """Puts off a cancellation until the work, which has a time limit of its own, has ended."""
    if future.done():
        return future.result()
    awaited = asyncio.wrap_future(future)
    cancellation = None
    # Without the shield, Starlette's cancellation would interrupt every wait anew.
    with anyio.CancelScope(shield=True):
        while not awaited.done():
            try:
                await asyncio.wait([awaited])
            except asyncio.CancelledError as error:
                cancellation = error
    if cancellation:
        raise cancellation from awaited.exception()
    return awaited.result()
