"""Remembers denials, so that a flood costs Snug little, and an outage lets no denied subject in."""

import re
from collections import OrderedDict
from copy import copy
from dataclasses import replace
from math import ceil, inf
from typing import TypeAlias

from ._decision import Check, Decision
from ._errors import ApiError

MOST_SUBJECTS = 10_000
# For one subject's different actions and costs.
MOST_OF_A_SUBJECT = 8
FRESH_SECONDS = 1.0

Answer: TypeAlias = Decision | ApiError


class _Denial:
    """A decision that was not allowed, or the error for a cost above the plan's highest."""

    def __init__(self, check: Check, answer: Answer, now: float) -> None:
        self.check = check
        self._answer = answer
        self._made_at = now
        self._capacity: float = inf
        # When a token bucket has room, if it may be that which denied the check.
        self._turn_at = inf
        retry = reset = FRESH_SECONDS
        # A suspension has no reset, and may be lifted at any time.
        if isinstance(answer, Decision) and not answer._is_suspended:
            reset = answer.reset_after_seconds
            if answer.retry_after_ms is not None and answer.reply:
                retry = answer.retry_after_ms / 1000
                # The same time, without its rounding. The two differ for want of a slot.
                reset = retry if ceil(retry) == reset else reset
                self._capacity = answer.reply["limit"]
                # A check that would have waited so long was denied by a limit that has no line.
                if answer.retry_after_ms > check.max_wait_ms:
                    self._turn_at = now + retry
        self.fresh_until = now + min(retry, FRESH_SECONDS)
        self.reset_at = now + reset

    def covers(self, check: Check) -> bool:
        denied, cost = self.check.known_cost, check.known_cost
        if denied is None or cost is None:
            return check.action == self.check.action and cost == denied
        return check.action == self.check.action and cost >= denied

    def may_differ_for(self, check: Check, now: float) -> bool:
        """Snug might put this check in line, or say that its higher cost can never pass."""
        may_get_in_line = check.max_wait_ms > 0 and now + check.max_wait_ms / 1000 >= self._turn_at
        return may_get_in_line or (self.check.known_cost or 0) <= self._capacity < (check.known_cost or 0)

    def answer(self, now: float) -> Answer:
        """With its waits counted down."""
        if isinstance(decision := self._answer, ApiError):
            return copy(decision)
        if decision._is_suspended:
            return replace(decision, headers=dict(decision.headers))
        reset = ceil(self.reset_at - now)
        passed = decision.reset_after_seconds - reset
        retry = decision.retry_after_ms
        return replace(
            decision,
            reset_after_seconds=reset,
            retry_after_ms=retry and max(ceil(retry - (now - self._made_at) * 1000), 0),
            headers={name: _counted_down(name, value, passed) for name, value in decision.headers.items()},
        )


def _counted_down(header: str, value: str, seconds: int) -> str:
    if header not in ("ratelimit-reset", "ratelimit", "retry-after"):
        return value
    return re.sub(r"(?:^|(?<=;t=))\d+", lambda wait: str(max(int(wait[0]) - seconds, 0)), value)


class Denials:
    """Its owner holds a lock around each call."""

    def __init__(self) -> None:
        self._by_subject: OrderedDict[tuple[str, str], list[_Denial]] = OrderedDict()

    def fresh(self, check: Check, now: float) -> Answer | None:
        """The answer, if Snug need not be asked."""
        for denial in self._covering(check, now):
            if now < denial.fresh_until and not denial.may_differ_for(check, now):
                return denial.answer(now)
        return None

    def note_asking(self, check: Check, now: float) -> None:
        """This check asks Snug again, so those after it need not."""
        for denial in self._covering(check, now):
            if not denial.may_differ_for(check, now):
                denial.fresh_until = now + FRESH_SECONDS

    def until_reset(self, check: Check, now: float) -> Answer | None:
        """The answer, if Snug cannot give one."""
        return next((denial.answer(now) for denial in self._covering(check, now)), None)

    def learn(self, check: Check, answer: Answer, now: float) -> None:
        # A forced check passes whatever is left, and a key may have replayed an old decision.
        if check.force or check.key:
            return
        # A place in line shows that there is still no room.
        if isinstance(answer, Decision) and answer._wait_ms:
            return
        subject = (check.plan, check.subject)
        if isinstance(answer, Decision) and answer.allowed:
            kept = [denial for denial in self._by_subject.pop(subject, []) if not denial.covers(check)]
        elif isinstance(answer, Decision) or (answer.code == "invalid_cost" and (check.cost or 0) > 0):
            others = [denial for denial in self._by_subject.pop(subject, []) if denial.check != check]
            kept = [_Denial(check, answer, now), *others][:MOST_OF_A_SUBJECT]
        else:
            return
        if kept:
            self._by_subject[subject] = kept
        if len(self._by_subject) > MOST_SUBJECTS:
            self._by_subject.popitem(last=False)

    def forget(self, plan: str, subject: str) -> None:
        self._by_subject.pop((plan, subject), None)

    def _covering(self, check: Check, now: float) -> list[_Denial]:
        """Those of the highest cost first, whose waits are the nearest to the check's own."""
        if check.force or check.key:
            return []
        denials = self._by_subject.get((check.plan, check.subject), [])
        covering = [denial for denial in denials if now < denial.reset_at and denial.covers(check)]
        return sorted(covering, key=lambda denial: denial.check.known_cost or 0, reverse=True)
