"""What the ASGI and the WSGI middleware share: all that is decided about a request."""

import json
import logging
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from decimal import Decimal
from http import HTTPStatus
from math import ceil, inf
from numbers import Real
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from ._addresses import DEFAULT_PROXIES, PROXIES_KEY, Proxies
from ._checks import OVERLOADED
from ._decision import Check, Decision
from ._errors import ApiError, PlatformLimited
from ._slots import Slot, Slots
from ._subjects import Name, to_preflight_subject, to_subject
from ._threads import done, then
from ._turns import Wait

log = logging.getLogger("snug")

Request = TypeVar("Request", bound=MutableMapping[str, Any])
Cost: TypeAlias = int | float | Decimal
SubjectOf: TypeAlias = Callable[[Request], Name | Awaitable[Name | None] | None]
CostOf: TypeAlias = Cost | Callable[[Request], Cost | Awaitable[Cost]] | None

_FREE = Decision(allowed=True)
_NEVER = Decision(allowed=False, exceeds_capacity=True)
# More than any plan allows, and finite.
_HIGHEST_COST = 10**15
MOST_HELD = 10_000


class Limiter(Generic[Request]):
    def __init__(
        self,
        plan: str,
        subject: SubjectOf[Request],
        cost: CostOf[Request],
        trusted_proxies: Iterable[str] | None,
        max_wait: float,
    ) -> None:
        if not 0 <= max_wait < inf:
            raise ValueError(f"max_wait must be 0 or more, and finite, not {max_wait}")
        self._max_wait = max_wait
        self._room = threading.Semaphore(MOST_HELD)
        self._plan = plan
        self._subject = subject
        self._cost = cost if callable(cost) else _whole(cost)
        self._proxies = DEFAULT_PROXIES if trusted_proxies is None else Proxies(trusted_proxies)

    def subject(self, request: Request) -> Name | Awaitable[Name | None] | None:
        request[PROXIES_KEY] = self._proxies
        return self._subject(request)

    def cost(self, request: Request) -> Cost | Awaitable[Cost]:
        return self._cost(request) if callable(self._cost) else self._cost

    @contextmanager
    def wait(self) -> Iterator[Wait]:
        """For one request, until it is decided. It gets no time if too many are held already."""
        has_room = self._max_wait > 0 and self._room.acquire(blocking=False)
        try:
            yield Wait(self._max_wait if has_room else 0, fails_fast=True)
        finally:
            if has_room:
                self._room.release()

    def take(self, slots: Slots, subject: Name, cost: Cost, max_wait_ms: int) -> Future[Slot]:
        return self._take(slots, to_subject(subject), _whole(cost), max_wait_ms)

    def take_for_preflight(self, slots: Slots, subject: Name, max_wait_ms: int) -> Future[Slot]:
        return self._take(slots, to_preflight_subject(subject), 1, max_wait_ms)

    def _take(self, slots: Slots, subject: str, cost: int, max_wait_ms: int) -> Future[Slot]:
        if cost == 0:
            return done(Slot(_FREE))
        return then(slots.take(Check.of(self._plan, subject, cost=cost), max_wait_ms), self._deny_on_error)

    def _deny_on_error(self, taken: Future[Slot]) -> Slot:
        try:
            return taken.result()
        except PlatformLimited as error:
            log.error("could not check plan %r: %s", self._plan, error)
            return Slot(OVERLOADED)
        except ApiError as error:
            if error.code != "invalid_cost":
                raise
            return Slot(_NEVER)


def _whole(cost: Cost | None) -> int:
    if cost is None:
        return 1
    if isinstance(cost, bool) or not isinstance(cost, Real | Decimal):
        raise TypeError(f"a cost must be a number, not {type(cost).__name__}")
    # Only NaN differs from itself.
    if cost != cost or cost < 0:
        raise ValueError(f"a cost must be 0 or more, not {cost}")
    return ceil(cost) if cost < _HIGHEST_COST else _HIGHEST_COST


def is_preflight(method: str, has_header: Callable[[str], bool]) -> bool:
    return method == "OPTIONS" and has_header("origin") and has_header("access-control-request-method")


def headers_to_add(slots: Sequence[Slot], present: Iterable[str]) -> list[tuple[str, str]]:
    """Of a request's limiters: the one that denied it, or else the one with the fewest left."""
    decisions = [slot.decision for slot in slots if slot.decision.headers or not slot.decision.allowed]
    if not decisions:
        return []
    tightest = min(decisions, key=lambda decision: (decision.allowed, decision.remaining))
    # The handler's own have the last word.
    taken = {name.lower() for name in present}
    return [(name, value) for name, value in tightest.headers.items() if name not in taken]


class Reply(NamedTuple):
    status: HTTPStatus
    headers: Mapping[str, str]
    body: bytes


def refusal(denial: Decision) -> Reply:
    status, wait = HTTPStatus.TOO_MANY_REQUESTS, {"retry-after": str(denial.retry_after_seconds)}
    if denial.exceeds_capacity:
        code, message, wait = "cost_exceeds_limit", "this request costs more than the limit could ever allow", {}
    elif denial._is_suspended:
        code, message, wait = "rate_limited", "this customer is suspended", {}
    elif denial.degraded or denial.overloaded:
        status, code, message = HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", "the rate limiter is unavailable"
    else:
        code, message = "rate_limited", f"try again in {denial.retry_after_seconds} s"
    return json_reply(status, wait, {"error": code, "message": message})


def json_reply(status: HTTPStatus, headers: Mapping[str, str], fields: Mapping[str, str]) -> Reply:
    body = json.dumps(fields).encode()
    return Reply(status, {"content-type": "application/json", "content-length": str(len(body)), **headers}, body)
