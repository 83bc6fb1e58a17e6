import asyncio
import time

from common import handle, stacks
from fastapi import FastAPI, Request
from starlette.datastructures import Headers

from snug import AsyncSnug
from snug.asgi import RateLimit

api = FastAPI()


@api.api_route("/", methods=["GET", "OPTIONS"])
async def in_the_loop(request: Request):
    for _ in handle(request.headers, getattr(request.state, "snug_slot", None)):
        await asyncio.sleep(0.01)


@api.get("/in-a-thread")
def in_a_thread(request: Request):
    for _ in handle(request.headers, None):
        time.sleep(0.01)


async def cost(scope):
    return float(Headers(scope=scope).get("x-cost", 1))


stack = stacks(api, RateLimit, AsyncSnug, cost)


async def app(scope, receive, send):
    headers = Headers(raw=scope.get("headers", []))
    limited = (
        stack(headers["x-snug"], headers["x-plans"], headers.get("x-max-wait-ms")) if "x-plans" in headers else api
    )
    await limited(scope, receive, send)
