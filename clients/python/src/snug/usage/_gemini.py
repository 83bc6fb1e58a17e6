"""Gemini's generateContent. Its prompt includes what was cached, but not the results of tools."""

from ._fields import Fields
from ._report import Report
from ._tokens import Counts, Tokens, split, split_prompt


def read(reply: Fields) -> Report | None:
    usage, candidates = reply.child("usage_metadata"), reply.children("candidates")
    if not (usage or candidates or reply.child("prompt_feedback")):
        return None
    return Report(
        _count,
        id=reply.text("response_id"),
        model=reply.text("model_version").removeprefix("models/"),
        service=usage.text("service_tier") or usage.text("traffic_type").removeprefix("ON_DEMAND_"),
        usage=usage,
        text="".join(part.text("text") for each in candidates for part in each.child("content").children("parts")),
        is_final=any(each.text("finish_reason") for each in candidates),
    )


def _count(usage: Fields) -> list[Tokens]:
    def of(modality: str, details: str) -> int:
        return sum(each.count("token_count") for each in usage.children(details) if each.text("modality") == modality)

    read = usage.count("prompt_token_count") + usage.count("tool_use_prompt_token_count")
    prompt = split_prompt(
        read,
        cached=usage.count("cached_content_token_count"),
        audio=of("AUDIO", "prompt_tokens_details") + of("AUDIO", "tool_use_prompt_tokens_details"),
        cached_audio=of("AUDIO", "cache_tokens_details"),
    )
    candidates, thoughts = usage.count("candidates_token_count"), usage.count("thoughts_token_count")
    # Thoughts are extra, unless the total leaves no room for them.
    output = candidates if read + candidates == usage.count("total_token_count") else candidates + thoughts
    subsets: Counts = {
        "reasoning": thoughts,
        "audio_output": of("AUDIO", "candidates_tokens_details"),
        "image_output": of("IMAGE", "candidates_tokens_details"),
    }
    return [Tokens(prompt, split(output, subsets, "output"))]
