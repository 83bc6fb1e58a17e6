import time
from decimal import Decimal
from typing import NamedTuple

import httpx
import pytest
from fastapi import FastAPI
from fastapi.responses import StreamingResponse

from kit import PATIENCE, served, unique, until
from snug import ApiError, NotAdmitted, SnugError
from snug.asgi import refuse


class State(NamedTuple):
    tokens: int
    slots: int
    used: Decimal
    reserved: Decimal


@pytest.fixture
def plan(server):
    return server.plan(100, slots=1)


@pytest.fixture
def metric(server):
    return server.metric(quota={"hard_limit": 50})


@pytest.fixture
def state(server, plan, metric):
    def read(user="ada"):
        left = [limit["remaining"] for limit in server.api.peek(plan, subject=user)["limits"]]
        return State(*left, server.used(metric, user), server.reserved(metric, user))

    return read


def test_a_request_takes_two_calls_and_pays_for_what_it_used(server, relay, plan, metric, state):
    key = server.api.create_key({"name": "app", "sub": "acme", "access": "none"})["secret"]
    with server.client(url=relay.url) as snug:
        with snug.admit(key=key, plan=plan, cost="units", metric=metric, units=40) as ticket:
            assert (ticket.user_id, ticket.degraded, state("acme")) == ("acme", False, (60, 0, 0, 40))
            assert any("ratelimit" in name for name in ticket.headers)
            ticket.add(metric, "6.5")
        assert (state("acme"), relay.calls) == ((93, 1, Decimal("6.5"), 0), 2)
        with pytest.raises(SnugError, match="settled"):
            ticket.add(metric)


def test_a_refusal_makes_a_reply_and_leaves_nothing_spent(server, snug, plan, metric, state):
    def refusal(**options):
        with pytest.raises(NotAdmitted) as refused, snug.admit(plan=plan, **options):
            pytest.fail("admitted")
        return refused.value.status, refused.value.body["error"], "retry-after" in refused.value.headers

    assert refusal(key=None) == refusal() == refusal(key="\0" * 9000) == (401, "bad_key", False)
    assert refusal(user="ada", feature="sso") == (403, "feature", False)
    assert refusal(user="ada", metric=metric, units=51) == (402, "budget", True)
    with snug.admit(user="ada", plan=plan, cost=5) as ticket:
        assert refusal(user="ada", metric=metric, units=1) == (429, "rate", True)
        ticket.cost_used(0)
    assert state() == (100, 1, 0, 0)
    server.api.update_customer(customer := unique(), {"suspended": True})
    assert refusal(user=customer) == (403, "suspended", False)


def test_a_block_that_raises_is_billed_for_what_it_added(snug, plan, metric, state):
    with pytest.raises(KeyError), snug.admit(user="ada", plan=plan, metric=metric, units=10) as ticket:
        ticket.add(metric, 70)
        raise KeyError
    assert state() == (99, 1, 70, 0)


def test_lost_replies_spend_and_bill_once(server, relay, plan, metric, state):
    with server.client(url=relay.url) as snug:
        relay.replies_to_lose = 1
        with snug.admit(user="ada", plan=plan, cost="units", metric=metric, units=10) as ticket:
            ticket.add(metric, 4)
            relay.replies_to_lose = 1
    assert (state(), relay.calls) == ((96, 1, 4, 0), 4)


def test_one_bad_event_loses_no_other_and_keeps_nothing_held(snug, lost, plan, metric, state):
    with pytest.raises(ApiError), snug.admit(user="ada", plan=plan, metric=metric, units=10) as ticket:
        ticket.add(metric, 3)
        ticket.add("no-such-metric")
    assert (state(), [each.event["metric"] for each in lost]) == ((99, 1, 3, 0), ["no-such-metric"])


def test_with_no_hold_what_is_added_is_recorded_for_the_user(snug, plan, metric, state):
    with snug.admit(user="ada", plan=plan) as ticket:
        ticket.add(metric, 4)
    snug.flush()
    assert state() == (99, 1, 4, 0)


def test_a_ticket_keeps_its_slot_past_a_lease(server, snug):
    plan = server.plan(slots=1, lease=2)
    with snug.admit(user="ada", plan=plan):
        time.sleep(2.5)
        assert server.free_slots(plan) == 0
    assert server.free_slots(plan) == 1


def test_a_misspelt_option_is_not_ignored(snug):
    with pytest.raises(TypeError, match="featur"), snug.admit(user="ada", featur="sso"):
        pass


def test_a_streamed_reply_that_breaks_is_settled(server, plan, metric, state):
    app, snug = FastAPI(), server.async_client()
    app.add_exception_handler(SnugError, refuse)

    async def words(ticket):
        ticket.add(metric, 3)
        yield "snug"
        raise ConnectionError

    @app.get("/")
    async def reply(units: int):
        async with snug.admit(user="ada", plan=plan, metric=metric, units=units) as ticket:
            return StreamingResponse(ticket.stream(words(ticket)), headers=ticket.headers)

    with served(app) as url:
        refused = httpx.get(url, params={"units": 51}, timeout=PATIENCE)
        assert (refused.status_code, refused.json()["error"], "retry-after" in refused.headers) == (402, "budget", True)
        with pytest.raises(httpx.RemoteProtocolError):
            httpx.get(url, params={"units": 10}, timeout=PATIENCE)
        until(lambda: state() == (99, 1, 3, 0))
