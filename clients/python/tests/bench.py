"""Times a lone check through this client and through `snug_then`, in turns, against one server. `../bench` runs it."""

import asyncio
import sys
import time
from pathlib import Path
from statistics import median

import snug_then

import snug
from kit import PATIENCE, Server

TURNS = 500
# Slow enough that each check has its own idempotency key, as a lone one does.
PAUSE_SECONDS = 0.006


async def milliseconds(client, plan):
    await asyncio.sleep(PAUSE_SECONDS)
    started = time.perf_counter()
    decision = client.check(plan, "ada")
    decision = await decision if asyncio.iscoroutine(decision) else decision
    elapsed = time.perf_counter() - started
    assert decision.allowed and not decision.degraded
    return elapsed * 1000


async def compare(server, kind):
    plan = server.plan(10**9)
    clients = [server.client(getattr(package, kind), check_timeout=PATIENCE) for package in (snug_then, snug)]
    turns = [[await milliseconds(client, plan) for client in clients] for _ in range(TURNS)]
    then, now = map(median, zip(*turns, strict=True))
    print(f"{kind:9}  then {then:.3f} ms  now {now:.3f} ms  ratio {now / then:.2f}  (medians of {TURNS})")


if __name__ == "__main__":
    server = Server(Path(sys.argv[1]))
    try:
        for kind in ["Snug", "AsyncSnug"]:
            asyncio.run(compare(server, kind))
    finally:
        server.stop()
