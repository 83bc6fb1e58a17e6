"""The two clients. Both hand their work to the same threads: one blocks on it, and the other awaits it."""

import asyncio
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager, asynccontextmanager, contextmanager
from datetime import UTC, datetime
from enum import Enum
from functools import cached_property, partial
from typing import Self, Unpack

from . import _exit
from ._amounts import Amount, exact
from ._customers import ChangeOptions, SubscribeOptions
from ._decision import Check, Decision
from ._errors import RateLimited
from ._events import Dimensions, OnUndelivered, as_text, log_undelivered, new_key
from ._holds import Hold
from ._leases import held, held_async
from ._parts import Parts, Settings
from ._recorder import FLUSH_SECONDS
from ._route import Route
from ._slots import Slot
from ._subjects import Name, as_name
from ._threads import PerProcess
from ._tickets import AdmitOptions, Ticket
from ._token import TokenSource
from ._turns import Wait, turn, turn_async
from .api import Api, AsyncApi
from .models import (
    MeterCancelSubscriptionResponse,
    MeterCustomer,
    MeterEvent,
    MeterReservedEvent,
    MeterReserveRequest,
    MeterSubscribeResponse,
)


class _Default(Enum):
    """Not `None`, which is what a failed look-up of a user gives."""

    TOKENS_OWNER = "the token's owner"


class _Client:
    def __init__(
        self,
        url: str | None = None,
        token: TokenSource | None = None,
        *,
        check_timeout: float = 0.25,
        fail_open: bool = True,
        buffer_size: int = 10_000,
        on_undelivered: OnUndelivered = log_undelivered,
    ) -> None:
        """
        Args:
            url: Defaults to `SNUG_API_URL`, or else `http://localhost:4000`.
            token: Defaults to `SNUG_API_TOKEN`. A function, sync or async, is asked again when Snug refuses its token.
            check_timeout: The seconds for which Snug may leave a call unanswered, before its checks are degraded.
            fail_open: Whether a degraded check is allowed.
            buffer_size: How many recorded events may wait.
            on_undelivered: Gets each event, of `record` or of a hold, that is not known to be stored. It may run in
                any thread, and must neither wait long nor call this client.
        """
        url = url or os.environ.get("SNUG_API_URL") or "http://localhost:4000"
        if not callable(token):
            token = (token or os.environ.get("SNUG_API_TOKEN", "")).strip()
        if not token:
            raise ValueError("Snug needs a token: set SNUG_API_TOKEN or pass token=. `snug token` prints one")
        if not check_timeout > 0:
            raise ValueError(f"check_timeout must be above 0, not {check_timeout}")
        settings = Settings(Route(url), token, check_timeout, fail_open, buffer_size, on_undelivered)
        # Made at its first use, which is after a server's fork and after gevent's patches.
        self._per_process = PerProcess(lambda: Parts(settings))
        _exit.prepare()

    def _parts(self) -> Parts:
        return self._per_process.get()

    def record(
        self,
        metric: str,
        units: Amount = 1,
        *,
        user: Name | _Default = _Default.TOKENS_OWNER,
        dimensions: Dimensions | None = None,
        idempotency_key: str | None = None,
        allow_overage: bool = True,
    ) -> None:
        """Notes work that is done, so it is stored even past a limit: within about a second, or as the process ends.

        It returns at once, unless it could not be sent later, as on Lambda or after SIGTERM. Then it waits.
        """
        event = MeterEvent(
            metric=metric,
            units=exact(units),
            user_id=_user_id(user),
            dimensions=as_text(dimensions),
            timestamp=datetime.now(UTC).isoformat(),
            idempotency_key=idempotency_key or new_key(),
            allow_overage=allow_overage,
        )
        recorder = self._parts().recorder
        recorder.add(event)
        _exit.secure(recorder)


