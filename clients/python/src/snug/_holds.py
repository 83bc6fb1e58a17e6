"""Reservations."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from uuid import uuid4

from ._amounts import Amount, exact
from ._errors import ApiError, SnugError
from ._events import (
    BATCH_EVENTS,
    ONE_EVENT_CAN_CAUSE,
    Dimensions,
    OnUndelivered,
    Undelivered,
    as_text,
    deliver,
    lost_to,
    report,
)
from ._leases import Lease
from ._tally import COMMIT_EVENTS, Kind, Tally
from ._threads import Workers
from ._transport import ATTEMPT_SECONDS, Transport, unless_late
from .api import Api
from .models import MeterCommitRequest, MeterEvent, MeterReservedEvent, MeterReserveRequest, MeterReserveResponse

Commit = Callable[[list[MeterReservedEvent]], None]


class Hold(Lease):
    """What a `reserve` block holds."""

    def __init__(
        self,
        metric: str,
        request: MeterReserveRequest,
        reservation: MeterReserveResponse,
        settle: Callable[["Hold"], Future[None]],
    ) -> None:
        super().__init__(settle)
        self.reservation = reservation
        self._metric = metric
        self._request = request
        self._reserved_at = datetime.now(UTC).isoformat()
        self._tally = Tally()

    def add(self, metric: str, units: Amount | None = None, dimensions: Dimensions | None = None) -> None:
        """Notes usage of the reservation's metric or one of its sources, without a call to Snug."""
        amount = exact(1 if units is None else units)
        if amount < 0:
            raise ValueError(f"units cannot be negative, as {units} is")
        values = self._request.get("dimensions", {}) | as_text(dimensions)
        kind = Kind(metric, frozenset(values.items()))
        with self._lock:
            if not self._users:
                raise SnugError("this hold has ended, so nothing more can be added")
            self._tally.add(kind, amount)

    def _events(self, is_summed: Callable[[str], bool]) -> list[MeterEvent]:
        """With the keys that a commit gives them."""
        return [
            MeterEvent(
                metric=kind.metric,
                units=units,
                dimensions=dict(kind.dimensions),
                user_id=self._request["user_id"],
                timestamp=self._reserved_at,
                idempotency_key=f"{self.reservation['reservation_id']}:{index}",
                allow_overage=True,
            )
            for index, (kind, units) in enumerate(self._tally.usages(is_summed))
        ]


class Holds:
    def __init__(self, transport: Transport, workers: Workers, on_undelivered: OnUndelivered) -> None:
        self._transport = transport
        self._workers = workers
        self._api = Api(transport.send_with_retries)
        self._on_undelivered = on_undelivered

    def take(self, metric: str, request: MeterReserveRequest) -> Future[Hold]:
        def settle(hold: Hold) -> Future[None]:
            return self._workers.submit(lambda: self.settle(hold, partial(self._commit, hold)))

        def reserve() -> Hold:
            return Hold(metric, request, self._api.reserve(metric, request, idempotency_key=str(uuid4())), settle)

        return self._workers.submit(unless_late(reserve))

    def _is_summed(self, metric: str) -> bool:
        try:
            found = Api(lambda call: self._transport.send(call, ATTEMPT_SECONDS)).get_metric(metric)
        except SnugError:
            # Events that are kept apart are right for any metric.
            return False
        return found.get("aggregation") == "sum"

    def settle(self, hold: Hold, commit: Commit) -> None:
        events = hold._events(self._is_summed)
        try:
            commit([_as_reserved(event) for event in events[:COMMIT_EVENTS]])
        except Exception as error:
            self._salvage(commit, events, error)
            raise
        if losses := self._ingest(events[COMMIT_EVENTS:]):
            raise SnugError(f"{len(losses)} of a hold's events were not stored: {losses[0].detail}")

    def _salvage(self, commit: Commit, events: list[MeterEvent], error: BaseException) -> None:
        """One bad event fails a whole commit, so the others are ingested, and the hold is freed."""
        if not (isinstance(error, ApiError) and error.status in ONE_EVENT_CAN_CAUSE):
            report(self._on_undelivered, lost_to(error, events))
            return
        self._ingest(events)
        # The commit's own error is the one to raise, and the hold lapses by itself.
        with suppress(SnugError):
            commit([])

    def _ingest(self, events: list[MeterEvent]) -> list[Undelivered]:
        losses = []
        for start in range(0, len(events), BATCH_EVENTS):
            losses += deliver(self._transport, events[start : start + BATCH_EVENTS])
        report(self._on_undelivered, losses)
        return losses

    def _commit(self, hold: Hold, events: list[MeterReservedEvent]) -> None:
        # The work has been done, so it counts past the limit and after the hold's expiry.
        body = MeterCommitRequest(reservation_id=hold.reservation["reservation_id"], allow_overage=True)
        if events:
            body["events"] = events
        else:
            body["actual_units"] = 0
        self._api.commit(hold._metric, body, idempotency_key=str(uuid4()))


def _as_reserved(event: MeterEvent) -> MeterReservedEvent:
    return MeterReservedEvent(metric=event["metric"], units=event["units"], dimensions=event["dimensions"])
