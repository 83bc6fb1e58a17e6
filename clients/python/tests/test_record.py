import time
from datetime import UTC, datetime
from uuid import uuid4

import pytest

from kit import PATIENCE, until
from snug import Reason


def test_an_event_is_sent_without_a_flush_and_keeps_its_time(server, snug):
    metric = server.metric(dimensions=["model"])
    dimensions = {"model": "small"}
    snug.record(metric, 620, user="ada", dimensions=dimensions)
    recorded_by = datetime.now(UTC)
    dimensions["model"] = "changed"
    [event] = until(lambda: server.api.list_events(metric, user_id="ada")["events"])
    assert (event["units"], event["dimensions"]) == (620, {"model": "small"})
    assert datetime.fromisoformat(event["timestamp"]) <= recorded_by


def test_a_flush_sends_several_batches(server, snug, lost):
    metric = server.metric()
    for _ in range(2500):
        snug.record(metric, "0.1", user="ada")
    assert snug.flush(PATIENCE)
    assert (server.used(metric), lost) == (250, [])


def test_bad_events_take_no_others_with_them(server, lost):
    metric = server.metric(dimensions=["note"], quota={"hard_limit": 100})
    snug = server.client(token=server.token_for("ada"), on_undelivered=lost.append)
    bad = {
        "unknown": {"metric": "missing"},
        "over": {"metric": metric, "units": 500, "allow_overage": False},
        "forbidden": {"metric": metric, "user": "bo"},
        "not text": {"metric": object()},
        "not UTF-8": {"metric": metric, "dimensions": {"note": "\ud800"}},
        "huge": {"metric": metric, "dimensions": {"note": "x" * 5_000_000}},
    }
    for key, event in bad.items():
        snug.record(metric, 1)
        snug.record(**event, idempotency_key=key)
    snug.close(PATIENCE)
    assert [(each.event["idempotency_key"], each.reason) for each in lost] == [(key, Reason.REJECTED) for key in bad]
    assert server.used(metric) == len(bad)


def test_a_batch_whose_reply_is_lost_counts_once(server, relay, lost):
    metric = server.metric()
    relay.replies_to_lose = 1
    with server.client(url=relay.url, on_undelivered=lost.append) as snug:
        snug.record(metric, 5, user="ada")
    assert (relay.replies_to_lose, server.used(metric), lost) == (0, 5, [])


def test_a_full_buffer_hands_over_the_rest_at_once(own_server, lost):
    metric = own_server.metric()
    with own_server.client(buffer_size=3, on_undelivered=lost.append) as snug, own_server.frozen():
        for units in [1, 2, 4, 8, 16]:
            snug.record(metric, units, user="ada")
        assert [(each.event["units"], each.reason) for each in lost] == [(8, "buffer_full"), (16, "buffer_full")]
        assert not snug.flush(0.1)
    assert own_server.used(metric) == 7


def test_events_are_handed_over_when_retries_are_over(own_server, brief_retries, lost):
    own_server.stop()
    with own_server.client(on_undelivered=lost.append) as snug:
        snug.record("tokens", 1)
    assert [each.reason for each in lost] == [Reason.UNAVAILABLE]


def test_close_is_bounded_and_accounts_for_each_event(own_server, lost):
    snug = own_server.client(on_undelivered=lost.append)
    with own_server.frozen():
        snug.record("tokens", 1)
        started = time.monotonic()
        snug.close(0.2)
        assert time.monotonic() - started < 5
    snug.record("tokens", 2)
    assert [(each.event["units"], each.reason) for each in lost] == [(1, Reason.CLOSED), (2, Reason.CLOSED)]


def test_the_default_callback_logs_and_a_broken_one_stops_nothing(server, caplog):
    metric = server.metric()
    with server.client() as snug:
        snug.record("missing", 1)
    assert "not delivered (rejected" in caplog.text

    with server.client(on_undelivered=lambda _: 1 / 0) as snug:
        snug.record("missing", 1)
        snug.flush()
        snug.record(metric, 1, user="ada")
    assert "ZeroDivisionError" in caplog.text
    assert server.used(metric) == 1


def test_work_that_is_done_is_stored_past_a_limit(server, snug, lost):
    metric = server.metric(quota={"hard_limit": 100})
    snug.record(metric, 500, user="ada")
    assert snug.flush(PATIENCE)
    assert (server.used(metric), lost) == (500, [])


def test_a_user_may_be_an_integer_or_a_uuid_or_left_out(server, snug):
    metric, users = server.metric(), [0, 42, uuid4()]
    for user in users:
        snug.record(metric, 1, user=user)
        with snug.reserve(metric, 2, user=user) as hold:
            hold.add(metric, 2)
    snug.record(metric, 3)
    assert snug.flush(PATIENCE)
    assert [server.used(metric, str(user)) for user in [*users, "backend"]] == [3] * 4


@pytest.mark.parametrize("user", [None, "", " ", True, 4.0, b"ada", object()], ids=lambda user: type(user).__name__)
def test_a_user_that_names_no_one_is_never_the_tokens_owner(server, snug, user):
    metric = server.metric()
    for call in [snug.record, snug.reserve]:
        with pytest.raises((TypeError, ValueError), match="a user"):
            call(metric, 1, user=user)
    assert snug.flush(PATIENCE)
    assert server.used(metric, "backend") == 0
