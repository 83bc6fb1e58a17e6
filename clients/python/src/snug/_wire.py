"""How a call is written, and how its reply is read."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from http import HTTPStatus
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from ._amounts import inexact
from ._errors import ApiError, PlatformLimited, QuotaExceeded, Unavailable

# These fields of a package or a customer hold any JSON, so their numbers are no amounts.
_FREE_FORM = ("features", "metadata")


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    body: Mapping[str, object] | None = None
    query: Mapping[str, str | int | None] = field(default_factory=dict)
    headers: Mapping[str, str | None] = field(default_factory=dict)

    def target(self) -> str:
        query = {name: _as_text(value) for name, value in self.query.items() if value is not None}
        return f"{self.path}?{urlencode(query)}" if query else self.path

    def content(self) -> bytes:
        if self.body is None:
            return b""
        fields = {name: value if name in _FREE_FORM else _as_json(value) for name, value in self.body.items()}
        return json.dumps(fields, ensure_ascii=False, allow_nan=False, default=_as_number).encode()


class Response(NamedTuple):
    status: int
    content_type: str
    content: bytes

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")


def path(template: str, *names: str) -> str:
    # URL libraries resolve `.` and `..`, even if escaped. Snug drops a %1F before them.
    return template.format(*("%1F" + name if name in (".", "..") else quote(name, safe="") for name in names))


def _as_text(value: str | int) -> str:
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _as_json(value: object) -> object:
    match value:
        case float():
            raise inexact(value)
        case Decimal():
            return str(value)
        case Mapping():
            return {name: _as_json(item) for name, item in value.items()}
        case list() | tuple():
            return [_as_json(item) for item in value]
        case _:
            return value


def _as_number(value: object) -> float:
    """A reply's fractions are read as Decimals, and must go back as the numbers that they were."""
    if not isinstance(value, Decimal):
        raise TypeError(f"{type(value).__name__} {value!r} cannot be written as JSON")
    if Decimal(repr(number := float(value))) != value:
        raise ValueError(f"{value} would be rounded as a JSON number: send it as text")
    return number


def read(response: Response) -> Any:
    """What the reply holds, without its envelope. A failure is raised."""
    status = response.status
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise Unavailable(f"Snug answered {status}: {response.text[:200]}")
    if status == HTTPStatus.OK and response.content_type.startswith("text/csv"):
        return response.text
    if status == HTTPStatus.NO_CONTENT:
        return None

    try:
        body = json.loads(response.content, parse_float=Decimal)
    except ValueError:
        body = None
    match body:
        case {"error": "quota_exceeded", "msg": _}:
            raise QuotaExceeded(status, body)
        case {"error": _, "msg": _}:
            raise _refusal(status, body)
        case {"data": data, "msg": _}:
            return data
        # A hard denial and a platform budget come without an envelope.
        case {"allowed": _} | {"principal_id": _}:
            return body
    raise _refusal(status, {"error": "unexpected_reply", "msg": f"this is not Snug's reply: {response.text[:200]!r}"})


def _refusal(status: int, body: Mapping[str, Any]) -> ApiError:
    return PlatformLimited(status, body) if status == HTTPStatus.TOO_MANY_REQUESTS else ApiError(status, body)
