"""The answer to a check."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from .models import ThrottleCheckResponse


@dataclass(frozen=True)
class Decision:
    allowed: bool
    remaining: int
    reset_after_seconds: int
    headers: Mapping[str, str] = field(default_factory=dict)
    """The plan's rate-limit headers, to pass on to your caller."""
    consume_token: str | None = None
    reply: ThrottleCheckResponse | None = None
    """All that Snug answered, unless the decision is degraded."""

    @property
    def degraded(self) -> bool:
        """Snug did not answer, so `allowed` is the client's `fail_open`."""
        return self.reply is None

    @classmethod
    def from_reply(cls, reply: ThrottleCheckResponse, headers: Mapping[str, str]) -> Self:
        return cls(
            allowed=reply["allowed"],
            remaining=reply["remaining"],
            reset_after_seconds=reply["reset_after_seconds"],
            headers={name: value for name, value in headers.items() if name.startswith(("ratelimit", "x-ratelimit"))},
            consume_token=reply.get("consume_token"),
            reply=reply,
        )
