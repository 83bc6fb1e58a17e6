"""Waiting in line."""

import asyncio
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest
from fastapi import FastAPI, Request, WebSocket
from flask import Flask
from websockets.sync.client import connect

from kit import PATIENCE, served, until
from snug import RateLimited, asgi, wsgi


def bucket(server, per_minute, burst=1, **fields):
    return server.plan(limits={"max_requests": per_minute, "window_seconds": 60, "burst": burst}, **fields)


def emptied(server, per_minute, burst=1, **fields):
    """A bucket that takes `burst / per_minute` minutes to fill again."""
    plan = bucket(server, per_minute, burst, **fields)
    server.admin.check(plan, "ada", cost=burst, force=True)
    return plan


def refunds(server, plan):
    return server.api.stats(plan)["total_refunded"]


@pytest.mark.anyio
async def test_callers_go_in_order_at_the_plans_rate_with_one_check_each(server, relay):
    plan = bucket(server, 1200)
    started, turns = time.monotonic(), []

    async def call(snug, number):
        decision = await snug.check(plan, "ada", wait=PATIENCE)
        assert decision.allowed and decision.waited == decision.reply["wait_ms"] / 1000
        assert time.monotonic() - started >= max(number * 0.05, decision.waited) - 0.002
        turns.append(number)

    async with server.async_client(url=relay.url) as snug:
        await asyncio.gather(*(call(snug, number) for number in range(20)))
    assert turns == list(range(20))
    assert server.checks(plan) == 20
    assert relay.calls < 20


@pytest.mark.anyio
async def test_each_check_of_a_batch_has_its_own_wait(server):
    plan = emptied(server, 30)
    async with server.async_client() as snug:
        waits = [0.01, 0.01, 0, PATIENCE, 0.01]
        decisions = await asyncio.gather(*(snug.check(plan, "ada", wait=wait) for wait in waits))
    assert [decision.allowed for decision in decisions] == [False, False, False, True, False]


def test_a_cached_denial_answers_only_those_that_cannot_wait_long_enough(server):
    plan = emptied(server, 30)
    # Shorter than the wait, which it must not cover.
    with server.client(check_timeout=1) as snug:
        assert not snug.check(plan, "ada").allowed
        assert not snug.check(plan, "ada", wait=0.01).allowed
        assert server.checks(plan) == 2
        with snug.slot(plan, "ada", wait=PATIENCE) as slot:
            assert slot.decision.waited == slot.decision.reply["wait_ms"] / 1000 > 0
    assert (server.checks(plan), refunds(server, plan)) == (3, 0)


def test_a_check_whose_turn_is_too_late_is_denied_at_once_but_a_slot_waits_for_a_refund(server, snug):
    plan = server.plan(1)
    token = snug.check(plan, "ada").consume_token
    decision = snug.check(plan, "ada", wait=PATIENCE)
    assert (decision.allowed, decision.waited) == (False, 0)

    def work():
        with server.client() as other, other.slot(plan, "ada", wait=PATIENCE) as slot:
            return slot.decision

    with ThreadPoolExecutor() as pool:
        waiter = pool.submit(work)
        until(lambda: server.checks(plan) > 2)
        server.api.refund(plan, {"subject": "ada", "consume_token": token})
        assert waiter.result().waited > 0


def test_a_window_is_asked_again_and_its_denial_is_cached(server, snug):
    plan = server.plan(limits={"max_requests": 1, "window_seconds": 2, "algorithm": "sliding_window"})
    snug.check(plan, "ada")
    decision = snug.check(plan, "ada", wait=PATIENCE)
    assert decision.allowed and decision.waited > 0 and decision.reply["wait_ms"] == 0
    assert server.checks(plan) <= 5


def test_a_long_wait_joins_the_line_once_that_is_in_reach(server, snug, monkeypatch):
    monkeypatch.setattr("snug._turns.LONGEST_LINE_SECONDS", 1)
    plan = emptied(server, 30)
    decision = snug.check(plan, "ada", wait=float("inf"))
    assert decision.allowed and decision.waited > decision.reply["wait_ms"] / 1000 > 0
    assert server.checks(plan) == 3


def test_a_key_is_asked_with_once(server, snug):
    plan = server.plan(slots=1)
    snug.check(plan, "ada", wait=3600)
    decision = snug.check(plan, "ada", wait=PATIENCE, idempotency_key="once")
    assert (decision.allowed, decision.waited) == (False, 0)


