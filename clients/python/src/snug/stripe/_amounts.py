"""Amounts as Stripe counts them, which is not always in the minor unit of ISO 4217."""

import re
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple


class _Unit(NamedTuple):
    places: int
    # Every amount is a multiple of it.
    step: int = 1


_UNITS = {
    **dict.fromkeys(["BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF"], _Unit(0)),
    **dict.fromkeys(["VND", "VUV", "XAF", "XOF", "XPF"], _Unit(0)),
    **dict.fromkeys(["ISK", "UGX"], _Unit(2, step=100)),
    **dict.fromkeys(["BHD", "JOD", "KWD", "OMR", "TND"], _Unit(3, step=10)),
}


def is_money(currency: str) -> bool:
    """Snug also prices in units such as `credits`."""
    return re.fullmatch("[A-Z]{3}", currency) is not None


def to_stripe(amount: Decimal, currency: str) -> int:
    """Rounds half away from zero, as Snug does."""
    places, step = _UNITS.get(currency.upper(), _Unit(2))
    return int((amount.scaleb(places) / step).to_integral_value(ROUND_HALF_UP)) * step
