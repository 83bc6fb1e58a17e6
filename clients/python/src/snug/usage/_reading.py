"""The usage of a response, or of as much of a stream as has been read."""

import logging
from dataclasses import dataclass, replace
from typing import get_args

from .._errors import SnugError
from ..models import MeterReservedEvent
from . import _anthropic, _gemini, _openai
from ._fields import Fields, as_count
from ._report import Report
from ._tokens import Service, Tokens, to_events

log = logging.getLogger("snug")

READERS = (_openai.read_chat, _openai.read_responses, _anthropic.read, _gemini.read)
SERVICES: dict[str, Service] = {"batch": "batch", "flex": "flex", "priority": "priority", "fast": "priority"}
# English has about 4, and most other text fewer, so an estimate errs low.
CHARACTERS_PER_TOKEN = 6


@dataclass(frozen=True)
class Terms:
    """The caller's options, checked."""

    metric: str = "llm.tokens"
    model: str | None = None
    service: Service | None = None
    prompt_tokens: int | None = None

    def __post_init__(self) -> None:
        if self.service not in (None, *get_args(Service)):
            raise ValueError(f"service must be batch, flex or priority, not {self.service!r}")
        if self.prompt_tokens is not None:
            as_count("prompt_tokens", self.prompt_tokens)


class Request:
    """One request to a provider."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._id = self._model = self._service = ""
        self._usage = Fields()
        self._runs = [Tokens({}, {})]
        self._is_final = False
        self._deltas = self._characters = 0

    @property
    def has_usage(self) -> bool:
        return any(any(run.prompt.values()) for run in self._runs)

    def is_followed_by(self, report: Report) -> bool:
        """A new id is not enough: Gemini's SDK carries the totals of an unfinished reply into its continuation."""
        return self._is_final and self.has_usage and report.id not in ("", self._id)

    def note(self, report: Report) -> None:
        if not (report.model or self._model or self._terms.model):
            raise ValueError("the response names no model, so pass `model`")
        if report.usage:
            usage = self._usage.updated(report.usage)
            self._usage, self._runs = usage, report.count(usage)
        self._id = report.id or self._id
        self._model = report.model or self._model
        self._service = report.service or self._service
        self._is_final = report.is_final or (self._is_final and not report.text)
        self._deltas += bool(report.text)
        self._characters += len(report.text)

    def events(self) -> list[MeterReservedEvent]:
        model = self._terms.model or self._model
        runs = [replace(run, model="") if run.model == self._model else run for run in self._runs]
        if not (self._is_final and self.has_usage):
            runs[-1] = self._with_estimate(runs[-1])
        if not self.has_usage:
            log.warning(
                "a stream of %s ended with no usage, so its output is estimated, and its prompt is `prompt_tokens` "
                "(%d). OpenAI's Chat sends usage only with stream_options.include_usage",
                model,
                self._terms.prompt_tokens or 0,
            )
        return to_events(runs, self._terms.metric, model, self._terms.service or SERVICES.get(self._service.lower()))

    def _with_estimate(self, run: Tokens) -> Tokens:
        seen = max(self._deltas, self._characters // CHARACTERS_PER_TOKEN)
        uncounted = max(0, seen - sum(sum(each.generated.values()) for each in self._runs))
        return Tokens(
            run.prompt if self.has_usage else {"input": self._terms.prompt_tokens or 0},
            {**run.generated, "output": run.generated.get("output", 0) + uncounted},
            run.model,
        )


class Reading:
    """A stream has several requests if its SDK runs tools."""

    def __init__(self, terms: Terms) -> None:
        self._terms = terms
        self._requests: list[Request] = []
        self._chunks = 0
        self._is_closed = False

    def note(self, chunk: object) -> None:
        if self._is_closed:
            raise SnugError("this stream's hold has ended, so the rest of it cannot be billed")
        if isinstance(chunk, str | bytes):
            raise _unrecognised("a stream of text or bytes")
        self._chunks += 1
        # Pings, the events that an SDK's helper derives, and whatever is new pass by.
        if not (report := _read(chunk)):
            return
        if self._requests and not self._requests[-1].is_followed_by(report):
            self._requests[-1].note(report)
        else:
            request = Request(self._terms)
            request.note(report)
            self._requests.append(request)

    def note_end(self) -> None:
        if self._chunks and not self._requests:
            raise _unrecognised("this stream")

    def close(self) -> list[MeterReservedEvent]:
        self._is_closed = True
        return [event for request in self._requests for event in request.events()]


def events_of(response: object, terms: Terms) -> list[MeterReservedEvent]:
    if not (report := _read(response)):
        raise _unrecognised(f"this {type(response).__name__}")
    request = Request(terms)
    request.note(replace(report, is_final=True))
    if not request.has_usage:
        raise ValueError("the response reports no usage: it may have failed, or not have finished")
    return request.events()


def _read(reply: object) -> Report | None:
    fields = Fields(reply)
    return next(filter(None, (read(fields) for read in READERS)), None)


def _unrecognised(what: str) -> TypeError:
    return TypeError(
        f"{what} is not a response of OpenAI, Anthropic or Gemini: pass what the SDK returns, awaited, or parsed JSON"
    )
