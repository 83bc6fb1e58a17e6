"""Makes subjects out of text that a caller chose."""

from hashlib import sha256
from urllib.parse import quote

_MAX_BYTES = 256
_PLAIN = bytes(byte for byte in range(0x21, 0x7F) if byte not in b"%*?[]")


def to_subject(text: str) -> str:
    """A valid subject for any text, and the same one in each of Snug's clients."""
    # UTF-8 has no lone surrogates. They become U+FFFD, as in JavaScript.
    original = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode()
    subject = quote(original, safe=_PLAIN) or "%"
    if len(subject) <= _MAX_BYTES:
        return subject
    ending = "~" + sha256(original).hexdigest()
    return subject[: _MAX_BYTES - len(ending)] + ending
