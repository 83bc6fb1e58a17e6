"""What the test applications share. A request's headers say how it is limited, and what its handler does."""

import os
from functools import cache

import snug

assert snug.__file__.startswith(os.environ["INSTALLED_IN"])

# Made as the application loads, which with `--preload` is before the fork and before gevent's patches.
recorder = snug.Snug()


def stacks(app, middleware, client, cost):
    """Gives the application inside a limiter for each plan, outermost first."""

    @cache
    def stack(url, plans, max_wait_ms):
        shared = client(url, check_timeout=float(os.environ["CHECK_TIMEOUT"]))
        limited = app
        for plan in reversed(plans.split()):
            limited = middleware(limited, plan=plan, cost=cost, max_wait=int(max_wait_ms or 0) / 1000, snug=shared)
        return limited

    return stack


def handle(headers, slot):
    """Does the handler's work, and yields whenever it has to wait."""
    if gate := headers.get("x-gate"):
        open(f"{gate}.reached", "w").close()
        while not os.path.exists(gate):
            yield
    if cost := headers.get("x-give-back"):
        slot.give_back(int(cost))
    if metric := headers.get("x-metric"):
        recorder.record(metric, 1, user="ada")
