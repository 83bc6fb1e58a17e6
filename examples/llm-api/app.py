"""An LLM API that sells packages, holds each customer to its limits, and bills what it streamed."""

from typing import Annotated, Literal
from uuid import uuid4

from fastapi import Body, FastAPI, Header, HTTPException
from fastapi.responses import StreamingResponse
from openai import AsyncOpenAI

from snug import AsyncSnug, SnugError, usage
from snug.asgi import refuse

app, snug, openai = FastAPI(title="An LLM API on Snug"), AsyncSnug(), AsyncOpenAI()
app.add_exception_handler(SnugError, refuse)
Key = Annotated[str | None, Header(alias="x-api-key")]


async def owner(key: str | None) -> str:
    """Unlike `admit`, it lets a suspended customer in, to see what it owes."""
    if customer := (await snug.api.verify_key({"secret": key or ""})).get("sub"):
        return customer
    raise HTTPException(401, "the key is missing or wrong")


@app.post("/v1/customers")
async def sign_up() -> object:
    customer = (await snug.subscribe(uuid4(), "free"))["id"]
    key = await snug.api.create_key({"name": "first key", "sub": customer, "access": "none"})
    return {"customer": customer, "key": key["secret"]}


@app.put("/v1/subscription/{package}")
async def subscribe(package: Literal["free", "pro"], key: Key = None) -> object:
    return (await snug.subscribe(await owner(key), package))["statements"]


@app.get("/v1/statements")
async def statements(key: Key = None) -> object:
    customer = await owner(key)
    closed, upcoming = await snug.api.list_statements(user_id=customer), await snug.api.upcoming(customer)
    return {"closed": closed["statements"], "upcoming": upcoming["statements"]}


@app.post("/v1/completions/{model}")
async def complete(
    model: Literal["small", "large"],
    prompt: Annotated[str, Body(max_length=10_000)],
    max_tokens: Annotated[int, Body(ge=1, le=4000)] = 200,
    key: Key = None,
) -> StreamingResponse:
    """Holds the worst case. The stream settles for what it used, when it has ended or has broken off."""
    guess = len(prompt) // 4  # it is billed only if the stream breaks before the provider's count
    most = usage.worst_case(model, guess, max_tokens)
    async with snug.admit(key=key, feature=model, plan="llm", cost="units", metric="spend", events=most) as ticket:
        stream = await openai.responses.create(model=model, input=prompt, max_output_tokens=max_tokens, stream=True)
        events = usage.track(stream, ticket, model=model, prompt_tokens=guess)
        text = (event.delta async for event in events if event.type == "response.output_text.delta")
        return StreamingResponse(text, media_type="text/plain", headers=ticket.headers)
