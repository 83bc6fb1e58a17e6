import asyncio
import decimal
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from kit import until
from snug import ApiError, QuotaExceeded, Reason, SnugError, Unavailable


@pytest.fixture
def tokens(server):
    return server.metric(dimensions=["model"], price={"per_unit": "0.001"}, quota={"hard_limit": 10_000})


@pytest.fixture
def spend(server, tokens):
    return server.metric(sources={"metrics": [tokens], "measure": "cost"}, wallet=True, quota={"hard_limit": 1})


def test_a_budget_is_held_in_money_and_settled_in_events(server, snug, tokens, spend):
    with snug.reserve(spend, "0.40", user="acme") as hold:
        assert server.reserved(spend, "acme") == hold.reservation["reserved_units"] == Decimal("0.40")
        hold.add(tokens, 620, dimensions={"model": "large"})
    assert (server.used(spend, "acme"), server.reserved(spend, "acme")) == (Decimal("0.62"), 0)


def test_a_refusal_says_whose_limit_it_was(server, snug, tokens, spend):
    events = [{"metric": tokens, "units": 1001}]
    with pytest.raises(QuotaExceeded) as raised, snug.reserve(spend, events=events, user="ada"):
        pass
    assert raised.value.blocked_by == {"metric": spend, "user_id": "ada"}
    assert raised.value.remaining == 1
    assert raised.value.window_end


def test_what_was_added_before_an_exception_is_billed_past_the_limit(server, snug, tokens):
    with pytest.raises(KeyError), snug.reserve(tokens, 10, user="ada") as hold:
        hold.add(tokens, 12_000)
        raise KeyError
    assert server.used(tokens) == 12_000


def test_a_hold_with_nothing_added_is_freed_and_then_takes_nothing(server, snug, tokens, spend):
    with snug.reserve(spend, 1, user="ada") as hold:
        pass
    assert (server.used(spend), server.reserved(spend)) == (0, 0)
    with pytest.raises(SnugError, match="ended"):
        hold.add(tokens, 1)


def test_many_adds_are_one_exact_event_with_the_holds_dimensions(server, snug, tokens):
    with decimal.localcontext(prec=3), snug.reserve(tokens, 1, user="ada", dimensions={"model": "small"}) as hold:
        hold.add(tokens, 10**14)
        for _ in range(5000):
            hold.add(tokens, Decimal("1E-9"))
    [event] = server.api.list_events(tokens, user_id="ada")["events"]
    assert (event["units"], event["dimensions"]) == (Decimal("100000000000000.000005"), {"model": "small"})


@pytest.mark.parametrize(("units", "adds"), [(1, 3), (None, 150), (1, 150), (7, 150)])
def test_each_add_of_a_metric_that_counts_is_counted(server, snug, units, adds):
    calls = server.metric(aggregation="count")
    with snug.reserve(calls, 1, user="ada") as hold:
        for _ in range(adds):
            hold.add(calls, units)
    assert server.used(calls) == adds


def test_more_events_than_a_commit_takes_are_all_stored(server, snug, tokens, spend):
    with snug.reserve(spend, 1, user="ada") as hold:
        for model in range(1150):
            hold.add(tokens, 1, {"model": model})
    assert server.used(spend) == Decimal("1.15")
    last_key = f"{hold.reservation['reservation_id']}:1149"
    [last] = server.api.list_events(tokens, user_id="ada", idempotency_key=last_key)["events"]
    assert last["dimensions"] == {"model": "1149"}


def test_a_hold_that_expired_is_still_billed(server, snug, tokens):
    with snug.reserve(tokens, 50, user="ada", ttl_seconds=1) as hold:
        until(lambda: server.reserved(tokens) == 0)
        hold.add(tokens, 30)
    assert server.used(tokens) == 30


def test_lost_replies_hold_once_and_bill_once(server, relay, tokens):
    relay.replies_to_lose = 2
    with server.client(url=relay.url).reserve(tokens, 50, user="ada") as hold:
        assert (relay.replies_to_lose, server.reserved(tokens)) == (0, 50)
        hold.add(tokens, 30)
        relay.replies_to_lose = 2
    assert (relay.replies_to_lose, server.used(tokens), server.reserved(tokens)) == (0, 30, 0)


def test_a_commit_outlasts_a_restart(own_server):
    metric = own_server.metric()
    with ThreadPoolExecutor() as pool, own_server.client().reserve(metric, 50, user="ada") as hold:
        hold.add(metric, 30)
        own_server.stop()
        pool.submit(own_server.start)
    assert own_server.used(metric) == 30


def test_a_reservation_never_fails_open(own_server, brief_retries):
    with own_server.frozen(), pytest.raises(Unavailable), own_server.client().reserve("tokens", 1):
        pass


def test_an_unconfirmed_commit_hands_over_events_that_are_safe_to_send_again(server, relay, tokens, lost, request):
    snug = server.client(url=relay.url, on_undelivered=lost.append)
    with pytest.raises(Unavailable), snug.reserve(tokens, 50, user="ada") as hold:
        hold.add(tokens, 30)
        request.getfixturevalue("brief_retries")
        relay.open.clear()
    until(lambda: server.used(tokens))
    assert [each.reason for each in lost] == [Reason.UNAVAILABLE]
    assert server.api.ingest({"events": [lost[0].event]})["duplicates"] == 1


def test_a_commit_that_is_refused_raises_bills_its_good_events_and_frees_its_hold(server, snug, tokens, lost):
    with pytest.raises(ApiError, match="sources"), snug.reserve(tokens, 50, user="ada") as hold:
        hold.add(tokens, 7)
        hold.add("misspelt", 30)
    assert (server.used(tokens), server.reserved(tokens)) == (7, 0)
    assert [(each.reason, each.event["units"]) for each in lost] == [(Reason.REJECTED, 30)]


@pytest.mark.anyio
async def test_a_cancelled_block_is_billed(server, tokens):
    async with server.async_client() as snug:
        with pytest.raises(TimeoutError):
            async with asyncio.timeout(None) as limit, snug.reserve(tokens, 50, user="ada") as hold:
                hold.add(tokens, 30)
                limit.reschedule(0)
                await asyncio.Event().wait()
        assert (await snug.api.usage(tokens, user_id="ada"))["total"] == 30


def test_floats_are_refused_everywhere(snug, tokens):
    with snug.reserve(tokens, 1) as hold:
        for call in [
            lambda: hold.add(tokens, 0.1),
            lambda: snug.record(tokens, 1.0),
            lambda: snug.reserve(tokens, 0.4),
            lambda: snug.reserve(tokens, events=[{"metric": tokens, "units": 0.4}]).__enter__(),
            lambda: snug.api.create_grant(tokens, {"units": 0.4}),
        ]:
            with pytest.raises(TypeError, match="not float"):
                call()
        for amount in ["NaN", "a lot", -1]:
            with pytest.raises(ValueError, match=str(amount)):
                hold.add(tokens, amount)
