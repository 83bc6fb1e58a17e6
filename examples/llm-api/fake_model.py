"""Stands in for a language model. A word is a token."""

import asyncio
from collections.abc import AsyncIterator
from itertools import cycle, islice

WORDS_IN_AN_ANSWER = 100
SECONDS_PER_WORD = 0.03


def count_tokens(text: str) -> int:
    return len(text.split())


async def generate(prompt: str, max_tokens: int) -> AsyncIterator[str]:
    """Says the prompt over and over."""
    for word in islice(cycle(prompt.split()), min(max_tokens, WORDS_IN_AN_ANSWER)):
        await asyncio.sleep(SECONDS_PER_WORD)
        yield word + " "
