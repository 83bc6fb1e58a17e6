"""An LLM API that sells packages, holds each customer to its limits, and bills what it streamed."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated, Literal

import fake_model
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse, StreamingResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field

from snug import AsyncSnug, Hold, QuotaExceeded, RateLimited, Slot, Unavailable
from snug.models import MeterReservedEvent

TOKENS = "llm.tokens"


@dataclass(frozen=True)
class Member:
    organisation: str
    name: str

    @property
    def user_id(self) -> str:
        return f"{self.organisation}/{self.name}"


class Completion(BaseModel):
    model: Literal["small", "large"] = "large"
    prompt: str = Field(max_length=10_000)
    max_tokens: int = Field(default=200, ge=1, le=4000)

    @property
    def input_tokens(self) -> int:
        return fake_model.count_tokens(self.prompt)

    def dimensions(self, kind: Literal["input", "output"]) -> dict[str, str]:
        return {"model": self.model, "kind": kind}


API_KEYS = {"key-ada": Member("acme", "ada"), "key-bo": Member("acme", "bo")}

# Beside a model's answer, a slow check costs little.
snug = AsyncSnug(check_timeout=3)
app = FastAPI(title="An LLM API on Snug")


async def authenticate(key: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> Member:
    if key.credentials not in API_KEYS:
        raise HTTPException(401, "unknown API key")
    return API_KEYS[key.credentials]


Caller = Annotated[Member, Depends(authenticate)]


@app.put("/v1/subscription/{package}")
async def subscribe(package: Literal["free", "pro"], member: Caller) -> object:
    """Signs the organisation up, or changes its package. It answers what that bills at once."""
    return (await snug.subscribe(member.organisation, package))["statements"]


@app.get("/v1/statement")
async def statement(member: Caller) -> object:
    """The organisation's bill for this cycle so far. Snug closes the cycle when it ends."""
    return (await snug.api.upcoming(member.organisation))["statements"]


async def generate(completion: Completion, slot: Slot, hold: Hold) -> AsyncIterator[str]:
    """Streams the model's answer, and charges for each token as it goes."""
    hold.add(TOKENS, completion.input_tokens, completion.dimensions("input"))
    unused = completion.max_tokens
    slot.give_back(unused)
    async for token in fake_model.generate(completion.prompt, completion.max_tokens):
        hold.add(TOKENS, 1, completion.dimensions("output"))
        unused -= 1
        slot.give_back(unused)
        yield token


@app.post("/v1/completions")
async def complete(completion: Completion, member: Caller) -> StreamingResponse:
    """Holds the worst case. The stream settles for what it used, when it has ended or has broken off."""
    features = (await snug.customer(member.organisation))["features"]
    if completion.model == "large" and not features.get("large-model"):
        raise HTTPException(403, "your package does not include the large model")
    most_tokens = completion.input_tokens + completion.max_tokens
    worst_case = [
        MeterReservedEvent(metric=TOKENS, units=completion.input_tokens, dimensions=completion.dimensions("input")),
        MeterReservedEvent(metric=TOKENS, units=completion.max_tokens, dimensions=completion.dimensions("output")),
    ]
    async with snug.slot("llm", member.organisation, cost=most_tokens) as slot:
        # Nothing is used yet, so a call that the budget refuses costs no tokens.
        slot.give_back(most_tokens)
        async with snug.reserve("spend", events=worst_case, user=member.user_id) as hold:
            answer = slot.stream(hold.stream(generate(completion, slot, hold)))
            return StreamingResponse(answer, media_type="text/plain", headers=slot.decision.headers)


@app.exception_handler(RateLimited)
async def too_fast(_: Request, error: RateLimited) -> JSONResponse:
    headers = {**error.decision.headers, "retry-after": str(error.decision.retry_after_seconds)}
    if error.decision.overloaded:
        return JSONResponse({"error": "unavailable"}, 503, headers)
    return JSONResponse({"error": "rate_limited"}, 429, headers)


@app.exception_handler(QuotaExceeded)
async def over_budget(_: Request, error: QuotaExceeded) -> JSONResponse:
    body = {"error": "over_budget", "blocked_by": error.blocked_by, "remaining": str(error.remaining)}
    return JSONResponse(body, 402)


@app.exception_handler(Unavailable)
async def cannot_bill(_: Request, error: Unavailable) -> JSONResponse:
    return JSONResponse({"error": "unavailable"}, 503)
