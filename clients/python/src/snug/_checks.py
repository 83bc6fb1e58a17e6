"""The queue of checks. Only Snug's silence degrades one: never this queue, and never a busy process."""

import logging
import threading
import time
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, cast
from uuid import uuid4

from ._decision import Check, Decision
from ._denials import Answer, Denials
from ._errors import ApiError, Unavailable
from ._threads import Workers, promise
from ._transport import Transport
from ._wire import Call
from .models import ThrottleCheckResponse

log = logging.getLogger("snug")

MOST_WAITING = 10_000
CALLS_IN_FLIGHT = 4
# Snug works on all the calls in flight together, and each has to end within the time limit.
BATCH_CHECKS = 50
# A key makes a check safe to send again on a stale connection, but Snug stores each for a minute. Connections go stale
# when they are idle, so the rest of a busy second's checks go without.
KEYS_A_SECOND = 100

OVERLOADED = Decision(allowed=False, reset_after_seconds=1, retry_after_ms=1000, overloaded=True)
_FAILED_CLOSED = Decision(allowed=False, reset_after_seconds=1, retry_after_ms=1000, degraded=True)
_FAILED_OPEN = Decision(allowed=True, degraded=True)


@dataclass(eq=False)
class _Waiter:
    check: Check
    future: Future[Decision] = field(default_factory=promise)
    is_outdated: bool = False
    """Its subject got something back while it was on its way."""

    def answer(self, answer: Decision | Exception) -> None:
        if isinstance(answer, Decision):
            self.future.set_result(answer)
        else:
            self.future.set_exception(answer)


@dataclass
class _Queue:
    most_senders: int
    senders: int = 0
    waiting: deque[_Waiter] = field(default_factory=deque)


class Checks:
    def __init__(self, transport: Transport, timeout: float, fail_open: bool) -> None:
        self._transport = transport
        self._timeout = timeout
        self._degraded = _FAILED_OPEN if fail_open else _FAILED_CLOSED
        self._workers = Workers("checks", CALLS_IN_FLIGHT + 1)
        self._lock = threading.Lock()
        self._denials = Denials()
        self._unordered = _Queue(CALLS_IN_FLIGHT)
        # For checks that may wait in line. Calls that are in flight together can overtake each other.
        self._ordered = _Queue(1)
        self._in_flight: set[_Waiter] = set()
        self._keyed_second = 0
        self._keys_left = 0
        self._in_outage = False

    def submit(self, check: Check) -> Future[Decision]:
        waiter = _Waiter(check)
        queue = self._ordered if check.max_wait_ms else self._unordered
        with self._lock:
            if answer := self._denials.fresh(check, time.monotonic()):
                waiter.answer(answer)
            elif len(self._unordered.waiting) + len(self._ordered.waiting) >= MOST_WAITING:
                waiter.answer(OVERLOADED)
            else:
                if queue.senders < queue.most_senders:
                    self._workers.submit(lambda: self._keep_sending(queue))
                    queue.senders += 1
                queue.waiting.append(waiter)
        return waiter.future

    def forget(self, plan: str, subject: str) -> None:
        """The subject may have room again."""
        with self._lock:
            self._denials.forget(plan, subject)
            for waiter in self._in_flight:
                waiter.is_outdated |= (waiter.check.plan, waiter.check.subject) == (plan, subject)

    def _keep_sending(self, queue: _Queue) -> None:
        while True:
            with self._lock:
                if not queue.waiting:
                    queue.senders -= 1
                    return
                batch, remembered = self._take(queue)
                is_keyed = self._spend_keys(len(batch))
            _hand_out(remembered)
            if batch:
                _hand_out(self._decide(batch, is_keyed))

    def _take(self, queue: _Queue) -> tuple[list[_Waiter], dict[_Waiter, Answer]]:
        """A batch to send, and the checks before its end that a denial has answered since they came."""
        batch: list[_Waiter] = []
        remembered = {}
        now = time.monotonic()
        while queue.waiting and len(batch) < BATCH_CHECKS:
            waiter = queue.waiting.popleft()
            if answer := self._denials.fresh(waiter.check, now):
                remembered[waiter] = answer
            else:
                self._denials.note_asking(waiter.check, now)
                batch.append(waiter)
        self._in_flight.update(batch)
        return batch, remembered

    def _spend_keys(self, count: int) -> bool:
        if (second := int(time.monotonic())) != self._keyed_second:
            self._keyed_second, self._keys_left = second, KEYS_A_SECOND
        self._keys_left -= count
        return self._keys_left >= 0

    def _decide(self, batch: list[_Waiter], is_keyed: bool) -> Mapping[_Waiter, Decision | Exception]:
        try:
            answers = dict(zip(batch, self._ask([waiter.check for waiter in batch], is_keyed), strict=True))
        except Unavailable as error:
            return self._degrade(batch, error)
        except Exception as error:
            with self._lock:
                self._in_flight.difference_update(batch)
            return dict.fromkeys(batch, error)
        with self._lock:
            self._in_flight.difference_update(batch)
            self._in_outage = False
            now = time.monotonic()
            for waiter, answer in answers.items():
                if answer and not waiter.is_outdated:
                    self._denials.learn(waiter.check, answer, now)
            return {waiter: answer or self._without_snug(waiter.check) for waiter, answer in answers.items()}

    def _degrade(self, batch: list[_Waiter], error: Unavailable) -> dict[_Waiter, Answer]:
        """All that wait share the failure, so that no wait is longer than a call's."""
        with self._lock:
            self._in_flight.difference_update(batch)
            waiters = [*batch, *self._unordered.waiting, *self._ordered.waiting]
            answers = {waiter: self._without_snug(waiter.check) for waiter in waiters}
            self._unordered.waiting.clear()
            self._ordered.waiting.clear()
            was_in_outage, self._in_outage = self._in_outage, True
        if not was_in_outage:
            log.warning("checks are degraded until Snug answers again: %s", error)
        return answers

    def _without_snug(self, check: Check) -> Answer:
        return self._denials.until_reset(check, time.monotonic()) or self._degraded

    def _ask(self, checks: list[Check], is_keyed: bool) -> list[Answer | None]:
        items = [
            {
                "plan_id": check.plan,
                "subject": check.subject,
                "action": check.action,
                "cost": check.cost,
                "force": check.force,
                "idempotency_key": check.key or (uuid4().hex if is_keyed else ""),
                "with_headers": True,
                "max_wait_ms": check.max_wait_ms,
            }
            for check in checks
        ]
        call = Call("POST", "/api/v1/throttle/check", {"checks": items})
        may_repeat = all(item["idempotency_key"] for item in items)
        reply = self._transport.send_checks(call, self._timeout, may_repeat=may_repeat)
        return [_read(result) for result in reply["results"]]


def _read(result: dict[str, Any]) -> Answer | None:
    """None if Snug could not decide this one. A result has no status, so its code stands for one."""
    match result.get("error"):
        case None:
            return Decision.from_reply(cast(ThrottleCheckResponse, result))
        case "unavailable" | "internal":
            return None
        case code:
            return ApiError(
                HTTPStatus.NOT_FOUND.value if code == "plan_not_found" else HTTPStatus.BAD_REQUEST.value, result
            )


def _hand_out(answers: Mapping[_Waiter, Decision | Exception]) -> None:
    for waiter, answer in answers.items():
        waiter.answer(answer)
