import os

import pytest

from kit import Relay, Server

os.environ["no_proxy"] = ",".join(filter(None, ["127.0.0.1,localhost", os.environ.get("no_proxy")]))
for setting in ["SNUG_API_URL", "SNUG_API_TOKEN"]:
    os.environ.pop(setting, None)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("snug"))
    yield server
    server.stop()


@pytest.fixture
def own_server(tmp_path):
    """For a test that stops it."""
    server = Server(tmp_path)
    yield server
    server.stop()


@pytest.fixture
def lost():
    """What `snug` did not deliver."""
    return []


@pytest.fixture
def snug(server, lost):
    with server.client(on_undelivered=lost.append) as client:
        yield client


@pytest.fixture
def relay(server):
    with Relay(server) as relay:
        yield relay
        relay.open.set()
        relay.shutdown()


@pytest.fixture
def environment(server, monkeypatch):
    monkeypatch.setenv("SNUG_API_URL", server.url)
    monkeypatch.setenv("SNUG_API_TOKEN", server.token)


@pytest.fixture
def brief_retries(monkeypatch):
    monkeypatch.setattr("snug._transport.RETRY_SECONDS", 0.3)


@pytest.fixture
def anyio_backend():
    return "asyncio"
