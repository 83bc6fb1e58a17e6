"""Providers' usage: the table that is shared with TypeScript, and each way in which a stream can end."""

import asyncio
import json
import socket
from contextlib import contextmanager, nullcontext
from decimal import Decimal
from inspect import isawaitable

import anthropic
import anyio
import httpx
import httpx2
import openai
import pytest
from fastapi import FastAPI
from fastapi.responses import StreamingResponse

from kit import PATIENCE, ROOT, served, until
from providers import Provider
from snug import SnugError, usage
from snug._leases import Lease, held
from snug._threads import done

CASES = json.loads((ROOT / "clients/usage-cases.json").read_text())
BREAKS = (ConnectionError, openai.APIConnectionError, anthropic.APIConnectionError, httpx.HTTPError, httpx2.HTTPError)


def hows(row):
    if "api" not in row:
        return []
    return ["whole"] if "response" in row else ["stream"] if row["api"] == "gemini" else ["stream", "helper"]


def through_sdks(rows):
    calls = [pytest.param(row, how, id=f"{row['api']} {how}: {row['name']}") for row in rows for how in hows(row)]
    return pytest.mark.parametrize(("row", "how"), calls)


def case(name):
    return next(row for row in CASES if row["name"] == name)


UNFINISHED = case("a broken stream has its prompt, and its output is estimated")
ONE_OF_EACH = [
    case("a broken stream bills the caller's prompt"),
    case("a broken stream is estimated"),
    UNFINISHED,
    case("a broken stream bills its running totals"),
]


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider
        provider.shutdown()


@pytest.fixture
def metric(server):
    return server.metric(dimensions=["model", "kind", "service", "prompt"], price={"per_unit": "0.001"})


class Notes(Lease):
    """A hold that only notes what is added."""

    def __init__(self):
        super().__init__(lambda _: done(None))
        self.events = []

    def add(self, metric, units, dimensions):
        assert (metric, self._users > 0) == ("llm.tokens", True)
        self.events.append({"units": units, "dimensions": dimensions})


def as_table(events):
    return sorted((sorted(event["dimensions"].items()), event["units"]) for event in events)


def expected(row):
    return as_table(
        {"units": units, "dimensions": {name: group[name] for name in group if name != "tokens"} | {"kind": kind}}
        for group in row.get("events", [])
        for kind, units in group["tokens"].items()
    )


def stored(server, metric):
    until(lambda: server.reserved(metric) == 0)
    return as_table(server.api.list_events(metric, user_id="ada")["events"])


@contextmanager
def hold_that_expects(row, caplog):
    failure = pytest.raises((TypeError, ValueError), match=row["error"]) if "error" in row else nullcontext()
    with pytest.raises(BREAKS) if row.get("breaks") else failure, held(lambda: done(Notes())) as hold:
        yield hold
    assert as_table(hold.events) == expected(row)
    assert ("ended with no usage" in caplog.text) == row.get("warns", False)


async def awaited(reply):
    return await reply if isawaitable(reply) else reply


@pytest.mark.parametrize("row", CASES, ids=lambda row: row["name"])
def test_plain_json(row, caplog):
    def chunks():
        yield from row["chunks"]
        if row.get("breaks"):
            raise ConnectionError

    options = row.get("options", {})
    with hold_that_expects(row, caplog) as hold:
        if "response" in row:
            assert usage.track(row["response"], hold, **options) is row["response"]
            assert as_table(usage.events(row["response"], **options)) == expected(row)
        else:
            for passed, sent in zip(usage.track(chunks(), hold, **options), row["chunks"], strict=True):
                assert passed is sent


@through_sdks(CASES)
def test_a_sync_sdk(provider, row, how, caplog):
    provider.answer(row)
    with hold_that_expects(row, caplog) as hold:
        list(usage.track(provider.sync.call(row["api"], how), hold, **row.get("options", {})))


@pytest.mark.anyio
@through_sdks(CASES)
async def test_an_async_sdk(provider, row, how, caplog):
    provider.answer(row)
    with hold_that_expects(row, caplog) as hold:
        reply = usage.track(await awaited(provider.aio.call(row["api"], how)), hold, **row.get("options", {}))
        if how != "whole":
            async for _ in reply:
                pass


@through_sdks(ONE_OF_EACH)
def test_a_reader_that_leaves_closes_the_connection(provider, row, how):
    hung_up = provider.answer(row, stalls=True)
    stream = provider.sync.call(row["api"], how)
    with held(lambda: done(Notes())) as hold:
        chunks = usage.track(stream, hold, prompt_tokens=7)
    next(chunks)
    chunks.close()
    assert hung_up.wait(PATIENCE)
    assert "input" in [event["dimensions"]["kind"] for event in hold.events]


@pytest.mark.anyio
@through_sdks(ONE_OF_EACH)
async def test_a_reader_that_is_cancelled_closes_the_connection(provider, row, how):
    hung_up = provider.answer(row, stalls=True)
    stream = await awaited(provider.aio.call(row["api"], how))
    with held(lambda: done(Notes())) as hold, anyio.CancelScope() as scope:
        async for _ in usage.track(stream, hold, prompt_tokens=7):
            scope.cancel()
    assert await asyncio.to_thread(hung_up.wait, PATIENCE)
    assert "input" in [event["dimensions"]["kind"] for event in hold.events]


