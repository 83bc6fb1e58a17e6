"""OpenAI's Chat Completions and Responses. Each detail of their usage is a subset of its total."""

from functools import partial

from ._fields import Fields
from ._report import Report
from ._tokens import Tokens, split, split_prompt


def read_chat(reply: Fields) -> Report | None:
    # The SDK's stream helper wraps each chunk.
    if reply.text("type") == "chunk":
        reply = reply.child("chunk")
    if reply.text("object") not in ("chat.completion", "chat.completion.chunk"):
        return None
    return Report(
        _count_chat,
        id=reply.text("id"),
        model=reply.text("model"),
        service=reply.text("service_tier"),
        usage=reply.child("usage"),
        text="".join(_text_of(choice.child("delta")) for choice in reply.children("choices")),
        is_final=bool(reply.child("usage")),
    )


def read_responses(reply: Fields) -> Report | None:
    event = reply.text("type")
    if event.startswith("response."):
        if event.endswith(".delta") and event != "response.audio.delta":
            return Report(_count_responses, text=reply.text("delta"))
        reply = reply.child("response")
    if reply.text("object") not in ("response", "response.compaction"):
        return None
    return Report(
        _count_responses,
        id=reply.text("id"),
        model=reply.text("model"),
        service=reply.text("service_tier"),
        usage=reply.child("usage"),
        is_final=bool(reply.child("usage")),
    )


def _text_of(delta: Fields) -> str:
    arguments = (call.child("function").text("arguments") for call in delta.children("tool_calls"))
    return "".join([delta.text("content"), delta.text("refusal"), delta.child("audio").text("transcript"), *arguments])


def _count(prompt_name: str, output_name: str, usage: Fields) -> list[Tokens]:
    read, wrote = usage.child(f"{prompt_name}_details"), usage.child(f"{output_name}_details")
    prompt = split_prompt(
        usage.count(prompt_name),
        cached=read.count("cached_tokens"),
        written=read.count("cache_write_tokens"),
        audio=read.count("audio_tokens"),
    )
    # Some servers that copy this API count reasoning in the total alone.
    output = max(usage.count(output_name), usage.count("total_tokens") - usage.count(prompt_name))
    generated = split(
        output, {"reasoning": wrote.count("reasoning_tokens"), "audio_output": wrote.count("audio_tokens")}, "output"
    )
    return [Tokens(prompt, generated)]


_count_chat = partial(_count, "prompt_tokens", "completion_tokens")
_count_responses = partial(_count, "input_tokens", "output_tokens")
