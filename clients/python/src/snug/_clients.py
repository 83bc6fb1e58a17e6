"""The two clients. Both call the same async code, which `Snug` runs in a background thread."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from datetime import UTC, datetime
from functools import cached_property
from typing import Self
from uuid import uuid4

from ._amounts import Amount, exact
from ._background import PerProcess, entered, run
from ._decision import Decision
from ._events import Dimensions, OnUndelivered, as_text, log_undelivered
from ._holds import Hold, Holds
from ._recorder import FLUSH_SECONDS, Recorder
from ._throttle import Slot, Target, Throttle
from ._transport import Transport
from .api import Api, AsyncApi
from .models import MeterEvent, MeterReservedEvent, MeterReserveRequest


class _Client:
    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        check_timeout: float = 0.25,
        fail_open: bool = True,
        buffer_size: int = 10_000,
        on_undelivered: OnUndelivered = log_undelivered,
    ) -> None:
        """
        Args:
            url: Defaults to `SNUG_API_URL`, or else `http://localhost:4000`.
            token: Defaults to `SNUG_API_TOKEN`.
            check_timeout: The seconds that a whole check may take, before it is degraded.
            fail_open: Whether a degraded check is allowed.
            buffer_size: How many recorded events may wait.
            on_undelivered: Gets each event, of `record` or of a hold, that is not known to be stored. It may run in
                any thread, and must neither wait long nor call this client.
        """
        url = url or os.environ.get("SNUG_API_URL") or "http://localhost:4000"
        token = (token or os.environ.get("SNUG_API_TOKEN", "")).strip()
        if not token:
            raise ValueError("Snug needs a token: set SNUG_API_TOKEN or pass token=. `snug token` prints one")
        transport = Transport(url, token)
        self._transport = transport
        self._throttle = Throttle(transport, check_timeout, fail_open)
        self._holds = Holds(transport, on_undelivered)
        self._recorder = PerProcess(lambda: Recorder(transport, buffer_size, on_undelivered))

    def record(
        self,
        metric: str,
        units: Amount = 1,
        *,
        user: str | None = None,
        dimensions: Dimensions | None = None,
        idempotency_key: str | None = None,
        allow_overage: bool = False,
    ) -> None:
        """Buffers an event, and returns at once. It is sent within about a second."""
        event = MeterEvent(
            metric=metric,
            units=exact(units),
            user_id=user or "",
            dimensions=as_text(dimensions),
            timestamp=datetime.now(UTC).isoformat(),
            idempotency_key=idempotency_key or str(uuid4()),
            allow_overage=allow_overage,
        )
        self._recorder.get().add(event)


class AsyncSnug(_Client):
    """A client for asyncio. Make one, and share it."""

    @cached_property
    def api(self) -> AsyncApi:
        """Every route."""
        return AsyncApi(self._transport.send)

    async def check(
        self,
        plan: str,
        subject: str,
        *,
        cost: int | None = None,
        action: str | None = None,
        force: bool = False,
        idempotency_key: str | None = None,
    ) -> Decision:
        """Spends from a subject's limits. It is never retried: in an outage, the decision is degraded."""
        return await self._throttle.check(Target(plan, subject, action), cost, force, idempotency_key)

    def slot(
        self, plan: str, subject: str, *, wait: float = 0, cost: int | None = None, action: str | None = None
    ) -> AbstractAsyncContextManager[Slot]:
        """Checks for up to `wait` seconds, or raises `RateLimited`. Renews while the block runs, then releases."""
        return self._throttle.slot(Target(plan, subject, action), cost, wait)

    def reserve(
        self,
        metric: str,
        units: Amount | None = None,
        *,
        events: Sequence[MeterReservedEvent] = (),
        user: str | None = None,
        dimensions: Dimensions | None = None,
        ttl_seconds: int | None = None,
    ) -> AbstractAsyncContextManager[Hold]:
        """Holds units or events, or raises `QuotaExceeded`. However the block ends, what it added is committed.

        A cancellation waits for a reserve or a commit that is on its way, which in an outage takes 10 seconds.
        """
        return self._holds.reserve(metric, _reservation(units, events, user, dimensions, ttl_seconds))

    async def flush(self, timeout: float = FLUSH_SECONDS) -> bool:
        """Waits until what has been recorded is stored or reported as undelivered. False if the time ran out."""
        return await asyncio.to_thread(self._recorder.get().flush, timeout)

    async def close(self, timeout: float = FLUSH_SECONDS) -> None:
        """Flushes, reports what is left as undelivered, and closes the connections."""
        await asyncio.to_thread(self._recorder.get().close, timeout)
        await self._transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class Snug(_Client):
    """A client that blocks. Make one, and share it between threads; it also survives a fork."""

    @cached_property
    def api(self) -> Api:
        """Every route."""
        return Api(lambda call: run(self._transport.send(call)))

    def check(
        self,
        plan: str,
        subject: str,
        *,
        cost: int | None = None,
        action: str | None = None,
        force: bool = False,
        idempotency_key: str | None = None,
    ) -> Decision:
        """Spends from a subject's limits. It is never retried: in an outage, the decision is degraded."""
        return run(self._throttle.check(Target(plan, subject, action), cost, force, idempotency_key))

    def slot(
        self, plan: str, subject: str, *, wait: float = 0, cost: int | None = None, action: str | None = None
    ) -> AbstractContextManager[Slot]:
        """Checks for up to `wait` seconds, or raises `RateLimited`. Renews while the block runs, then releases."""
        return entered(self._throttle.slot(Target(plan, subject, action), cost, wait))

    def reserve(
        self,
        metric: str,
        units: Amount | None = None,
        *,
        events: Sequence[MeterReservedEvent] = (),
        user: str | None = None,
        dimensions: Dimensions | None = None,
        ttl_seconds: int | None = None,
    ) -> AbstractContextManager[Hold]:
        """Holds units or events, or raises `QuotaExceeded`. However the block ends, what it added is committed."""
        return entered(self._holds.reserve(metric, _reservation(units, events, user, dimensions, ttl_seconds)))

    def flush(self, timeout: float = FLUSH_SECONDS) -> bool:
        """Waits until what has been recorded is stored or reported as undelivered. False if the time ran out."""
        return self._recorder.get().flush(timeout)

    def close(self, timeout: float = FLUSH_SECONDS) -> None:
        """Flushes, reports what is left as undelivered, and closes the connections."""
        self._recorder.get().close(timeout)
        run(self._transport.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _reservation(
    units: Amount | None,
    events: Sequence[MeterReservedEvent],
    user: str | None,
    dimensions: Dimensions | None,
    ttl_seconds: int | None,
) -> MeterReserveRequest:
    return MeterReserveRequest(
        units=None if units is None else exact(units),
        events=list(events),
        user_id=user or "",
        dimensions=as_text(dimensions),
        ttl_seconds=ttl_seconds,
    )