class AsyncSnug(_Client):
    """A client for asyncio. Make one, and share it."""

    def _parts(self) -> Parts:
        parts = super()._parts()
        parts.token.use_this_loop()
        return parts

    @cached_property
    def api(self) -> AsyncApi:
        """Every route."""
        return AsyncApi(lambda call: asyncio.wrap_future(self._parts().send(call)))

    async def check(
        self,
        plan: str,
        subject: Name,
        *,
        wait: float = 0,
        cost: int | None = None,
        action: str | None = None,
        force: bool = False,
        idempotency_key: str | None = None,
    ) -> Decision:
        """Spends from a subject's limits, and waits up to `wait` seconds for its turn. An outage makes it degraded."""
        check = Check.of(plan, subject, action, cost, force, idempotency_key)
        if not wait:
            return await asyncio.wrap_future(self._parts().checks.submit(check))
        async with turn_async(partial(self._parts().slots.take, check), Wait.of_check(check, wait)) as slot:
            return slot._detach()

    @asynccontextmanager
    async def slot(
        self, plan: str, subject: Name, *, wait: float = 0, cost: int | None = None, action: str | None = None
    ) -> AsyncIterator[Slot]:
        """Waits up to `wait` seconds for its turn, or raises `RateLimited`. Renews until the block ends."""
        take = partial(self._parts().slots.take, Check.of(plan, subject, action, cost))
        async with turn_async(take, Wait(wait, fails_fast=False)) as slot:
            if not slot.decision.allowed:
                raise RateLimited(slot.decision)
            yield slot

    def reserve(
        self,
        metric: str,
        units: Amount | None = None,
        *,
        events: Sequence[MeterReservedEvent] = (),
        user: Name | _Default = _Default.TOKENS_OWNER,
        dimensions: Dimensions | None = None,
        ttl_seconds: int | None = None,
    ) -> AbstractAsyncContextManager[Hold]:
        """Holds units or events, or raises `QuotaExceeded`. However the block ends, what it added is committed.

        A cancellation waits for a reserve or a commit that is on its way, which in an outage takes 10 seconds.
        """
        request = _reservation(units, events, user, dimensions, ttl_seconds)
        return held_async(lambda: self._parts().holds.take(metric, request))

    def admit(self, **options: Unpack[AdmitOptions]) -> AbstractAsyncContextManager[Ticket]:
        """Admits a request, or raises `NotAdmitted`. However the block and its streams end, the ticket is settled."""
        return held_async(lambda: self._parts().tickets.take(options, self.record))

    async def subscribe(
        self, customer: Name, package: str, **options: Unpack[SubscribeOptions]
    ) -> MeterSubscribeResponse:
        """Puts a customer on a package. It returns the customer, with the `statements` that the change made."""
        return await asyncio.wrap_future(self._parts().customers.subscribe(customer, package, options))

    async def cancel_subscription(
        self, customer: Name, **options: Unpack[ChangeOptions]
    ) -> MeterCancelSubscriptionResponse:
        """Changes a customer to no package, by default at the end of its term."""
        return await asyncio.wrap_future(self._parts().customers.cancel(customer, options))

    async def customer(self, customer: Name) -> MeterCustomer:
        """Reads a customer, with its `subscription` and its package's `features`."""
        return await asyncio.wrap_future(self._parts().customers.get(customer))

    async def flush(self, timeout: float = FLUSH_SECONDS) -> bool:
        """Waits until what has been recorded is stored or reported as undelivered. False if the time ran out."""
        return await asyncio.to_thread(self._parts().recorder.flush, timeout)

    async def close(self, timeout: float = FLUSH_SECONDS) -> None:
        """Flushes, reports what is left as undelivered, and closes the connections."""
        await asyncio.to_thread(self._parts().close, timeout)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class Snug(_Client):
    """A client that blocks. Make one, and share it between threads; it also survives a fork."""

    @cached_property
    def api(self) -> Api:
        """Every route."""
        return Api(lambda call: self._parts().send(call).result())

    def check(
        self,
        plan: str,
        subject: Name,
        *,
        wait: float = 0,
        cost: int | None = None,
        action: str | None = None,
        force: bool = False,
        idempotency_key: str | None = None,
    ) -> Decision:
        """Spends from a subject's limits, and waits up to `wait` seconds for its turn. An outage makes it degraded."""
        check = Check.of(plan, subject, action, cost, force, idempotency_key)
        if not wait:
            return self._parts().checks.submit(check).result()
        with turn(partial(self._parts().slots.take, check), Wait.of_check(check, wait)) as slot:
            return slot._detach()

    @contextmanager
    def slot(
        self, plan: str, subject: Name, *, wait: float = 0, cost: int | None = None, action: str | None = None
    ) -> Iterator[Slot]:
        """Waits up to `wait` seconds for its turn, or raises `RateLimited`. Renews until the block ends."""
        take = partial(self._parts().slots.take, Check.of(plan, subject, action, cost))
        with turn(take, Wait(wait, fails_fast=False)) as slot:
            if not slot.decision.allowed:
                raise RateLimited(slot.decision)
            yield slot

    def reserve(
        self,
        metric: str,
        units: Amount | None = None,
        *,
        events: Sequence[MeterReservedEvent] = (),
        user: Name | _Default = _Default.TOKENS_OWNER,
        dimensions: Dimensions | None = None,
        ttl_seconds: int | None = None,
    ) -> AbstractContextManager[Hold]:
        """Holds units or events, or raises `QuotaExceeded`. However the block ends, what it added is committed."""
        request = _reservation(units, events, user, dimensions, ttl_seconds)
        return held(lambda: self._parts().holds.take(metric, request))

    def admit(self, **options: Unpack[AdmitOptions]) -> AbstractContextManager[Ticket]:
        """Admits a request, or raises `NotAdmitted`. However the block and its streams end, the ticket is settled."""
        return held(lambda: self._parts().tickets.take(options, self.record))

    def subscribe(self, customer: Name, package: str, **options: Unpack[SubscribeOptions]) -> MeterSubscribeResponse:
        """Puts a customer on a package. It returns the customer, with the `statements` that the change made."""
        return self._parts().customers.subscribe(customer, package, options).result()

    def cancel_subscription(self, customer: Name, **options: Unpack[ChangeOptions]) -> MeterCancelSubscriptionResponse:
        """Changes a customer to no package, by default at the end of its term."""
        return self._parts().customers.cancel(customer, options).result()

    def customer(self, customer: Name) -> MeterCustomer:
        """Reads a customer, with its `subscription` and its package's `features`."""
        return self._parts().customers.get(customer).result()

    def flush(self, timeout: float = FLUSH_SECONDS) -> bool:
        """Waits until what has been recorded is stored or reported as undelivered. False if the time ran out."""
        return self._parts().recorder.flush(timeout)

    def close(self, timeout: float = FLUSH_SECONDS) -> None:
        """Flushes, reports what is left as undelivered, and closes the connections."""
        self._parts().close(timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _user_id(user: Name | _Default) -> str:
    if user is _Default.TOKENS_OWNER:
        return ""
    if user is None or not (text := as_name("user", user)).strip():
        raise ValueError(f"a user cannot be {user!r}: leave it out to bill the token's owner")
    return text


def _reservation(
    units: Amount | None,
    events: Sequence[MeterReservedEvent],
    user: Name | _Default,
    dimensions: Dimensions | None,
    ttl_seconds: int | None,
) -> MeterReserveRequest:
    return MeterReserveRequest(
        units=None if units is None else exact(units),
        events=list(events),
        user_id=_user_id(user),
        dimensions=as_text(dimensions),
        ttl_seconds=ttl_seconds,
    )
