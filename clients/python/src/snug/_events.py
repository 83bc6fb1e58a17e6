"""Delivers events, and accounts for those that are not stored."""

import json
import logging
import secrets
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from http import HTTPStatus
from typing import TypeAlias

from ._errors import ApiError, Unavailable
from ._transport import Transport
from .api import Api
from .models import MeterEvent

log = logging.getLogger("snug")

BATCH_EVENTS = 1000
# Snug refuses a whole batch with these, though one event may be the cause.
ONE_EVENT_CAN_CAUSE = {HTTPStatus.BAD_REQUEST, HTTPStatus.FORBIDDEN, HTTPStatus.REQUEST_ENTITY_TOO_LARGE}
# Enough to find a bad event or two. Where all are bad, more would only spend the platform's limit.
MAX_HALVINGS = 20

Dimensions: TypeAlias = Mapping[str, str | int]


class Reason(StrEnum):
    BUFFER_FULL = "buffer_full"
    REJECTED = "rejected"
    UNAVAILABLE = "unavailable"
    CLOSED = "closed"


@dataclass(frozen=True)
class Undelivered:
    event: MeterEvent
    """It has its key, so it counts once if you send it with `api.ingest`, even if Snug has it after all."""
    reason: Reason
    detail: str


OnUndelivered: TypeAlias = Callable[[Undelivered], object]


def log_undelivered(lost: Undelivered) -> None:
    log.error("an event was not delivered (%s: %s): %s", lost.reason, lost.detail, lost.event)


def report(callback: OnUndelivered, losses: Iterable[Undelivered]) -> None:
    for lost in losses:
        try:
            callback(lost)
        except Exception:
            log.exception("on_undelivered failed on %s", lost)


def lost_to(error: BaseException, events: Iterable[MeterEvent]) -> list[Undelivered]:
    reason = Reason.REJECTED if isinstance(error, ApiError | TypeError | ValueError) else Reason.UNAVAILABLE
    return [Undelivered(event, reason, str(error) or repr(error)) for event in events]


def new_key() -> str:
    """It begins with the time, which keeps the meter's index of keys quick to write."""
    return f"{int(time.time()):08x}-{secrets.token_hex(14)}"


def as_text(dimensions: Dimensions | None) -> dict[str, str]:
    """A copy, with the values as Snug stores them."""
    texts = {}
    for name, value in (dimensions or {}).items():
        if not isinstance(value, str | int):
            raise TypeError(f"the dimension {name!r} must be a str or an int, not {value!r}")
        texts[name] = value if isinstance(value, str) else json.dumps(value)
    return texts


def deliver(transport: Transport, events: Sequence[MeterEvent]) -> list[Undelivered]:
    """Sends one batch, and returns what was not stored."""
    losses: list[Undelivered] = []
    parts = [events]
    halvings = 0
    while parts:
        part = parts.pop()
        try:
            losses += _ingest(transport, part)
        except Unavailable as error:
            losses += lost_to(error, part)
        except (ApiError, TypeError, ValueError) as error:
            hits_all = isinstance(error, ApiError) and error.status not in ONE_EVENT_CAN_CAUSE
            if hits_all or len(part) == 1 or halvings == MAX_HALVINGS:
                losses += lost_to(error, part)
            else:
                halvings += 1
                parts += [part[len(part) // 2 :], part[: len(part) // 2]]
    return losses


def _ingest(transport: Transport, events: Sequence[MeterEvent]) -> list[Undelivered]:
    reply = Api(transport.send_with_retries).ingest({"events": list(events)})
    return [
        Undelivered(event, Reason.REJECTED, result.get("msg") or result.get("reason") or result["status"])
        for event, result in zip(events, reply["results"], strict=True)
        if result["status"] not in ("accepted", "duplicate")
    ]
