"""Turns what OpenAI, Anthropic and Gemini answer into events, by model and kind of token."""

from ._tokens import Service
from ._track import Holder, Options, events, track, worst_case

__all__ = ["Holder", "Options", "Service", "events", "track", "worst_case"]
