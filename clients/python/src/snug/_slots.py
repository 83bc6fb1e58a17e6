"""Slots: taken by a check, renewed while they are held, and released."""

import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from math import inf

from ._checks import Checks
from ._decision import Check, Decision
from ._errors import ApiError, SnugError
from ._leases import Lease
from ._threads import Workers, done, then
from ._transport import ATTEMPT_SECONDS, Transport
from ._wire import Call, path

log = logging.getLogger("snug")

# A lease is known only to the second, so the shortest can seem to be nothing.
SHORTEST_LEASE_SECONDS = 1.0
RENEWAL_TICK_SECONDS = 0.1
CALLS_IN_FLIGHT = 16


class Slot(Lease):
    """What a `slot` block holds."""

    def __init__(self, decision: Decision, release: Callable[["Slot"], Future[None]] = lambda _: done(None)) -> None:
        super().__init__(release)
        self.decision = decision
        self._unused: int | None = None
        self._seconds_in_line = decision._wait_ms / 1000
        self._is_detached = False

    def give_back(self, cost: int) -> None:
        """Names how much of the check's cost is refunded when the slot ends. The last call counts."""
        if not isinstance(cost, int):
            raise TypeError(f"a cost must be an int, not {type(cost).__name__} {cost!r}")
        if cost < 0:
            raise ValueError(f"a cost cannot be negative, as {cost} is")
        self._unused = cost

    def _begin(self, waited_before: float) -> None:
        """Its turn has come, so ending it no longer refunds it."""
        if waited := waited_before + self._seconds_in_line:
            self.decision = replace(self.decision, waited=waited)
        self._seconds_in_line = 0

    def _detach(self) -> Decision:
        """Leaves renewal and release to whoever has the decision."""
        self._is_detached = True
        return self.decision


@dataclass
class _Renewal:
    check: Check
    period: float
    due: float


class Slots:
    def __init__(self, transport: Transport, checks: Checks) -> None:
        self._transport = transport
        self._checks = checks
        self._pid = os.getpid()
        self._workers = Workers("slots", CALLS_IN_FLIGHT)
        self._lock = threading.RLock()
        self._renewals: dict[Slot, _Renewal] = {}
        self._is_renewing = False

    def take(self, check: Check, max_wait_ms: int) -> Future[Slot]:
        if max_wait_ms:
            check = replace(check, max_wait_ms=max_wait_ms)
        return then(self._checks.submit(check), lambda answered: self.open(check, answered.result()))

    def open(self, check: Check, decision: Decision) -> Slot:
        slot = Slot(decision, partial(self._end, check))
        if lease := lease_seconds(decision):
            with self._lock:
                self._renewals[slot] = _Renewal(check, lease / 3, time.monotonic() + lease / 3)
                if not self._is_renewing:
                    self._workers.submit(self._keep_renewing)
                    self._is_renewing = True
        return slot

    def _keep_renewing(self) -> None:
        # Under gevent this is a greenlet, which a forked child would go on running.
        while os.getpid() == self._pid:
            with self._lock:
                if not self._renewals:
                    self._is_renewing = False
                    return
                now = time.monotonic()
                due = [(slot, renewal) for slot, renewal in self._renewals.copy().items() if renewal.due <= now]
            for slot, renewal in due:
                renewal.due = inf
                self._workers.submit(partial(self._renew, slot, renewal))
            time.sleep(RENEWAL_TICK_SECONDS)

    def _renew(self, slot: Slot, renewal: _Renewal) -> None:
        started = time.monotonic()
        try:
            self._transport.send(_call("renew", renewal.check, slot), min(renewal.period, ATTEMPT_SECONDS))
        except SnugError as error:
            if slot in self._renewals:
                log.warning("could not renew a slot of plan %r: %s", renewal.check.plan, error)
            if isinstance(error, ApiError) and error.code == "token_not_found_or_expired":
                return
        renewal.due = started + renewal.period

    def _end(self, check: Check, slot: Slot) -> Future[None]:
        with self._lock:
            renewal = self._renewals.pop(slot, None)
        if not slot.decision.consume_token or slot._is_detached:
            return done(None)
        # A key keeps its place, since its replay would be allowed in spite of a refund.
        if slot._seconds_in_line and not check.key:
            return self._workers.submit(partial(self._refund, check, slot))
        if renewal or slot._unused:
            return self._workers.submit(partial(self._release, check, slot, slot._unused))
        return done(None)

    def _refund(self, check: Check, slot: Slot) -> None:
        """A whole refund frees the slots too."""
        try:
            self._transport.send(_call("refund", check, slot), ATTEMPT_SECONDS)
        except SnugError as error:
            log.warning("could not give back a place in line of plan %r: %s", check.plan, error)
            if isinstance(error, ApiError) and lease_seconds(slot.decision):
                self._release(check, slot, None)
        self._checks.forget(check.plan, check.subject)

    def _release(self, check: Check, slot: Slot, cost: int | None) -> None:
        try:
            self._transport.send(_call("release", check, slot, cost=cost), ATTEMPT_SECONDS)
        except SnugError as error:
            log.warning("could not release a slot of plan %r: %s", check.plan, error)
            # Snug refuses to give back more than the check spent, and that must not keep the slot.
            if cost is not None and isinstance(error, ApiError) and error.code == "invalid_cost":
                self._release(check, slot, None)
        self._checks.forget(check.plan, check.subject)


def _call(verb: str, check: Check, slot: Slot, **fields: object) -> Call:
    body = {"subject": check.subject, "action": check.action, "consume_token": slot.decision.consume_token, **fields}
    return Call("POST", path("/api/v1/throttle/plans/{}/{}", check.plan, verb), body)


def lease_seconds(decision: Decision) -> float | None:
    """By Snug's clock alone. None if the check holds no slot."""
    reply = decision.reply
    if reply is None or not (expires_at := reply.get("slot_expires_at")):
        return None
    checked_at = reply["reset_at"] - reply["reset_after_seconds"]
    return max(datetime.fromisoformat(expires_at).timestamp() - checked_at, SHORTEST_LEASE_SECONDS)
