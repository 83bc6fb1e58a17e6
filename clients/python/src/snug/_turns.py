"""Waiting for a check to pass: in Snug's line for a token bucket, and by asking again for the other limits."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager
from math import ceil
from typing import TypeAlias

from ._decision import Check, Decision
from ._leases import held, held_async
from ._slots import Slot
from ._waiting import pauses

# Snug refuses a longer `max_wait_ms`.
LONGEST_LINE_SECONDS = 60.0

Take: TypeAlias = Callable[[int], Future[Slot]]
"""Makes a check with this `max_wait_ms`."""


class Wait:
    """One caller's. Unless it `fails_fast`, it lasts to its end, in case a refund makes room."""

    def __init__(self, seconds: float, *, fails_fast: bool, may_ask_again: bool = True) -> None:
        self._started = time.monotonic()
        self._deadline = self._started + seconds
        self._fails_fast = fails_fast
        self._may_ask_again = may_ask_again
        self._pauses = pauses()
        self.waited = 0.0
        """Until the latest check."""

    @classmethod
    def of_check(cls, check: Check, seconds: float) -> "Wait":
        # A key would only replay its denial.
        return cls(seconds, fails_fast=True, may_ask_again=not check.key)

    def max_wait_ms(self) -> int:
        return ceil(min(self._left(), LONGEST_LINE_SECONDS) * 1000)

    def pause_after(self, decision: Decision) -> float | None:
        """None if this decision is the last."""
        left, retry = self._left(), (decision.retry_after_ms or 0) / 1000
        is_final = decision.allowed or decision.exceeds_capacity or decision._is_suspended
        if is_final or not left or not self._may_ask_again:
            return None
        # Only a slot is worth asking for long before its reset.
        lacks_slot = retry <= 1 < decision.reset_after_seconds
        if self._fails_fast and (decision.overloaded or (retry > left and not lacks_slot)):
            return None
        until_in_reach = retry - LONGEST_LINE_SECONDS if retry <= left else 0
        pause = min(max(next(self._pauses), until_in_reach), left)
        self.waited = time.monotonic() + pause - self._started
        return pause

    def _left(self) -> float:
        return max(0.0, self._deadline - time.monotonic())


@contextmanager
def turn(take: Take, wait: Wait) -> Iterator[Slot]:
    """Holds a slot whose turn has come, or else one with the last denial."""
    while True:
        with held(lambda: take(wait.max_wait_ms())) as slot:
            if (pause := wait.pause_after(slot.decision)) is None:
                if slot._seconds_in_line:
                    time.sleep(slot._seconds_in_line)
                slot._begin(wait.waited)
                yield slot
                return
        time.sleep(pause)


@asynccontextmanager
async def turn_async(
    take: Take, wait: Wait, sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
) -> AsyncIterator[Slot]:
    while True:
        async with held_async(lambda: take(wait.max_wait_ms())) as slot:
            if (pause := wait.pause_after(slot.decision)) is None:
                if slot._seconds_in_line:
                    await sleep(slot._seconds_in_line)
                slot._begin(wait.waited)
                yield slot
                return
        await sleep(pause)