def test_a_slot_is_renewed_in_line_and_then_left_to_the_checks_caller(server, snug):
    plan = bucket(server, 15, slots=1, lease=3)
    server.api.release(plan, {"subject": "ada", "consume_token": snug.check(plan, "ada").consume_token})
    decision = snug.check(plan, "ada", wait=PATIENCE)
    assert server.api.release(plan, {"subject": "ada", "consume_token": decision.consume_token})["released"]


@pytest.mark.anyio
@pytest.mark.parametrize("check_is_answered", [True, False])
async def test_a_cancelled_task_gives_back_its_place_and_its_slot(server, relay, check_is_answered):
    plan = emptied(server, 2, slots=5)
    free = server.free_slots(plan)
    async with server.async_client(url=relay.url) as snug:
        if not check_is_answered:
            relay.open.clear()
        task = asyncio.create_task(snug.check(plan, "ada", wait=60))
        await asyncio.to_thread(until, lambda: server.free_slots(plan) == free - 1)
        task.cancel()
        relay.open.set()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert (refunds(server, plan), server.free_slots(plan)) == (1, free)
        assert (await snug.check(plan, "ada")).retry_after_ms <= 30_000


def test_ctrl_c_gives_back_a_place(server, snug):
    plan = emptied(server, 2)

    def interrupt():
        until(lambda: server.checks(plan) == 2)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    # A job in the background starts with SIGINT ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor() as pool, pytest.raises(KeyboardInterrupt):
        pool.submit(interrupt)
        with snug.slot(plan, "ada", wait=60):
            pytest.fail("the block ran")
    signal.signal(signal.SIGINT, handler)
    assert refunds(server, plan) == 1


def test_a_slot_whose_turn_is_too_late_spends_nothing(server, snug):
    plan = emptied(server, 2)
    with pytest.raises(RateLimited) as raised, snug.slot(plan, "ada", wait=0.1):
        pass
    assert raised.value.decision.waited >= 0.099
    assert server.api.stats(plan)["total_allowed"] == 1


def echo(server, plan, max_wait):
    app = FastAPI()
    app.add_middleware(
        asgi.RateLimit, plan=plan, subject=lambda _: "ada", max_wait=max_wait, snug=server.async_client()
    )

    @app.post("/")
    async def length(request: Request):
        return [len(await request.body()), request.state.snug_slot.decision.waited > 0]

    @app.websocket("/")
    async def talk(websocket: WebSocket):
        await websocket.accept()
        await websocket.send_text(await websocket.receive_text())
        await websocket.close()

    return served(app)


def test_asgi_holds_a_request_with_its_body_until_its_turn(server):
    plan = bucket(server, 120)
    with echo(server, plan, PATIENCE) as url, httpx.Client(timeout=PATIENCE) as http:
        for size in [10, 1_000_000]:
            server.admin.check(plan, "ada", cost=3, force=True)
            assert http.post(url, content=b"a" * size).json() == [size, True]
        with connect(url.replace("http", "ws")) as websocket:
            websocket.send("hello")
            assert websocket.recv(PATIENCE) == "hello"
    assert server.checks(plan) == 5


def test_asgi_gives_back_the_place_of_a_caller_that_leaves(server):
    plan = emptied(server, 2)
    with echo(server, plan, 45) as url:
        with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as caller:
            caller.sendall(b"POST / HTTP/1.1\r\nhost: app\r\ncontent-length: 2\r\n\r\nhi")
            until(lambda: server.checks(plan) == 2)
            assert httpx.post(url).status_code == 429
        until(lambda: refunds(server, plan) == 1)


def flask_app(**options):
    app = Flask(__name__)
    app.wsgi_app = wsgi.RateLimit(app.wsgi_app, subject=lambda _: "ada", **options)
    app.add_url_rule("/", "hello", lambda: "hello")
    return lambda: app.test_client().get("/", buffered=True).status_code


def test_wsgi_holds_only_so_many_requests(server, snug, monkeypatch):
    monkeypatch.setattr("snug._limiter.MOST_HELD", 1)
    plan = emptied(server, 30)
    get = flask_app(plan=plan, max_wait=PATIENCE, snug=snug)
    with ThreadPoolExecutor() as pool:
        held = pool.submit(get)
        until(lambda: server.checks(plan) == 2)
        assert (get(), held.result()) == (429, 200)
    assert get() == 200


@pytest.mark.parametrize("max_wait", [-1, float("inf"), float("nan")])
def test_middleware_refuses_a_wait_with_no_bound(snug, max_wait):
    with pytest.raises(ValueError, match="max_wait"):
        flask_app(plan="api", max_wait=max_wait, snug=snug)
