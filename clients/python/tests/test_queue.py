"""Load never opens the gate, and a denial is remembered."""

import asyncio
import json
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import pytest

from hosting import running
from kit import PATIENCE, until
from snug import ApiError, AsyncSnug, Decision, RateLimited, _checks, _denials
from snug._decision import Check


def test_a_cold_client_with_default_settings_admits_exactly_the_limit(server):
    async def burst():
        plan = server.plan(10)
        async with AsyncSnug(server.url, server.token) as snug:
            decisions = await asyncio.gather(*(snug.check(plan, "ada") for _ in range(1000)))
        return [sum(each.allowed for each in decisions), sum(each.degraded for each in decisions)]

    # On a busy machine Snug itself can be slow, which is the one thing that may degrade a check.
    until(lambda: asyncio.run(burst()) == [10, 0])


@pytest.mark.anyio
async def test_checks_that_wait_go_in_batches_and_fail_alone(server, relay):
    plan = server.plan(1000)
    bad = [("missing", "ada"), ("Not a plan", "ada"), (plan, "two words"), (plan, "x" * 5_000_000), (plan, "\ud800")]
    snug = server.async_client(url=relay.url)
    relay.open.clear()
    checks = [snug.check(*each) for each in [(plan, "ada")] * 250 + bad + [(plan, "ada")] * 250]
    checks += [snug.check(plan, "ada", cost=cost) for cost in [-1, 10**400]]
    all_of_them = asyncio.gather(*checks, return_exceptions=True)
    await asyncio.sleep(0)
    relay.open.set()
    answers = await all_of_them
    assert sorted(each.remaining for each in answers if isinstance(each, Decision)) == list(range(500, 1000))
    assert sum(isinstance(each, ApiError | ValueError) for each in answers) == len(bad) + 2
    assert relay.calls <= _checks.CALLS_IN_FLIGHT + 1 + len(checks) // _checks.BATCH_CHECKS


@pytest.mark.anyio
async def test_a_busy_loop_and_busy_threads_degrade_nothing(server):
    plan, stop = server.plan(10), threading.Event()

    def compute():
        while not stop.is_set():
            pass

    for _ in range(4):
        threading.Thread(target=compute, daemon=True).start()
    try:
        snug = server.async_client(check_timeout=1)
        checks = asyncio.gather(*(snug.check(plan, "ada") for _ in range(30)))
        await asyncio.sleep(0)
        time.sleep(1.2)  # noqa: ASYNC251
        decisions = await checks
    finally:
        stop.set()
    assert (sum(each.allowed for each in decisions), any(each.degraded for each in decisions)) == (10, False)


@pytest.mark.parametrize("head", ["", "from gevent import monkey; monkey.patch_all()"], ids=["threads", "gevent"])
def test_time_for_which_the_process_was_frozen_does_not_count(server, relay, installed, head):
    relay.open.clear()
    check = f"Snug({relay.url!r}, check_timeout=1).check({server.plan()!r}, 'ada')"
    script = f"{head}\nfrom snug import Snug\nprint({check}.remaining)"
    with running([sys.executable, "-c", script], env=installed, stdout=subprocess.PIPE) as process:
        until(lambda: relay.calls)
        process.send_signal(signal.SIGSTOP)
        time.sleep(1.2)
        process.send_signal(signal.SIGCONT)
        relay.open.set()
        assert json.loads(process.communicate(timeout=PATIENCE)[0]) == 9


@pytest.mark.anyio
async def test_a_full_queue_denies(server, relay, monkeypatch):
    monkeypatch.setattr(_checks, "MOST_WAITING", 5)
    monkeypatch.setattr(_checks, "CALLS_IN_FLIGHT", 1)
    plan, snug = server.plan(100), server.async_client(url=relay.url)
    relay.open.clear()
    first = asyncio.ensure_future(snug.check(plan, "ada"))
    await asyncio.to_thread(until, lambda: relay.calls)
    waiting = asyncio.gather(first, *(snug.check(plan, "ada") for _ in range(5)))
    await asyncio.sleep(0)
    extra = await snug.check(plan, "ada")
    assert (extra.allowed, extra.overloaded, extra.degraded) == (False, True, False)
    with pytest.raises(RateLimited, match="waiting"):
        async with snug.slot(plan, "ada"):
            pass
    relay.open.set()
    assert sorted(each.remaining for each in await waiting) == list(range(94, 100))


