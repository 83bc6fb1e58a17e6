import asyncio
import socket
import threading
import time
from contextlib import contextmanager

import httpx
import pytest
from fastapi import BackgroundTasks, FastAPI, HTTPException, WebSocket
from fastapi.requests import HTTPConnection
from fastapi.responses import JSONResponse, StreamingResponse
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from kit import PATIENCE, served, until
from snug import to_subject
from snug.asgi import RateLimit


def user_of(scope):
    return HTTPConnection(scope).query_params.get("user")


def application(**options):
    app = FastAPI()
    app.add_middleware(RateLimit, subject=user_of, **options)

    @app.get("/")
    async def hello():
        return "hello"

    @app.get("/teapot")
    async def teapot():
        raise HTTPException(418)

    @app.get("/crash")
    async def crash():
        raise KeyError("a bug")

    @app.get("/stream")
    async def stream():
        async def forever():
            while True:
                yield "word\n"
                await asyncio.sleep(0.05)

        return StreamingResponse(forever())

    return app


@contextmanager
def calling(app):
    # A new connection each time, since uvicorn drops one on which a handler raised.
    limits = httpx.Limits(max_keepalive_connections=0)
    with served(app) as url, httpx.Client(base_url=url, timeout=PATIENCE, limits=limits) as http:
        yield http


def test_it_reads_the_environment_and_limits(server, environment):
    app = FastAPI()
    app.add_middleware(RateLimit, plan=server.plan(1))
    with calling(app) as http:
        # With the default time limit, a busy machine can degrade a check.
        until(lambda: http.get("/").status_code == 429)


def test_every_reply_has_the_plans_headers(server, caplog):
    with calling(application(plan=server.plan(8), cost=2, snug=server.async_client())) as http:
        replies = [http.get(f"{route}?user=ada") for route in ["/", "/teapot", "/crash", "/missing", "/"]]
    seen = [(reply.status_code, reply.headers["ratelimit-remaining"]) for reply in replies]
    assert seen == [(200, "6"), (418, "4"), (500, "2"), (404, "0"), (429, "0")]
    assert replies[-1].json()["error"] == "rate_limited"
    assert replies[-1].headers["retry-after"] == replies[-1].headers["ratelimit-reset"]
    assert "a bug" in caplog.text


def test_an_applications_own_error_page_is_kept(server):
    app = application(plan=server.plan(10), snug=server.async_client())

    @app.exception_handler(Exception)
    async def sorry(request, _):
        return JSONResponse("sorry", 500, request.state.snug_slot.decision.headers)

    with calling(app) as http:
        reply = http.get("/crash?user=ada")
    assert (reply.json(), reply.headers["ratelimit-remaining"]) == ("sorry", "9")


def test_odd_subjects_are_limited_and_none_is_not(server):
    plan = server.plan(5)
    app = application(plan=plan, cost=lambda scope: 3, snug=server.async_client())
    with calling(app) as http:
        for user in ["", "a b*", "é" * 300]:
            assert [http.get("/", params={"user": user}).status_code for _ in range(2)] == [200, 429]
            assert server.api.peek(plan, subject=to_subject(user))["remaining"] == 2
        assert "ratelimit-limit" not in http.get("/").headers
    assert server.checks(plan) == 6


def test_a_stream_keeps_its_slot_past_the_lease(server):
    plan = server.plan(slots=1, lease=3)
    with calling(application(plan=plan, snug=server.async_client())) as http, http.stream("GET", "/stream?user=ada"):
        past_the_lease = time.monotonic() + 4
        until(lambda: server.free_slots(plan) or time.monotonic() > past_the_lease)
        assert http.get("/?user=ada").status_code == 429