@pytest.mark.anyio
@pytest.mark.parametrize("sdks", ["sync", "aio"])
async def test_a_stream_that_is_never_read_is_closed(server, snug, provider, metric, sdks):
    hung_up = provider.answer(UNFINISHED, stalls=True)
    stream = await awaited(getattr(provider, sdks).call("anthropic", "stream"))
    with snug.reserve(metric, 10, user="ada") as hold:
        usage.track(stream, hold, metric=metric)
    assert await asyncio.to_thread(hung_up.wait, PATIENCE)
    assert stored(server, metric) == []


def test_a_helper_that_the_caller_entered_keeps_its_final_message(provider, caplog):
    provider.answer(row := case("the last usage replaces the first"))
    with hold_that_expects(row, caplog) as hold, provider.sync.call("anthropic", "helper") as stream:
        list(usage.track(stream, hold))
        assert stream.get_final_message().usage.output_tokens == 12


def test_a_budget_holds_the_worst_case_and_is_billed_the_usage(server, snug, provider, metric):
    provider.answer(row := case("cached tokens count toward the tier"))
    spend = server.metric(sources={"metrics": [metric], "measure": "cost"})
    with snug.reserve(spend, events=usage.worst_case("gpt", 33_000, 1000, metric=metric), user="ada") as hold:
        assert server.reserved(spend) == 34
        usage.track(provider.sync.call("chat", "whole"), hold, metric=metric)
    assert stored(server, metric) == expected(row)
    assert server.used(spend) == Decimal("32.002")


def test_the_worst_case_has_the_dimensions_of_the_usage():
    group = {"model": "gpt", "service": "flex", "prompt": "over_128k", "tokens": {"input": 128_001, "output": 9}}
    assert as_table(usage.worst_case("gpt", 128_001, 9, service="flex")) == expected({"events": [group]})
    with pytest.raises(TypeError, match="max_output_tokens"):
        usage.worst_case("gpt", 1, None)


def test_a_caller_that_leaves_a_streamed_reply_is_billed(server, provider, metric):
    hung_up = provider.answer(UNFINISHED, stalls=True)
    app, snug = FastAPI(), server.async_client()

    @app.get("/")
    async def reply():
        async with snug.reserve(metric, 500, user="ada") as hold:
            chunks = usage.track(provider.aio.call("anthropic", "helper"), hold, metric=metric)
            return StreamingResponse(chunk.text async for chunk in chunks if chunk.type == "text")

    with served(app) as url:
        with socket.create_connection(("127.0.0.1", httpx.URL(url).port), PATIENCE) as connection:
            connection.sendall(b"GET / HTTP/1.1\r\nhost: test\r\n\r\n")
            until(lambda: b"Snug" in connection.recv(4096))
            assert server.reserved(metric) == 500
        assert stored(server, metric) == expected(UNFINISHED)
        assert hung_up.wait(PATIENCE)


@pytest.mark.anyio
async def test_a_task_that_is_cancelled_between_chunks_is_billed(server, provider, metric):
    provider.answer(UNFINISHED, stalls=True)
    has_text = asyncio.Event()

    async def read(snug):
        async with snug.reserve(metric, 500, user="ada") as hold:
            async for chunk in usage.track(await provider.aio.call("anthropic", "stream"), hold, metric=metric):
                if chunk.type == "content_block_delta":
                    has_text.set()
                    await asyncio.Event().wait()

    async with server.async_client() as snug:
        task = asyncio.create_task(read(snug))
        await asyncio.wait_for(has_text.wait(), PATIENCE)
        task.cancel()
        await asyncio.wait([task])
    assert stored(server, metric) == expected(UNFINISHED)


def test_a_block_that_raises_bills_what_was_read_and_ends_the_stream(server, snug, metric):
    with pytest.raises(KeyError), snug.reserve(metric, 500, user="ada") as hold:
        chunks = usage.track(iter(UNFINISHED["chunks"] * 2), hold, metric=metric)
        for _ in UNFINISHED["chunks"]:
            next(chunks)
        raise KeyError
    with pytest.raises(SnugError, match="hold has ended"):
        next(chunks)
    assert stored(server, metric) == expected(UNFINISHED)


def test_a_client_records_with_no_hold(server, snug, provider, metric):
    provider.answer(UNFINISHED)
    with pytest.raises(BREAKS):
        list(usage.track(provider.sync.call("anthropic", "stream"), snug, user="ada", metric=metric))
    snug.flush()
    assert stored(server, metric) == expected(UNFINISHED)


def test_a_mistake_is_refused_before_anything_is_read(snug):
    with pytest.raises(ValueError, match="user cannot be None"):
        usage.track(iter([]), snug, user=None)
    with pytest.raises(TypeError, match="a hold has its own"):
        usage.track(iter([]), Notes(), user="ada")
    with pytest.raises(TypeError, match="this str is not a response"):
        usage.track("{}", snug)
    with pytest.raises(TypeError, match="pass it to `track`"):
        usage.events(iter([]))
