"""An LLM API that limits its callers, holds them to a budget, and bills what it streamed."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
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

    def dimensions(self, kind: Literal["input", "output"]) -> dict[str, str]:
        return {"model": self.model, "kind": kind}


API_KEYS = {"key-ada": Member("acme", "ada"), "key-bo": Member("acme", "bo")}

# Beside a model's answer, a slow check costs little.
snug = AsyncSnug(check_timeout=3)


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    async with snug:
        yield


app = FastAPI(title="An LLM API on Snug", lifespan=lifespan)


async def authenticate(key: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> Member:
    if key.credentials not in API_KEYS:
        raise HTTPException(401, "unknown API key")
    return API_KEYS[key.credentials]


Caller = Annotated[Member, Depends(authenticate)]


@dataclass
class Admission:
    """A call that may go ahead, and what it has used so far."""

    completion: Completion
    slot: Slot
    hold: Hold
    unused_tokens: int

    def charge(self, kind: Literal["input", "output"], tokens: int) -> None:
        self.hold.add(TOKENS, tokens, dimensions=self.completion.dimensions(kind))
        self.unused_tokens -= tokens
        self.slot.give_back(self.unused_tokens)


async def admit(completion: Completion, member: Caller) -> AsyncIterator[Admission]:
    """Holds the worst case. FastAPI leaves these blocks when the response has ended, or has broken off."""
    input_tokens = fake_model.count_tokens(completion.prompt)
    most_tokens = input_tokens + completion.max_tokens
    worst_case = [
        MeterReservedEvent(metric=TOKENS, units=input_tokens, dimensions=completion.dimensions("input")),
        MeterReservedEvent(metric=TOKENS, units=completion.max_tokens, dimensions=completion.dimensions("output")),
    ]
    async with snug.slot("llm", member.organisation, cost=most_tokens) as slot:
        # Nothing is used yet, so a call that the budget refuses costs no tokens.
        slot.give_back(most_tokens)
        async with snug.reserve("spend", events=worst_case, user=member.user_id) as hold:
            yield Admission(completion, slot, hold, unused_tokens=most_tokens)


@app.post("/v1/completions")
async def complete(admission: Annotated[Admission, Depends(admit)]) -> StreamingResponse:
    completion = admission.completion

    async def stream() -> AsyncIterator[str]:
        admission.charge("input", fake_model.count_tokens(completion.prompt))
        async for token in fake_model.generate(completion.prompt, completion.max_tokens):
            admission.charge("output", 1)
            yield token

    return StreamingResponse(stream(), media_type="text/plain", headers=admission.slot.decision.headers)


class Line(BaseModel):
    kind: str
    when: dict[str, str] = {}
    units: Decimal | None = None
    amount: Decimal


class Statement(BaseModel):
    lines: list[Line] = []
    total: Decimal = Decimal(0)


@app.get("/v1/statement", response_model_exclude_none=True)
async def statement(member: Caller) -> Statement:
    """The organisation's bill for this month so far. Without `dry_run`, the same call closes a period for good."""
    now = datetime.now(UTC)
    preview = await snug.api.close_statements(
        {"user_id": member.organisation, "from": f"{now:%Y-%m}-01", "to": now.isoformat(), "dry_run": True}
    )
    # There is one for each currency that has a line, and all prices are in dollars.
    statements = preview["statements"]
    return Statement.model_validate(statements[0]) if statements else Statement()


@app.exception_handler(RateLimited)
async def too_fast(_: Request, error: RateLimited) -> JSONResponse:
    headers = {**error.decision.headers, "retry-after": str(error.decision.reset_after_seconds)}
    return JSONResponse({"error": "rate_limited"}, 429, headers)


@app.exception_handler(QuotaExceeded)
async def over_budget(_: Request, error: QuotaExceeded) -> JSONResponse:
    body = {"error": "over_budget", "blocked_by": error.blocked_by, "remaining": str(error.remaining)}
    return JSONResponse(body, 402)


@app.exception_handler(Unavailable)
async def cannot_bill(_: Request, error: Unavailable) -> JSONResponse:
    return JSONResponse({"error": "unavailable"}, 503)
