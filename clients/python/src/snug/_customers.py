"""Customers and their subscriptions. Each call is retried, since to ask for what is already so changes nothing."""

from concurrent.futures import Future
from datetime import datetime
from functools import partial
from typing import Literal, TypedDict, cast

from ._subjects import Name, as_name
from ._threads import Workers
from ._transport import Transport
from .api import Api
from .models import MeterCancelSubscriptionResponse, MeterCustomer, MeterSubscribeRequest, MeterSubscribeResponse


class ChangeOptions(TypedDict, total=False):
    when: Literal["now", "term_end"]
    prorate: bool
    dry_run: bool


class SubscribeOptions(ChangeOptions, total=False):
    seats: int
    version: int
    billing_anchor: datetime | str


class Customers:
    def __init__(self, transport: Transport, workers: Workers) -> None:
        self._api = Api(transport.send_with_retries)
        self._workers = workers

    def get(self, customer: Name) -> Future[MeterCustomer]:
        return self._workers.submit(partial(self._api.get_customer, _id(customer)))

    def subscribe(self, customer: Name, package: str, options: SubscribeOptions) -> Future[MeterSubscribeResponse]:
        request = cast(MeterSubscribeRequest, {"package": package, **options})
        if isinstance(anchor := options.get("billing_anchor"), datetime):
            request["billing_anchor"] = anchor.isoformat()
        return self._workers.submit(partial(self._api.subscribe, _id(customer), request))

    def cancel(self, customer: Name, options: ChangeOptions) -> Future[MeterCancelSubscriptionResponse]:
        return self._workers.submit(partial(self._api.cancel_subscription, _id(customer), **options))


def _id(customer: Name) -> str:
    if not (text := as_name("customer", customer)):
        raise ValueError("a customer's id cannot be empty")
    return text
