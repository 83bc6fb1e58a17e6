"""The functions of `snug.usage`."""

from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from typing import Any, Protocol, TypedDict, TypeVar, Unpack, overload

from .._amounts import Amount
from .._clients import AsyncSnug, Snug, _Default, _user_id
from .._events import Dimensions
from .._subjects import Name
from ..models import MeterReservedEvent
from ._fields import as_count
from ._reading import Reading, Terms, events_of
from ._relay import STREAMS, Relay
from ._tokens import Service, Tokens, to_events

T = TypeVar("T")


class Holder(Protocol):
    """What `track` needs of a `Hold` or a `Ticket`."""

    def add(self, metric: str, units: Amount | None = None, dimensions: Dimensions | None = None) -> None: ...
    def before_end(self, callback: Callable[[], None]) -> None: ...
    @overload
    def stream(self, chunks: AsyncIterable[T]) -> AsyncIterator[T]: ...
    @overload
    def stream(self, chunks: Iterable[T]) -> Iterator[T]: ...


class Options(TypedDict, total=False):
    metric: str
    """`llm.tokens` by default."""
    model: str | None
    """In place of the model that the response names."""
    service: Service | None
    """In place of the service that the response names. Only Anthropic names `batch`."""
    prompt_tokens: int | None
    """Billed as `input` if a stream ends before the provider has counted the prompt."""


class _TrackOptions(Options, total=False):
    user: Name
    """Whom a client bills. By default, the token's owner."""


@overload
def track(
    reply: AsyncIterable[T] | AbstractAsyncContextManager[AsyncIterable[T]],
    to: Holder | Snug | AsyncSnug,
    **options: Unpack[_TrackOptions],
) -> AsyncIterator[T]: ...
@overload
def track(
    reply: Iterator[T] | AbstractContextManager[Iterable[T]],
    to: Holder | Snug | AsyncSnug,
    **options: Unpack[_TrackOptions],
) -> Iterator[T]: ...
@overload
def track(reply: T, to: Holder | Snug | AsyncSnug, **options: Unpack[_TrackOptions]) -> T: ...
def track(reply: object, to: Holder | Snug | AsyncSnug, **options: Any) -> object:
    """Adds the usage of a response or a stream to a hold or a ticket, or records it with a client.

    A response is returned as it is. For a stream, read what is returned in its place: the same chunks. The hold lasts
    until they end, fail or are dropped. Then what is known is billed, and the provider's stream is closed.
    """
    bill = _biller(to, options.pop("user", _Default.TOKENS_OWNER))
    terms = Terms(**options)
    if not isinstance(reply, STREAMS):
        bill(events_of(reply, terms))
        return reply
    reading = Reading(terms)
    if isinstance(to, Snug | AsyncSnug):
        return Relay(reading, on_end=lambda: bill(reading.close())).chunks(reply)
    # Not as the stream ends: a block that raises ends its hold at once, while the stream is still open.
    to.before_end(lambda: bill(reading.close()))
    return to.stream(Relay(reading).chunks(reply))


def events(response: object, **options: Unpack[Options]) -> list[MeterReservedEvent]:
    """The usage of a whole response."""
    if isinstance(response, STREAMS):
        raise TypeError("a stream's usage is known only once it has been read, so pass it to `track`")
    return events_of(response, Terms(**options))


def worst_case(
    model: str,
    prompt_tokens: int,
    max_output_tokens: int,
    *,
    metric: str = Terms.metric,
    service: Service | None = None,
) -> list[MeterReservedEvent]:
    """The events to hold before a call: a prompt that is not cached, and the longest output."""
    terms = Terms(metric=metric, service=service)
    if not model:
        raise ValueError(f"a model cannot be {model!r}")
    most = Tokens(
        {"input": as_count("prompt_tokens", prompt_tokens)},
        {"output": as_count("max_output_tokens", max_output_tokens)},
    )
    return to_events([most], terms.metric, model, terms.service)


def _biller(to: Holder | Snug | AsyncSnug, user: Name | _Default) -> Callable[[list[MeterReservedEvent]], None]:
    if isinstance(to, Snug | AsyncSnug):
        # Refused now, rather than once the stream has been served.
        _user_id(user)
    elif user is not _Default.TOKENS_OWNER:
        raise TypeError("`user` is for a client: a hold has its own")

    def bill(events: list[MeterReservedEvent]) -> None:
        for event in events:
            if isinstance(to, Snug | AsyncSnug):
                to.record(event["metric"], event["units"] or 0, user=user, dimensions=event["dimensions"])
            else:
                to.add(event["metric"], event["units"], event["dimensions"])

    return bill