def test_a_dropped_stream_frees_its_slot_and_is_billed(server):
    plan, metric = server.plan(slots=1), server.metric()
    snug = server.async_client()
    app = application(plan=plan, snug=snug)

    @app.get("/billed")
    async def billed():
        async def words():
            async with snug.reserve(metric, 1000, user="ada") as hold:
                hold.add(metric, 3)
                yield "three whole words\n"
                await asyncio.Event().wait()

        return StreamingResponse(words())

    with calling(app) as http:
        with http.stream("GET", "/billed?user=ada") as reply:
            assert server.free_slots(plan) == 0
            next(reply.iter_lines())
        until(lambda: server.free_slots(plan))
        assert (server.used(metric), server.reserved(metric)) == (3, 0)


def test_a_caller_who_leaves_during_the_check_keeps_no_slot(server, relay):
    plan = server.plan(slots=1)
    relay.open.clear()
    with served(application(plan=plan, snug=server.async_client(url=relay.url))) as url:
        with socket.create_connection(("127.0.0.1", httpx.URL(url).port)) as caller:
            caller.sendall(b"GET /stream?user=ada HTTP/1.1\r\nhost: test\r\n\r\n")
            until(lambda: server.free_slots(plan) == 0)
        relay.open.set()
        assert until(lambda: server.free_slots(plan)) == 1


def test_a_slot_is_freed_by_a_crash_and_before_background_tasks_end(server):
    plan = server.plan(slots=1)
    app = application(plan=plan, snug=server.async_client())
    may_end = threading.Event()

    @app.get("/later")
    async def later(tasks: BackgroundTasks):
        tasks.add_task(may_end.wait, PATIENCE * 2)

    with calling(app) as http:
        for route, status in [("/crash", 500), ("/later", 200)]:
            assert http.get(f"{route}?user=ada").status_code == status
            until(lambda: server.free_slots(plan))
        may_end.set()


def test_the_platforms_limit_is_a_503_and_is_logged(server, caplog):
    with calling(application(plan="api", snug=server.async_client(token=server.exhausted_token()))) as http:
        assert http.get("/?user=ada").status_code == 503
    assert "snug key create" in caplog.text


def test_a_missing_plan_lets_no_one_through(server, caplog):
    with calling(application(plan="missing", snug=server.async_client())) as http:
        assert http.get("/?user=ada").status_code == 500
    assert "plan_not_found" in caplog.text


@pytest.mark.parametrize(("fail_open", "status"), [(True, 200), (False, 503)])
def test_an_outage_fails_open_or_closed(own_server, fail_open, status):
    app = application(plan=own_server.plan(), snug=own_server.async_client(fail_open=fail_open))
    own_server.stop()
    with calling(app) as http:
        reply = http.get("/?user=ada")
    assert reply.status_code == status
    assert "ratelimit-limit" not in reply.headers


def test_a_websockets_handshake_is_limited_and_holds_its_slot(server):
    plan = server.plan(2, slots=1)
    app = application(plan=plan, snug=server.async_client())

    @app.websocket("/chat")
    async def chat(caller: WebSocket):
        await caller.accept()
        async for text in caller.iter_text():
            await caller.send_text(text)

    with served(app) as url:
        url = url.replace("http", "ws") + "/chat?user=ada"
        with connect(url, open_timeout=PATIENCE) as first:
            first.send("hello")
            assert (first.recv(), first.response.headers["ratelimit-remaining"]) == ("hello", "0")
            with pytest.raises(InvalidStatus) as refused:
                connect(url, open_timeout=PATIENCE)
        until(lambda: server.free_slots(plan))
    reply = refused.value.response
    assert (reply.status_code, reply.headers["retry-after"], b"rate_limited" in reply.body) == (429, "1", True)


@pytest.mark.anyio
async def test_a_server_that_cannot_answer_a_handshake_closes_it(server):
    sent = asyncio.Queue()
    limited = RateLimit(None, plan=server.plan(1), cost=2, snug=server.async_client())
    await limited({"type": "websocket", "headers": []}, None, sent.put)
    assert (sent.get_nowait(), sent.empty()) == ({"type": "websocket.close"}, True)
