import subprocess
import sys
import time
from datetime import UTC, datetime
from textwrap import dedent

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
        "over": {"metric": metric, "units": 500},
        "forbidden": {"metric": metric, "user": "bo"},
        "not text": {"metric": metric, "user": object()},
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


SCRIPTS = {
    "sync": """
        Snug().record(METRIC, 3, user="ada")
    """,
    "async": """
        async def main():
            AsyncSnug().record(METRIC, 3, user="ada")
        asyncio.run(main())
    """,
    "thread that outlives the main one": """
        snug = Snug()
        def work():
            threading.main_thread().join()
            with snug.reserve(METRIC, 3, user="ada") as hold:
                hold.add(METRIC, 3)
        Snug().api.list_plans()
        threading.Thread(target=work).start()
    """,
    "Ctrl-C": """
        with contextlib.suppress(KeyboardInterrupt), Snug().reserve(METRIC, 9, user="ada") as hold:
            hold.add(METRIC, 3)
            signal.signal(signal.SIGINT, signal.default_int_handler)
            signal.raise_signal(signal.SIGINT)
    """,
    "fork": """
        snug = Snug(on_undelivered=sys.exit)
        snug.api.list_plans()
        snug.record(METRIC, 1, user="ada")
        if os.fork() == 0:
            snug.api.list_plans()
            snug.record(METRIC, 2, user="ada")
        else:
            assert os.wait()[1] == 0
    """,
}


@pytest.mark.parametrize("script", SCRIPTS)
def test_usage_is_sent_as_the_interpreter_exits(server, environment, monkeypatch, script):
    metric = server.metric()
    # A name, since resolving one is what Python makes hard at exit.
    monkeypatch.setenv("SNUG_API_URL", f"http://localhost:{server.port}")
    head = f"import asyncio, contextlib, os, signal, sys, threading\nfrom snug import *\nMETRIC = {metric!r}\n"
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", head + dedent(SCRIPTS[script])]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert (ran.returncode, ran.stderr, server.used(metric)) == (0, "", 3)
