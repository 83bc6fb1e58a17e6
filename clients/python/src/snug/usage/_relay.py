"""Passes a provider's chunks on, and closes its stream however that ends."""

from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable, Generator, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack, ExitStack, suppress
from inspect import isawaitable
from typing import Any

import anyio

from ._reading import Reading

STREAMS = (AsyncIterable, AbstractAsyncContextManager, Iterator, AbstractContextManager)
CLOSE_SECONDS = 5.0


class Relay:
    def __init__(self, reading: Reading, on_end: Callable[[], None] = lambda: None) -> None:
        self._reading = reading
        self._on_end = on_end

    def chunks(self, stream: Any) -> Iterator[Any] | AsyncIterator[Any]:
        """Each generator is run to its first `yield`, since one that has not begun cleans nothing up."""
        if isinstance(stream, AsyncIterable | AbstractAsyncContextManager):
            async_chunks = self._pass_async(stream)
            with suppress(StopIteration):
                async_chunks.asend(None).send(None)
            return async_chunks
        chunks = self._pass(stream)
        next(chunks)
        return chunks

    def _pass(self, stream: Any) -> Generator[Any, None, None]:
        with ExitStack() as ending:
            if hasattr(stream, "close"):
                ending.callback(stream.close)
            try:
                yield None
                # What an SDK's `stream` helper returns sends its request as it is entered.
                for chunk in stream if isinstance(stream, Iterator) else ending.enter_context(stream):
                    self._reading.note(chunk)
                    yield chunk
                self._reading.note_end()
            finally:
                self._on_end()

    async def _pass_async(self, stream: Any) -> AsyncGenerator[Any, None]:
        ending = AsyncExitStack()
        ending.push_async_callback(_close, stream)
        try:
            yield None
            async for chunk in (
                stream if isinstance(stream, AsyncIterable) else await ending.enter_async_context(stream)
            ):
                self._reading.note(chunk)
                yield chunk
            self._reading.note_end()
        finally:
            try:
                self._on_end()
            finally:
                # Without the shield, Starlette's cancellation would interrupt the closing too.
                with anyio.move_on_after(CLOSE_SECONDS, shield=True):
                    await ending.aclose()


async def _close(stream: object) -> None:
    close = getattr(stream, "aclose", None) or getattr(stream, "close", None)
    if close and isawaitable(closing := close()):
        await closing
