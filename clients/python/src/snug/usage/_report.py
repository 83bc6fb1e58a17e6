"""What a response or a chunk says, in the same terms for each provider."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from ._fields import Fields
from ._tokens import Tokens

Count: TypeAlias = Callable[[Fields], list[Tokens]]


@dataclass(frozen=True)
class Report:
    count: Count
    """Reads this provider's `usage`."""
    id: str = ""
    model: str = ""
    service: str = ""
    usage: Fields = field(default_factory=Fields)
    """Running totals, which replace those before."""
    text: str = ""
    """What a chunk adds to the output."""
    is_final: bool = False
    """Whether the totals cover all of the output."""
