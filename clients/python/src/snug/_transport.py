"""Sends calls, within time limits."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from typing import Any

import anyio
import httpx

from ._errors import Unavailable
from ._pool import Pool
from ._wire import Call, read

# Snug itself gives up on a store after 2 seconds.
ATTEMPT_SECONDS = 3.0
RETRY_SECONDS = 10.0
# Erasing a user takes up to a minute.
SLOW_CALL_SECONDS = 70.0
FIRST_PAUSE_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 1.0


async def attempts(seconds: float) -> AsyncIterator[float]:
    """Yields the time that is left: at once, and then after ever longer pauses, until there is none."""
    deadline = time.monotonic() + seconds
    pause = FIRST_PAUSE_SECONDS
    yield seconds
    while (left := deadline - time.monotonic()) > 0:
        await asyncio.sleep(min(left, random.uniform(pause / 2, pause)))
        yield deadline - time.monotonic()
        pause = min(pause * 2, LONGEST_PAUSE_SECONDS)


class Transport:
    def __init__(self, url: str, token: str) -> None:
        self._url = httpx.URL(url)
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise ValueError(f"Snug's URL must be like http://host:port, not {url!r}")
        self._headers = {"authorization": f"Bearer {token}"}
        self._tls = httpx.create_ssl_context()
        self._pools: dict[asyncio.AbstractEventLoop, Pool] = {}

    async def exchange(self, call: Call, seconds: float) -> httpx.Response:
        pool = self._pool()
        try:
            # httpx's own limits are for each step, and not for the whole call.
            with anyio.fail_after(seconds):
                async with pool.borrow() as http:
                    return await http.send(call.request(http))
        except TimeoutError:
            raise Unavailable(f"Snug did not answer within {seconds:.3g} s") from None
        except httpx.LocalProtocolError:
            # A mistake, which must not pass for an outage. Its message could hold the token.
            raise ValueError("the token or the idempotency key cannot be sent in a header") from None
        except httpx.RequestError as error:
            raise Unavailable(f"the connection to Snug failed: {error!r}") from error

    async def send(self, call: Call, seconds: float = SLOW_CALL_SECONDS) -> Any:
        return read(await self.exchange(call, seconds))

    async def send_with_retries(self, call: Call) -> Any:
        """For a call that has an idempotency key."""
        fault = None
        async for left in attempts(RETRY_SECONDS):
            if left <= 0:
                break
            try:
                return await self.send(call, min(left, ATTEMPT_SECONDS))
            except Unavailable as error:
                fault = error
        raise Unavailable(f"gave up after {RETRY_SECONDS:g} s: {fault}") from fault

    async def close(self) -> None:
        """Closes the running loop's connections."""
        if pool := self._pools.pop(asyncio.get_running_loop(), None):
            await pool.close()

    def _pool(self) -> Pool:
        """A connection works only in the loop that opened it."""
        loop = asyncio.get_running_loop()
        if loop not in self._pools:
            for ended in [other for other in self._pools.copy() if other.is_closed()]:
                self._pools.pop(ended, None)
            self._pools[loop] = Pool(self._http)
        return self._pools[loop]

    def _http(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(base_url=self._url, headers=self._headers, verify=self._tls, timeout=None)
