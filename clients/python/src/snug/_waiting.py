"""Time limits, and pauses between tries."""

import random
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")

FIRST_PAUSE_SECONDS = 0.05
LONGEST_PAUSE_SECONDS = 1.0


class TimeLimit:
    """Counts only the time spent waiting for Snug.

    It waits in steps, and a step never counts for more than its length. So the time for which this process was busy or
    frozen is left out, and an answer that came meanwhile is read by the next step.
    """

    def __init__(self, seconds: float, steps: int) -> None:
        self._left = seconds
        self._step = seconds / steps

    def wait(self, attempt: Callable[[float], T]) -> T:
        """`attempt` blocks for at most the seconds that it is given, and then raises `TimeoutError`, as this does."""
        while self._left > 0:
            started = time.monotonic()
            try:
                result = attempt(self._step)
            except TimeoutError:
                self._left -= self._step
            else:
                self._left -= min(time.monotonic() - started, self._step)
                return result
        raise TimeoutError


def pauses() -> Iterator[float]:
    """Ever longer, with jitter."""
    pause = FIRST_PAUSE_SECONDS
    while True:
        yield random.uniform(pause / 2, pause)
        pause = min(pause * 2, LONGEST_PAUSE_SECONDS)
