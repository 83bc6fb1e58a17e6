"""Requests that are admitted with one call, and settled with another."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from decimal import Decimal
from functools import partial, reduce
from math import ceil
from typing import Literal, TypedDict
from uuid import uuid4

from ._amounts import WIDE, Amount, exact
from ._decision import Check, Decision
from ._errors import NotAdmitted, SnugError
from ._events import Dimensions, as_text
from ._holds import Hold, Holds
from ._leases import Lease
from ._slots import Slot, Slots
from ._subjects import Name, as_name
from ._threads import Workers, done
from ._transport import Transport, unless_late
from .api import Api
from .models import (
    AdmissionAdmitRequest,
    AdmissionAdmitResponse,
    AdmissionSettleRequest,
    MeterReservedEvent,
    MeterReserveRequest,
)

Record = Callable[..., None]


class AdmitOptions(TypedDict, total=False):
    key: str | None
    """The secret that your caller sent. `None`, as of a missing header, is a bad key."""
    user: Name
    """In place of `key`, if you know who is calling."""
    feature: str
    plan: str
    subject: str
    """It may hold `{customer}` and `{user}`, and defaults to `{customer}`."""
    action: str
    cost: int | Literal["units"]
    """With `units`, the plan is charged the worst case's units, and is refunded those that were not added."""
    metric: str
    """A metric or a budget, on which `events` or `units` are held."""
    events: Sequence[MeterReservedEvent]
    units: Amount
    dimensions: Dimensions
    ttl_seconds: int


class Ticket(Lease):
    """What an `admit` block holds."""

    def __init__(
        self,
        answer: AdmissionAdmitResponse,
        add: Record,
        counts_units: bool,
        settle: Callable[["Ticket"], Future[None]],
    ) -> None:
        super().__init__(settle)
        self.user_id = answer["user_id"] or ""
        self.headers = answer["headers"]
        """The plan's rate-limit headers, for your own reply."""
        self.degraded = answer["degraded"]
        """Throttle could not be asked, so the plan was not checked."""
        self._add = add
        self._counts_units = counts_units
        self._units = Decimal(0)
        self._cost_used: int | None = None

    def add(self, metric: str, units: Amount | None = None, dimensions: Dimensions | None = None) -> None:
        """Notes usage, as `Hold.add` does. With no hold, it is recorded as an event of its own."""
        amount = exact(1 if units is None else units)
        with self._lock:
            if not self._users:
                raise SnugError("this ticket has been settled, so nothing more can be added")
            self._add(metric, amount, dimensions=dimensions)
            self._units = WIDE.add(self._units, amount)

    def cost_used(self, cost: int) -> None:
        """If it is less than the check's cost, the rest is refunded. The last call counts."""
        if isinstance(cost, bool) or not isinstance(cost, int):
            raise TypeError(f"a cost must be an int, not {type(cost).__name__} {cost!r}")
        if cost < 0:
            raise ValueError(f"a cost cannot be negative, as {cost} is")
        self._cost_used = cost

    def _final_cost(self) -> int | None:
        return ceil(self._units) if self._cost_used is None and self._counts_units else self._cost_used


class Tickets:
    def __init__(self, transport: Transport, workers: Workers, holds: Holds, slots: Slots) -> None:
        self._api = Api(transport.send_with_retries)
        self._workers = workers
        self._holds = holds
        self._slots = slots

    def take(self, options: AdmitOptions, record: Record) -> Future[Ticket]:
        counts_units = options.get("cost") == "units"
        return self._workers.submit(unless_late(partial(self._admit, _request(options), counts_units, record)))

    def _admit(self, request: AdmissionAdmitRequest, counts_units: bool, record: Record) -> Ticket:
        answer = self._api.admit(request, idempotency_key=str(uuid4()))
        if not (text := answer["ticket"]):
            raise NotAdmitted(answer)
        user_id = answer["user_id"] or ""
        slot, hold = Slot(Decision(allowed=True)), None
        if reply := answer.get("decision"):
            check = Check.of(request["plan"], answer["subject"], request.get("action"))
            slot = self._slots.open(check, Decision.from_reply(reply))
        if reservation := answer.get("reservation"):
            held = MeterReserveRequest(user_id=user_id, dimensions=request.get("dimensions", {}))
            hold = Hold(request["metric"], held, reservation, settle=lambda _: done(None))
        add = hold.add if hold else partial(record, user=user_id)
        return Ticket(answer, add, counts_units, partial(self._end, text, slot, hold))

    def _end(self, text: str, slot: Slot, hold: Hold | None, ticket: Ticket) -> Future[None]:
        cost_used = ticket._final_cost()
        if slot.decision.reply and cost_used is not None:
            slot.give_back(max(slot.decision.reply["cost"] - cost_used, 0))
        if hold is None:
            return slot._end()

        def commit(events: list[MeterReservedEvent]) -> None:
            settled = self._api.settle(AdmissionSettleRequest(ticket=text, events=events, cost_used=cost_used))
            if not settled["degraded"]:
                slot._detach()

        def settle() -> None:
            try:
                self._holds.settle(hold, commit)
            finally:
                slot._end().result()

        return self._workers.submit(settle)


def _request(options: AdmitOptions) -> AdmissionAdmitRequest:
    if unknown := options.keys() - AdmitOptions.__optional_keys__:
        raise TypeError(f"admit() takes no argument {min(unknown)!r}")
    request = AdmissionAdmitRequest(events=list(options.get("events", ())))
    for name in ("feature", "plan", "subject", "action", "metric"):
        if name in options:
            request[name] = options[name]
    if "user" in options:
        request["user_id"] = as_name("user", options["user"])
    if "key" in options or "user" not in options:
        request["key"] = options.get("key") or ""
    if "units" in options:
        request["units"] = exact(options["units"])
    request["dimensions"] = as_text(options.get("dimensions"))
    request["ttl_seconds"] = options.get("ttl_seconds")
    cost = options.get("cost")
    request["cost"] = _worst_case_units(request) if cost == "units" else cost
    return request


def _worst_case_units(request: AdmissionAdmitRequest) -> int:
    amounts = [event.get("units") for event in request["events"]] or [request.get("units")]
    return max(ceil(reduce(WIDE.add, (exact(1 if units is None else units) for units in amounts))), 1)
