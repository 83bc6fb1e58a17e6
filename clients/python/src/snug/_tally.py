"""What has been added to a hold."""

from collections import Counter
from collections.abc import Callable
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
    def __init__(self) -> None:
        self._adds: Counter[Usage] = Counter()

    def add(self, kind: Kind, units: Decimal) -> None:
        self._adds[Usage(kind, units)] += 1

    def usages(self, is_summed: Callable[[str], bool]) -> list[Usage]:
        """One for each add, if those fit in a commit. If not, a metric that sums its units gets one for each kind."""
        if self._adds.total() <= COMMIT_EVENTS:
            return list(self._adds.elements())
        summed = set(filter(is_summed, {usage.kind.metric for usage in self._adds}))
        sums: dict[Kind, Decimal] = {}
        apart = []
        for usage, times in self._adds.items():
            if usage.kind.metric in summed:
                sums[usage.kind] = WIDE.fma(usage.units, times, sums.get(usage.kind, 0))
            else:
                apart += [usage] * times
        return [Usage(kind, units) for kind, units in sums.items()] + apart
