"""Anthropic's Messages. Its input, cache reads and cache writes do not overlap."""

from ._fields import Fields
from ._report import Report
from ._tokens import Counts, Tokens, split


def read(reply: Fields) -> Report | None:
    match reply.text("type"):
        case "message":
            return _read_message(reply)
        case "message_start":
            return _read_message(reply.child("message"))
        case "message_delta":
            return Report(_count, usage=reply.child("usage"), is_final=True)
        case "content_block_delta":
            delta = reply.child("delta")
            return Report(_count, text=delta.text("text") + delta.text("thinking") + delta.text("partial_json"))
    return None


def _read_message(message: Fields) -> Report:
    usage = message.child("usage")
    return Report(
        _count, id=message.text("id"), model=message.text("model"), service=usage.text("service_tier"), usage=usage
    )


def _count(usage: Fields) -> list[Tokens]:
    thinking = usage.child("output_tokens_details").count("thinking_tokens")
    runs = []
    # The top level leaves out compaction, advisors and models that declined. Its thinking is that of the last runs.
    for run in reversed(usage.children("iterations") or [usage]):
        is_aside = run.text("type") in ("compaction", "advisor_message")
        generated = split(run.count("output_tokens"), {"reasoning": 0 if is_aside else thinking}, "output")
        thinking -= generated["reasoning"]
        runs.append(Tokens(_prompt_of(run), generated, run.text("model")))
    return runs[::-1]


def _prompt_of(run: Fields) -> Counts:
    for_an_hour = run.child("cache_creation").count("ephemeral_1h_input_tokens")
    return {
        "input": run.count("input_tokens"),
        "cache_read": run.count("cache_read_input_tokens"),
        **split(run.count("cache_creation_input_tokens"), {"cache_write_1h": for_an_hour}, "cache_write"),
    }