@pytest.fixture
def long_memory(monkeypatch):
    monkeypatch.setattr(_denials, "FRESH_SECONDS", 3600)


@pytest.mark.anyio
async def test_a_denial_answers_the_checks_that_are_already_waiting(server, long_memory):
    plan, snug = server.plan(1), server.async_client()
    decisions = await asyncio.gather(*(snug.check(plan, "ada") for _ in range(2000)))
    assert sum(each.allowed for each in decisions) == 1
    assert server.checks(plan) <= (_checks.CALLS_IN_FLIGHT + 1) * _checks.BATCH_CHECKS


def test_a_denial_answers_only_the_checks_that_snug_would_deny_alike(server, snug, long_memory):
    plan = server.plan(10, actions={"heavy": {"cost": 9}})

    def asks_snug(subject="ada", **options):
        before = server.checks(plan)
        snug.check(plan, subject, **options)
        return server.checks(plan) > before

    assert [asks_snug(cost=cost) for cost in [8, 5, 5, 10, 4, 11, 12, 5]] == [1, 1, 0, 0, 1, 1, 0, 0]
    assert [snug.check(plan, "ada", cost=cost).exceeds_capacity for cost in [10, 12]] == [False, True]
    assert [asks_snug(action="heavy") for _ in range(3)] + [asks_snug(action="heavy", cost=1)] == [1, 1, 0, 1]
    assert asks_snug(cost=5, idempotency_key="k") and asks_snug(cost=5, force=True) and asks_snug("bo", cost=5)


def test_a_flood_of_costs_above_the_plans_highest_is_remembered_too(server, relay, long_memory):
    plan, snug = server.plan(10), server.client(url=relay.url)
    for _ in range(3):
        with pytest.raises(ApiError, match="invalid_cost"):
            snug.check(plan, "ada", cost=10_001)
    assert relay.calls == 1


def test_the_clients_own_refund_forgets_a_denial(server, snug, long_memory):
    plan = server.plan(1)
    token = snug.check(plan, "ada").consume_token
    assert not snug.check(plan, "ada").allowed
    snug.api.refund(plan, {"subject": "ada", "consume_token": token})
    assert snug.check(plan, "ada").allowed


ADA = Check.of("api", "ada")
DENIED = Decision.from_reply(
    {
        "allowed": False,
        "limit": 10,
        "remaining": 0,
        "reset_after_seconds": 6,
        "retry_after_ms": 5500,
        "headers": {"ratelimit-reset": "6", "x-ratelimit-reset": "1798218030", "ratelimit": '"a";r=0;t=6, "b";r=9;t=2'},
    }
)


def test_a_denial_is_fresh_for_a_second_and_counts_down_to_its_reset():
    denials = _denials.Denials()
    denials.learn(ADA, DENIED, now=0)
    assert denials.fresh(ADA, now=0) == DENIED
    assert denials.fresh(ADA, now=0.99) and not denials.fresh(ADA, now=1)
    denials.note_asking(ADA, now=3)
    later = denials.fresh(ADA, now=3.75)
    assert (later.retry_after_ms, later.retry_after_seconds, later.reset_after_seconds) == (1750, 2, 2)
    assert list(later.headers.values()) == ["2", "1798218030", '"a";r=0;t=2, "b";r=9;t=0']
    assert denials.until_reset(ADA, now=5.49) and not denials.until_reset(ADA, now=5.5)

    denials.learn(ADA, replace(DENIED, reset_after_seconds=1, retry_after_ms=20), now=10)
    assert denials.fresh(ADA, now=10.01) and not denials.fresh(ADA, now=10.03)


def test_the_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(_denials, "MOST_SUBJECTS", 3)
    subjects = [replace(ADA, subject=str(index)) for index in range(5)]
    actions = [replace(ADA, subject="4", action=str(index)) for index in range(20)]
    denials = _denials.Denials()
    for check in subjects + actions:
        denials.learn(check, DENIED, now=0)
    assert [check.subject for check in subjects if denials.fresh(check, now=0)] == ["2", "3"]
    assert sum(bool(denials.fresh(check, now=0)) for check in actions) == _denials.MOST_OF_A_SUBJECT
