"""Reads an SDK's object and parsed JSON alike."""

import re
from collections.abc import Mapping
from functools import cache


class Fields:
    """A field that is absent or null reads as empty."""

    def __init__(self, source: object = None) -> None:
        self._source = source

    def __bool__(self) -> bool:
        return self._source is not None

    def child(self, name: str) -> "Fields":
        return Fields(self._get(name))

    def children(self, name: str) -> list["Fields"]:
        value = self._get(name)
        return [Fields(each) for each in value] if isinstance(value, list) else []

    def text(self, name: str) -> str:
        value = self._get(name)
        return value if isinstance(value, str) else ""

    def count(self, name: str) -> int:
        value = self._get(name)
        return 0 if value is None else as_count(name, value)

    def updated(self, newer: "Fields") -> "Fields":
        """A copy, with each field that is not null in `newer`."""
        return Fields(self._present() | newer._present())

    def _get(self, name: str) -> object:
        if isinstance(self._source, Mapping):
            return self._source.get(name, self._source.get(_camel_case(name)))
        return getattr(self._source, name, None)

    def _present(self) -> dict[str, object]:
        fields = self._source
        if not isinstance(fields, Mapping):
            # Pydantic keeps apart the fields that are newer than the SDK.
            fields = getattr(fields, "__dict__", {}) | (getattr(fields, "model_extra", None) or {})
        return {name: value for name, value in fields.items() if value is not None}


def as_count(name: str, value: object) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value < 0:
        raise TypeError(f"{name} must be a count of tokens, not {value!r}")
    return value


@cache
def _camel_case(name: str) -> str:
    """As Gemini's JSON spells it."""
    return re.sub("_(.)", lambda match: match[1].upper(), name)
