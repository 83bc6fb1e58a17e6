"""Reads and edits Snug's customers, whose metadata others write too."""

from collections.abc import Callable
from http import HTTPStatus

from .._errors import ApiError
from ..api import Api
from ..models import MeterCustomer
from ._errors import BridgeError

MAX_ROUNDS = 10


def customer_of(user: str) -> str:
    return user.partition("/")[0]


def read(snug: Api, customer: str) -> MeterCustomer | None:
    """Statements outlive an erased customer, and a charge makes none."""
    try:
        return snug.get_customer(customer)
    except ApiError as error:
        if error.status == HTTPStatus.NOT_FOUND:
            return None
        raise


def edit(snug: Api, customer: str, wanted: Callable[[MeterCustomer], MeterCustomer]) -> None:
    """Asks again after each write, since what `wanted` read may have changed before the write arrived."""
    for _ in range(MAX_ROUNDS):
        if (profile := read(snug, customer)) is None:
            return
        fields = wanted(profile)
        if all(profile.get(name) == value for name, value in fields.items()):
            return
        try:
            snug.update_customer(customer, fields, if_match=profile["etag"])
        except ApiError as error:
            if error.status != HTTPStatus.PRECONDITION_FAILED:
                raise
    raise BridgeError(f"the customer {customer!r} keeps changing")
