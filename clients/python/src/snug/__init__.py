"""Rate limits and usage budgets from Snug."""

from ._addresses import by_address
from ._amounts import Amount
from ._clients import AsyncSnug, Snug
from ._decision import Decision
from ._errors import (
    ApiError,
    NotAdmitted,
    NoToken,
    PlatformLimited,
    QuotaExceeded,
    RateLimited,
    SnugError,
    Unavailable,
)
from ._events import Reason, Undelivered
from ._holds import Hold
from ._slots import Slot
from ._subjects import to_subject
from ._tickets import Ticket

__all__ = [
    "Amount",
    "ApiError",
    "AsyncSnug",
    "Decision",
    "Hold",
    "NoToken",
    "NotAdmitted",
    "PlatformLimited",
    "QuotaExceeded",
    "RateLimited",
    "Reason",
    "Slot",
    "Snug",
    "SnugError",
    "Ticket",
    "Unavailable",
    "Undelivered",
    "by_address",
    "to_subject",
]
