"""Takes and gives back things in Snug, whenever the caller is cancelled."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

import anyio

T = TypeVar("T")


@asynccontextmanager
async def held(take: Callable[[], Awaitable[T]], give_back: Callable[[T], Awaitable[None]]) -> AsyncIterator[T]:
    # A call that is abandoned on its way may still take something, which no one could then give back.
    taking = asyncio.ensure_future(take())
    try:
        yield await _to_the_end(taking)
    finally:
        if _succeeded(taking):
            await _to_the_end(asyncio.ensure_future(give_back(taking.result())))


async def _to_the_end(task: asyncio.Future[T]) -> T:
    """Puts off a cancellation until the task, which has a time limit of its own, has ended."""
    cancellation = None
    # Without the shield, Starlette's cancellation would interrupt every wait anew.
    with anyio.CancelScope(shield=True):
        while not task.done():
            try:
                await asyncio.wait([task])
            except asyncio.CancelledError as error:
                cancellation = error
    if cancellation:
        raise cancellation from None if task.cancelled() else task.exception()
    return task.result()


def _succeeded(task: asyncio.Future[T]) -> bool:
    return task.done() and not task.cancelled() and task.exception() is None
