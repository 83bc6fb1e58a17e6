"""A slot or a hold that is handed to a stream ends with it."""

import asyncio
import socket

import httpx
import pytest
from fastapi import FastAPI
from fastapi.responses import StreamingResponse

from kit import PATIENCE, served, until
from snug import SnugError


@pytest.fixture
def plan(server):
    return server.plan(slots=1)


@pytest.fixture
def metric(server):
    return server.metric()


@pytest.mark.parametrize(("read", "billed"), [(list, 3), (next, 1), (id, 0)], ids=["whole", "in part", "never"])
@pytest.mark.parametrize("is_closed", [True, False], ids=["closed", "dropped"])
def test_a_stream_ends_them_however_it_ends(server, snug, plan, metric, read, billed, is_closed):
    def words(hold):
        for word in ["snug", "as", "a bug"]:
            hold.add(metric, 1)
            yield word

    with snug.slot(plan, "ada") as slot, snug.reserve(metric, 10, user="ada") as hold:
        stream = slot.stream(hold.stream(words(hold)))
    assert (server.free_slots(plan), server.reserved(metric)) == (0, 10)
    read(stream)
    if is_closed:
        stream.close()
    else:
        del stream
    until(lambda: (server.free_slots(plan), server.reserved(metric)) == (1, 0))
    assert server.used(metric) == billed
    with pytest.raises(SnugError, match="ended"):
        slot.stream([])


def test_a_block_that_raises_keeps_nothing_for_its_stream(server, snug, plan):
    with pytest.raises(KeyError), snug.slot(plan, "ada") as slot:
        stream = slot.stream(["never sent"])
        raise KeyError
    assert server.free_slots(plan) == 1
    assert list(stream) == ["never sent"]


@pytest.mark.parametrize("caller", ["reads it all", "leaves", "stops reading, and leaves"])
def test_a_streamed_reply_ends_them(server, plan, metric, caller):
    app, snug = FastAPI(), server.async_client()
    chunk = b"x" * (20_000_000 if "stops" in caller else 1)

    async def words(hold):
        try:
            for _ in range(3):
                yield chunk
            if caller != "reads it all":
                await asyncio.Event().wait()
        finally:
            hold.add(metric, 3)

    @app.get("/")
    async def reply():
        async with snug.slot(plan, "ada") as slot, snug.reserve(metric, 10, user="ada") as hold:
            return StreamingResponse(slot.stream(hold.stream(words(hold))))

    with served(app) as url:
        if caller == "reads it all":
            assert httpx.get(url, timeout=PATIENCE).content == b"xxx"
        else:
            with socket.create_connection(("127.0.0.1", httpx.URL(url).port)) as connection:
                connection.sendall(b"GET / HTTP/1.1\r\nhost: test\r\n\r\n")
                connection.recv(100)
                assert (server.free_slots(plan), server.reserved(metric)) == (0, 10)
        until(lambda: (server.free_slots(plan), server.reserved(metric)) == (1, 0))
    assert server.used(metric) == 3
