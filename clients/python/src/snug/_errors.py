"""What the client raises."""

from collections.abc import Mapping
from decimal import Decimal
from http import HTTPStatus
from typing import Any

from ._decision import Decision
from .models import AdmissionAdmitResponse, MeterBlockedBy


class SnugError(Exception):
    """The base of the others."""


class Unavailable(SnugError):
    """A timeout, a connection fault or a 5xx. The call may have taken effect."""


class NoToken(SnugError):
    """The token function failed, so nothing was sent."""


class ApiError(SnugError):
    """Snug refused the call."""

    def __init__(self, status: int, body: Mapping[str, Any]) -> None:
        super().__init__(status, body)
        self.status = status
        self.code: str = body["error"]
        self.message: str = body["msg"]
        self.reason: str | None = body.get("reason")

    def __str__(self) -> str:
        return f"{self.status} {self.code}: {self.message}"


class PlatformLimited(ApiError):
    """Snug's limit on your own calls to it has run out. No plan of yours denied anything."""

    def __str__(self) -> str:
        return (
            f"{super().__str__()}. This is Snug's limit on your token's own calls: use a key that has a bypass, "
            "such as an admin's from `snug key create --name NAME --access use`"
        )


class QuotaExceeded(ApiError):
    """A hard limit has no room for the reservation, or its `reason` is `suspended`."""

    def __init__(self, status: int, body: Mapping[str, Any]) -> None:
        super().__init__(status, body)
        self.remaining: Decimal | None = body.get("remaining")
        self.window_end: str | None = body.get("window_end")
        self.blocked_by: MeterBlockedBy | None = body.get("blocked_by")


class RateLimited(SnugError):
    """`slot` was still denied when its wait ran out."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(decision)
        self.decision = decision

    def __str__(self) -> str:
        if self.decision.degraded:
            return "Snug did not answer, and the client fails closed"
        if self.decision.overloaded:
            return "too many checks are waiting in this client"
        if self.decision.exceeds_capacity:
            return "the cost is more than the plan could ever allow"
        if self.decision._is_suspended:
            return "this customer is suspended"
        return f"rate limited: try again in {self.decision.retry_after_seconds} s"


_REFUSALS = {
    "bad_key": (HTTPStatus.UNAUTHORIZED, "the key is missing, wrong, revoked or expired"),
    "suspended": (HTTPStatus.FORBIDDEN, "this customer is suspended"),
    "feature": (HTTPStatus.FORBIDDEN, "this customer's package lacks the feature"),
    "rate": (HTTPStatus.TOO_MANY_REQUESTS, "this request is over the rate limit"),
    "budget": (HTTPStatus.PAYMENT_REQUIRED, "this request is over the budget"),
}


class NotAdmitted(SnugError):
    """`admit` refused a request, and nothing was spent. `status`, `headers` and `body` make a reply to your caller."""

    def __init__(self, answer: AdmissionAdmitResponse) -> None:
        super().__init__(answer)
        self.reason: str = answer["reason"] or ""
        """`bad_key`, `suspended`, `feature`, `rate` or `budget`."""
        self.user_id = answer["user_id"]
        self.retry_after_seconds = answer["retry_after_seconds"]
        self.blocked_by = answer["blocked_by"]
        self.headers = answer["headers"]
        self.status, message = _REFUSALS[self.reason]
        self.body = {"error": self.reason, "message": message}

    def __str__(self) -> str:
        return self.body["message"]
