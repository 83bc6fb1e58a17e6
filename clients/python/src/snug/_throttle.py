"""Checks and slots."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from ._cancellation import held
from ._decision import Decision
from ._errors import ApiError, RateLimited, SnugError, Unavailable
from ._transport import ATTEMPT_SECONDS, Transport, attempts
from ._wire import Call, path, read

log = logging.getLogger("snug")

# A lease is known only to the second, so the shortest can seem to be nothing.
SHORTEST_LEASE_SECONDS = 1.0


@dataclass(frozen=True)
class Target:
    """Whose limits a call is about."""

    plan: str
    subject: str
    action: str | None

    def call(self, verb: str, idempotency_key: str | None = None, **fields: object) -> Call:
        return Call(
            "POST",
            path("/api/v1/throttle/plans/{}/{}", self.plan, verb),
            {"subject": self.subject, "action": self.action, **fields},
            # A denial is then a 200, so any 429 is the platform's own.
            query={"enforce": "soft"} if verb == "check" else {},
            headers={"idempotency-key": idempotency_key},
        )


class Slot:
    """What a `slot` block holds."""

    def __init__(self, decision: Decision) -> None:
        self.decision = decision
        self._unused: int | None = None

    def give_back(self, cost: int) -> None:
        """Names how much of the check's cost is refunded when the block ends. The last call counts."""
        if not isinstance(cost, int):
            raise TypeError(f"a cost must be an int, not {type(cost).__name__} {cost!r}")
        if cost < 0:
            raise ValueError(f"a cost cannot be negative, as {cost} is")
        self._unused = cost


class Throttle:
    def __init__(self, transport: Transport, timeout: float, fail_open: bool) -> None:
        self._transport = transport
        self._timeout = timeout
        self._fallback = Decision(allowed=fail_open, remaining=0, reset_after_seconds=0 if fail_open else 1)
        self._in_outage = False

    async def check(self, target: Target, cost: int | None, force: bool = False, key: str | None = None) -> Decision:
        call = target.call("check", key, cost=cost, force=force)
        try:
            response = await self._transport.exchange(call, self._timeout)
            reply = read(response)
        except Unavailable as error:
            if not self._in_outage:
                log.warning("checks are degraded until Snug answers again: %s", error)
            self._in_outage = True
            return self._fallback
        self._in_outage = False
        return Decision.from_reply(reply, response.headers)

    @asynccontextmanager
    async def slot(self, target: Target, cost: int | None, wait: float) -> AsyncIterator[Slot]:
        async for _ in attempts(wait):
            async with held(partial(self._take, target, cost), partial(self._release, target)) as slot:
                decision = slot.decision
                if decision.allowed:
                    renewing = asyncio.create_task(self._keep_renewing(target, decision))
                    try:
                        yield slot
                    finally:
                        renewing.cancel()
                    return
            if decision.reply and decision.reply.get("exceeds_capacity"):
                break
        raise RateLimited(decision)

    async def _take(self, target: Target, cost: int | None) -> Slot:
        return Slot(await self.check(target, cost))

    async def _keep_renewing(self, target: Target, decision: Decision) -> None:
        lease = _lease_seconds(decision)
        if lease is None:
            return
        period = lease / 3
        call = target.call("renew", consume_token=decision.consume_token)
        last_try = time.monotonic()
        while True:
            await asyncio.sleep(last_try + period - time.monotonic())
            last_try = time.monotonic()
            try:
                await self._transport.send(call, min(period, ATTEMPT_SECONDS))
            except SnugError as error:
                log.warning("could not renew a slot of plan %r: %s", target.plan, error)
                if isinstance(error, ApiError) and error.code == "token_not_found_or_expired":
                    return

    async def _release(self, target: Target, slot: Slot) -> None:
        token = slot.decision.consume_token
        holds_slot = _lease_seconds(slot.decision) is not None
        if token and (holds_slot or slot._unused):
            await self._send_release(target, token, slot._unused)

    async def _send_release(self, target: Target, token: str, cost: int | None) -> None:
        try:
            await self._transport.send(target.call("release", consume_token=token, cost=cost), ATTEMPT_SECONDS)
        except SnugError as error:
            log.warning("could not release a slot of plan %r: %s", target.plan, error)
            # Snug refuses to give back more than the check spent, and that must not keep the slot.
            if cost is not None and isinstance(error, ApiError) and error.code == "invalid_cost":
                await self._send_release(target, token, None)


def _lease_seconds(decision: Decision) -> float | None:
    """By Snug's clock alone. None if the check holds no slot."""
    reply = decision.reply
    if reply is None or not (expires_at := reply.get("slot_expires_at")):
        return None
    checked_at = reply["reset_at"] - reply["reset_after_seconds"]
    return max(datetime.fromisoformat(expires_at).timestamp() - checked_at, SHORTEST_LEASE_SECONDS)
