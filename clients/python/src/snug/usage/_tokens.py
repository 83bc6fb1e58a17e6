"""Tokens by kind, and the events that they become."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from ..models import MeterReservedEvent

Kind: TypeAlias = Literal[
    "input",
    "cache_read",
    "cache_write",
    "cache_write_1h",
    "audio_input",
    "audio_cache_read",
    "output",
    "reasoning",
    "audio_output",
    "image_output",
]
Counts: TypeAlias = Mapping[Kind, int]
Service: TypeAlias = Literal["batch", "flex", "priority"]

# In thousands of tokens, largest first.
PROMPT_TIERS = (512, 272, 256, 200, 128, 32)


@dataclass(frozen=True)
class Tokens:
    """What one run of a model read and wrote."""

    prompt: Counts
    generated: Counts
    model: str = ""
    """If it may not be the response's."""


def split(total: int, subsets: Counts, rest: Kind) -> Counts:
    """Takes each subset out of the total, so that the kinds add up to it whatever the provider says."""
    counts: dict[Kind, int] = {rest: 0}
    for kind, count in subsets.items():
        counts[kind] = min(count, total)
        total -= counts[kind]
    counts[rest] = total
    return counts


def split_prompt(total: int, *, cached: int, audio: int, written: int = 0, cached_audio: int = 0) -> Counts:
    """Audio can be cached too. At least as much is as would not fit in the total otherwise."""
    both = min(cached, audio, max(cached_audio, cached + written + audio - total))
    subsets: Counts = {
        "cache_read": cached - both,
        "cache_write": written,
        "audio_input": audio - both,
        "audio_cache_read": both,
    }
    return split(total, subsets, "input")


def to_events(runs: Iterable[Tokens], metric: str, model: str, service: Service | None) -> list[MeterReservedEvent]:
    sums: Counter[tuple[tuple[str, str], ...]] = Counter()
    for run in runs:
        size = sum(run.prompt.values())
        tier = next((f"over_{tier}k" for tier in PROMPT_TIERS if size > tier * 1000), None)
        for kind, count in {**run.prompt, **run.generated}.items():
            dimensions = {"model": run.model or model, "kind": kind, "service": service, "prompt": tier}
            sums[tuple((name, value) for name, value in dimensions.items() if value)] += count
    return [
        MeterReservedEvent(metric=metric, units=units, dimensions=dict(dimensions))
        for dimensions, units in sums.items()
        if units
    ]
