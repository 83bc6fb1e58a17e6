"""A check, and the answer to it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import ceil
from typing import Self

from ._subjects import Name, as_name
from .models import ThrottleCheckResponse

# Snug refuses any text that is this long. Cut to it, one check cannot make its whole batch too large.
_TOO_LONG = 1000
_TOO_COSTLY = 2**53


@dataclass(frozen=True)
class Check:
    plan: str
    subject: str
    action: str
    cost: int | None
    force: bool
    key: str
    max_wait_ms: int = field(default=0, compare=False)

    @classmethod
    def of(
        cls,
        plan: str,
        subject: Name,
        action: str | None = None,
        cost: int | None = None,
        force: bool = False,
        key: str | None = None,
    ) -> Self:
        """Raises for whatever would make Snug refuse a whole batch."""
        if isinstance(cost, bool) or not isinstance(cost, int | None):
            raise TypeError(f"a cost must be an int, not {type(cost).__name__} {cost!r}")
        return cls(
            _text("a plan", plan),
            _text("a subject", as_name("subject", subject)),
            _text("an action", action or ""),
            None if cost is None else max(-1, min(cost, _TOO_COSTLY)),
            bool(force),
            _text("an idempotency key", key or ""),
        )

    @property
    def known_cost(self) -> int | None:
        """Only Snug knows an action's."""
        return 1 if self.cost is None and not self.action else self.cost


def _text(what: str, text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"{what} must be a str, not {type(text).__name__}")
    # This raises for a lone surrogate.
    return text[:_TOO_LONG].encode().decode()


@dataclass(frozen=True)
class Decision:
    allowed: bool
    remaining: int = 0
    reset_after_seconds: int = 0
    headers: Mapping[str, str] = field(default_factory=dict)
    """The plan's rate-limit headers, to pass on to your caller."""
    consume_token: str | None = None
    reply: ThrottleCheckResponse | None = None
    """All that Snug answered, if it did."""
    retry_after_ms: int | None = None
    """For a denial that a wait can end, the time until it is worth asking again."""
    exceeds_capacity: bool = False
    """The cost is more than the plan could ever allow."""
    degraded: bool = False
    """Snug did not answer, so `allowed` is the client's `fail_open`."""
    overloaded: bool = False
    """The client has more checks than it can send, so it denied this one itself."""
    waited: float = 0
    """The seconds for which the caller was held, in line or between tries."""
    reason: str | None = None
    """`suspended`, if the subject's customer is. No wait will help then."""

    @property
    def retry_after_seconds(self) -> int:
        """For a denial's `retry-after` header."""
        return max(ceil((self.retry_after_ms or 0) / 1000), 1)

    @property
    def _is_suspended(self) -> bool:
        return self.reason == "suspended"

    @property
    def _wait_ms(self) -> int:
        return (self.reply.get("wait_ms") or 0) if self.reply else 0

    @classmethod
    def from_reply(cls, reply: ThrottleCheckResponse) -> Self:
        return cls(
            allowed=reply["allowed"],
            remaining=reply["remaining"],
            reset_after_seconds=reply["reset_after_seconds"],
            headers=reply.get("headers", {}),
            consume_token=reply.get("consume_token"),
            reply=reply,
            retry_after_ms=reply.get("retry_after_ms"),
            exceeds_capacity=reply.get("exceeds_capacity", False),
            reason=reply.get("reason"),
        )
