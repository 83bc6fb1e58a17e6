"""Rate limits and usage budgets from Snug."""

from ._amounts import Amount
from ._clients import AsyncSnug, Snug
from ._decision import Decision
from ._errors import ApiError, PlatformLimited, QuotaExceeded, RateLimited, SnugError, Unavailable
from ._events import Reason, Undelivered
from ._holds import Hold
from ._subjects import to_subject
from ._throttle import Slot

__all__ = [
    "Amount",
    "ApiError",
    "AsyncSnug",
    "Decision",
    "Hold",
    "PlatformLimited",
    "QuotaExceeded",
    "RateLimited",
    "Reason",
    "Slot",
    "Snug",
    "SnugError",
    "Unavailable",
    "Undelivered",
    "to_subject",
]
