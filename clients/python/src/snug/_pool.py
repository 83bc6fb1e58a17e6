"""The connections of one event loop."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import httpx

CONNECTIONS = 32


class Pool:
    """Lends each call an httpx client of its own, and so a connection.

    A shared client goes through all of its waiting calls and connections whenever one changes, which in a burst of a
    few hundred checks blocks the loop for seconds.
    """

    def __init__(self, make: Callable[[], httpx.AsyncClient]) -> None:
        self._make = make
        self._turns = asyncio.Semaphore(CONNECTIONS)
        # The first client loads modules, which is better done before a check's time starts.
        self._idle = [make()]
        self._closed = False

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[httpx.AsyncClient]:
        async with self._turns:
            http = self._idle.pop() if self._idle else self._make()
            try:
                yield http
            finally:
                self._idle.append(http)
                if self._closed:
                    await self.close()

    async def close(self) -> None:
        """Calls that are under way go on, and close their connections when they end."""
        self._closed = True
        while self._idle:
            await self._idle.pop().aclose()
