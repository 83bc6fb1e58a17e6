"""Exact amounts."""

from contextlib import suppress
from decimal import Context, Decimal, InvalidOperation
from typing import TypeAlias

Amount: TypeAlias = int | str | Decimal

# Far more digits than Snug keeps. The thread's own context may have been given fewer.
WIDE = Context(prec=100)


def exact(amount: Amount) -> Decimal:
    if isinstance(amount, bool) or not isinstance(amount, Amount):
        raise inexact(amount)
    with suppress(InvalidOperation):
        number = Decimal(amount)
        if number.is_finite():
            return number
    raise ValueError(f"{amount!r} is not a decimal number")


def inexact(value: object) -> TypeError:
    return TypeError(f"an amount must be an int, a Decimal or a decimal string, not {type(value).__name__} {value!r}")
