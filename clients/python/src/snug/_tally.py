"""What has been added to a hold."""

from decimal import Decimal
from typing import NamedTuple

from ._amounts import WIDE

COMMIT_EVENTS = 100


class Kind(NamedTuple):
    metric: str
    dimensions: frozenset[tuple[str, str]]


class Usage(NamedTuple):
    kind: Kind
    units: Decimal


class Tally:
    """Keeps each add apart for as long as they all fit in a commit, and after that sums those of a kind."""

    def __init__(self) -> None:
        self._first: list[Usage] = []
        self._sums: dict[Kind, Decimal] = {}
        self._counted: list[Usage] = []

    def add(self, kind: Kind, units: Decimal | None) -> None:
        if units is None:
            self._counted.append(Usage(kind, Decimal(1)))
            return
        self._sums[kind] = WIDE.add(self._sums.get(kind, 0), units)
        if len(self._first) <= COMMIT_EVENTS:
            self._first.append(Usage(kind, units))

    def usages(self) -> list[Usage]:
        if len(self._first) <= COMMIT_EVENTS:
            return self._first + self._counted
        return [Usage(kind, units) for kind, units in self._sums.items()] + self._counted
