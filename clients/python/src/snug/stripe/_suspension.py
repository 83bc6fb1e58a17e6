"""Suspends a customer whose payment has failed, and resumes it. What a person did stands."""

from ..api import Api
from ..models import MeterCustomer
from . import _profiles
from ._pages import statements

# In the customer's metadata, and written together with `suspended`: whether the suspension is the bridge's,
OURS = "stripe_suspended"
# and the number of the last statement that it has suspended for.
LAST_FAILED = "stripe_failed_statement"


def is_marked(profile: MeterCustomer) -> bool:
    return OURS in profile["metadata"] or LAST_FAILED in profile["metadata"]


def review(snug: Api, customer: str) -> None:
    _profiles.edit(snug, customer, lambda profile: _wanted(profile, _last_failed(snug, customer)))


def _last_failed(snug: Api, customer: str) -> int:
    failed = (each for each in statements(snug, customer) if (each["payment"] or {}).get("status") == "failed")
    return max((each["number"] or 0 for each in failed), default=0)


def _wanted(profile: MeterCustomer, last_failed: int) -> MeterCustomer:
    metadata = dict(profile["metadata"])
    is_ours, handled = metadata.pop(OURS, False), metadata.pop(LAST_FAILED, 0)
    if profile["suspended"] and not is_ours:
        return {} if last_failed else {"metadata": metadata}
    if not last_failed:
        return {"suspended": False, "metadata": metadata}
    metadata[LAST_FAILED] = max(last_failed, handled)
    if not profile["suspended"] and last_failed <= handled:
        # A person resumed it, so the next suspension is not known to be the bridge's.
        return {"metadata": metadata}
    return {"suspended": True, "metadata": metadata | {OURS: True}}
