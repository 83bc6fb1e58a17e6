"""Makes subjects and users out of what a caller chose."""

from hashlib import sha256
from typing import TypeAlias
from urllib.parse import quote
from uuid import UUID

Name: TypeAlias = str | int | UUID

_MAX_BYTES = 256
_PLAIN = bytes(byte for byte in range(0x21, 0x7F) if byte not in b"%*?[]")


def as_name(what: str, name: Name) -> str:
    """Any other object's text may be the same for everyone, or never the same twice."""
    if isinstance(name, bool) or not isinstance(name, Name):
        raise TypeError(f"a {what} must be a str, an int or a UUID, not {type(name).__name__}")
    return name if isinstance(name, str) else str(name)


def to_subject(text: Name) -> str:
    """A valid subject for any text, and the same one in each of Snug's clients."""
    return _encoded(text, "")


def to_preflight_subject(text: Name) -> str:
    """No text has this as its own subject, since a `%` in text is encoded."""
    return _encoded(text, "%preflight")


def _encoded(text: Name, suffix: str) -> str:
    # UTF-8 has no lone surrogates. They become U+FFFD, as in JavaScript.
    original = as_name("subject", text).encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
    subject = (quote(original, safe=_PLAIN) or "%") + suffix
    if len(subject) <= _MAX_BYTES:
        return subject
    ending = "~" + sha256(original + suffix.encode()).hexdigest()
    return subject[: _MAX_BYTES - len(ending)] + ending
