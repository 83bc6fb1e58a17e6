"""Reservations."""

import threading
from contextlib import AbstractAsyncContextManager, suppress
from datetime import UTC, datetime
from uuid import uuid4

from ._amounts import Amount, exact
from ._cancellation import held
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
from ._tally import COMMIT_EVENTS, Kind, Tally
from ._transport import Transport
from .api import AsyncApi
from .models import MeterCommitRequest, MeterEvent, MeterReservedEvent, MeterReserveRequest, MeterReserveResponse


class Hold:
    """What a `reserve` block holds."""

    def __init__(self, metric: str, request: MeterReserveRequest, reservation: MeterReserveResponse) -> None:
        self.reservation = reservation
        self._metric = metric
        self._request = request
        self._reserved_at = datetime.now(UTC).isoformat()
        self._tally = Tally()
        self._ended = False
        self._lock = threading.Lock()

    def add(self, metric: str, units: Amount | None = None, dimensions: Dimensions | None = None) -> None:
        """Notes usage of the reservation's metric or one of its sources, without a call to Snug.

        Past 100, adds with the same metric and dimensions become one event. For a metric that counts events leave
        `units` out, which keeps each apart.
        """
        amount = None if units is None else exact(units)
        if amount is not None and amount < 0:
            raise ValueError(f"units cannot be negative, as {units} is")
        values = self._request.get("dimensions", {}) | as_text(dimensions)
        kind = Kind(metric, frozenset(values.items()))
        with self._lock:
            if self._ended:
                raise SnugError("this hold's block has ended, so nothing more can be added")
            self._tally.add(kind, amount)

    def _end(self) -> list[MeterEvent]:
        """Its events, with the keys that a commit gives them."""
        with self._lock:
            self._ended = True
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
            for index, (kind, units) in enumerate(self._tally.usages())
        ]


class Holds:
    def __init__(self, transport: Transport, on_undelivered: OnUndelivered) -> None:
        self._transport = transport
        self._api = AsyncApi(transport.send_with_retries)
        self._on_undelivered = on_undelivered

    def reserve(self, metric: str, request: MeterReserveRequest) -> AbstractAsyncContextManager[Hold]:
        return held(lambda: self._open(metric, request), self._settle)

    async def _open(self, metric: str, request: MeterReserveRequest) -> Hold:
        reservation = await self._api.reserve(metric, request, idempotency_key=str(uuid4()))
        return Hold(metric, request, reservation)

    async def _settle(self, hold: Hold) -> None:
        events = hold._end()
        try:
            await self._commit(hold, events[:COMMIT_EVENTS])
        except BaseException as error:
            await self._salvage(hold, events, error)
            raise
        if losses := await self._ingest(events[COMMIT_EVENTS:]):
            raise SnugError(f"{len(losses)} of a hold's events were not stored: {losses[0].detail}")

    async def _salvage(self, hold: Hold, events: list[MeterEvent], error: BaseException) -> None:
        """One bad event fails a whole commit, so the others are ingested, and the hold is freed."""
        if not (isinstance(error, ApiError) and error.status in ONE_EVENT_CAN_CAUSE):
            report(self._on_undelivered, lost_to(error, events))
            return
        await self._ingest(events)
        # The commit's own error is the one to raise, and the hold lapses by itself.
        with suppress(SnugError):
            await self._commit(hold, [])

    async def _ingest(self, events: list[MeterEvent]) -> list[Undelivered]:
        losses = []
        for start in range(0, len(events), BATCH_EVENTS):
            losses += await deliver(self._transport, events[start : start + BATCH_EVENTS])
        report(self._on_undelivered, losses)
        return losses

    async def _commit(self, hold: Hold, events: list[MeterEvent]) -> None:
        # The work has been done, so it counts past the limit and after the hold's expiry.
        body = MeterCommitRequest(reservation_id=hold.reservation["reservation_id"], allow_overage=True)
        if events:
            body["events"] = [
                MeterReservedEvent(metric=each["metric"], units=each["units"], dimensions=each["dimensions"])
                for each in events
            ]
        else:
            body["actual_units"] = 0
        await self._api.commit(hold._metric, body, idempotency_key=str(uuid4()))
