import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from uuid import UUID

import pytest

from kit import until
from snug import ApiError, PlatformLimited, Snug, to_subject


def test_a_check_spends_until_it_is_denied_even_under_hard_enforcement(server, snug):
    plan = server.plan(10, enforcement="hard")
    first = snug.check(plan, "user:42", cost=7)
    assert (first.allowed, first.remaining, first.degraded) == (True, 3, False)
    assert first.consume_token == first.reply["consume_token"]
    assert first.headers["ratelimit-remaining"] == first.headers["x-ratelimit-remaining"] == "3"
    assert len(first.headers) == 6

    second = snug.check(plan, "user:42", cost=7)
    assert (second.allowed, second.consume_token) == (False, None)
    assert second.reset_after_seconds > 0


def test_a_check_takes_an_action_a_key_and_force(server, snug):
    plan = server.plan(10, actions={"heavy": {"cost": 4}}, headers_mode="structured")
    decisions = [snug.check(plan, "ada", action="heavy", idempotency_key="clé") for _ in range(2)]
    assert [decision.remaining for decision in decisions] == [6, 6]
    assert set(decisions[0].headers) == {"ratelimit", "ratelimit-policy"}
    assert snug.check(plan, "ada", cost=50, force=True).allowed


def test_threads_that_share_a_client_get_exactly_the_limit(server, snug):
    plan = server.plan(50)
    with ThreadPoolExecutor(16) as pool:
        decisions = list(pool.map(lambda _: snug.check(plan, "ada"), range(120)))
    assert sum(decision.allowed for decision in decisions) == 50


def test_an_async_client_works_in_one_loop_after_another(server):
    plan = server.plan(10)
    snug = server.async_client()
    assert [asyncio.run(snug.check(plan, "ada")).remaining for _ in range(3)] == [9, 8, 7]


def test_mistakes_raise(server, snug):
    plan = server.plan()
    for call, expected in [
        (lambda: snug.check("missing", "ada"), 404),
        (lambda: snug.check(plan, "two words"), 400),
        (lambda: server.client(token="wrong").check(plan, "ada"), 401),
        (lambda: server.client(token=server.token_for("guest")).api.list_tiers(), 403),
    ]:
        with pytest.raises(ApiError) as raised:
            call()
        assert raised.value.status == expected
        assert raised.value.code in str(raised.value)
        assert raised.value.message in str(raised.value)
    with pytest.raises(TypeError, match="float"):
        snug.check(plan, "ada", cost=1.0)
    with pytest.raises(ValueError, match="header"):
        server.client(token="two\nlines").check(plan, "ada")
    for subject in [None, True, 4.0, object()]:
        with pytest.raises(TypeError, match="a subject"):
            snug.check(plan, subject)
    assert server.checks(plan) == 0


def test_a_client_needs_a_token_and_a_whole_url(server):
    with pytest.raises(ValueError, match="SNUG_API_TOKEN"):
        Snug(server.url)
    with pytest.raises(ValueError, match="URL"):
        server.client(url=server.url.removeprefix("http://"))


def test_the_platforms_limit_says_how_to_lift_it(server):
    with pytest.raises(PlatformLimited, match="snug key create --name NAME --access use"):
        server.client(token=server.exhausted_token()).check("api", "ada")


def test_checks_are_degraded_while_snug_is_stopped_and_recover(own_server, caplog):
    plan = own_server.plan(10)
    lenient, strict = own_server.client(), own_server.client(fail_open=False)
    assert lenient.check(plan, "ada").remaining == 9

    own_server.stop()
    decisions = [lenient.check(plan, "ada"), lenient.check(plan, "ada"), strict.check(plan, "ada")]
    assert [(each.allowed, each.degraded) for each in decisions] == [(True, True), (True, True), (False, True)]
    assert caplog.text.count("degraded") == 2

    own_server.start()
    assert lenient.check(plan, "ada").remaining == 8


@pytest.mark.anyio
async def test_a_frozen_snug_delays_no_check_for_long_and_costs_no_connections(own_server):
    plan = own_server.plan(1000)
    async with own_server.async_client(check_timeout=0.25) as snug:
        with own_server.frozen():
            started = time.monotonic()
            # So many that a pool whose work grows faster than its queue would take most of a minute.
            decisions = await asyncio.gather(*(snug.check(plan, "ada") for _ in range(1000)))
            assert 0.25 <= time.monotonic() - started < 10
        assert all(decision.allowed and decision.degraded for decision in decisions)
        for _ in range(100):
            if not (await snug.check(plan, "bo")).degraded:
                return
        pytest.fail("checks stayed degraded")


def test_the_time_limit_covers_a_reply_that_trickles(server, relay):
    relay.seconds_per_byte = 0.05
    started = time.monotonic()
    assert server.client(url=relay.url, check_timeout=0.25).check(server.plan(), "ada").degraded
    assert time.monotonic() - started < 5


def test_a_check_that_fails_on_a_new_connection_is_not_repeated(server, relay):
    plan = server.plan()
    relay.replies_to_lose = 1
    assert server.client(url=relay.url).check(plan, "ada").degraded
    assert until(lambda: server.checks(plan)) == 1


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("user:42/a~b", "user:42/a~b"),
        ("", "%"),
        (42, "42"),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        ("%", "%25"),
        ("a b\n*?[]\x00\x7f", "a%20b%0A%2A%3F%5B%5D%00%7F"),
        ("é😀", "%C3%A9%F0%9F%98%80"),
        ("\ud800", "%EF%BF%BD"),
        ("x" * 256, "x" * 256),
        ("x" * 257, "x" * 191 + "~" + sha256(b"x" * 257).hexdigest()),
        (" " * 86, ("%20" * 86)[:191] + "~" + sha256(b" " * 86).hexdigest()),
    ],
    ids=lambda text: ascii(str(text)[:12]),
)
def test_any_text_becomes_a_subject_that_snug_takes(server, text, subject):
    assert to_subject(text) == subject
    assert server.admin.check(server.plan(10), subject).remaining == 9
