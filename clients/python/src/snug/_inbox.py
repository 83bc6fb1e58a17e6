"""Reads ahead in an ASGI request that waits, which is the only way to learn that its caller has left."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any, TypeAlias

Message: TypeAlias = MutableMapping[str, Any]
Receive: TypeAlias = Callable[[], Awaitable[Message]]

# The rest of a longer body is left with the server, so its caller's leaving goes unseen.
MOST_BYTES = 64 * 1024
MOST_MESSAGES = 64


class CallerLeft(Exception):
    pass


class Inbox:
    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self._messages: deque[Message] = deque()
        self._bytes = 0
        # It outlasts the wait, since cancelling it could lose a message.
        self._reading: asyncio.Future[Message] | None = None

    async def sleep(self, seconds: float) -> None:
        """Raises `CallerLeft` as soon as that is so."""
        now = asyncio.get_running_loop().time
        ends_at = now() + seconds
        while self._bytes < MOST_BYTES and len(self._messages) < MOST_MESSAGES:
            self._reading = self._reading or asyncio.ensure_future(self._receive())
            await asyncio.wait([self._reading], timeout=ends_at - now())
            if not self._reading.done():
                return
            message, self._reading = self._reading.result(), None
            if message["type"].endswith(".disconnect"):
                raise CallerLeft
            self._messages.append(message)
            self._bytes += len(message.get("body", b""))
        await asyncio.sleep(ends_at - now())

    async def receive(self) -> Message:
        """For the application, which gets every message in order."""
        if self._messages:
            return self._messages.popleft()
        if reading := self._reading:
            if not reading.done():
                await asyncio.wait([reading])
            # Another of the application's tasks may have taken it meanwhile.
            if self._reading is reading:
                self._reading = None
                return reading.result()
        return await self._receive()

    def close(self) -> None:
        if self._reading:
            self._reading.cancel()
