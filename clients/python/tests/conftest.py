import os
import resource
import subprocess
import sys

import pytest

from kit import PATIENCE, ROOT, Relay, Server

os.environ["no_proxy"] = ",".join(filter(None, ["127.0.0.1,localhost", os.environ.get("no_proxy")]))
for setting in ["SNUG_API_URL", "SNUG_API_TOKEN"]:
    os.environ.pop(setting, None)
# For a burst's sockets.
_soft, _hard = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (max(_soft, 4096), _hard))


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


@pytest.fixture(scope="session")
def installed(server, tmp_path_factory):
    """The environment of a process that has the package from a wheel, and a key as the README makes it."""
    folder = tmp_path_factory.mktemp("installed")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", folder, ROOT / "clients/python"], check=True)
    key = server.api.create_key({"name": "my-app", "access": "use", "scopes": ["meter:delegate"]})
    return {
        "CHECK_TIMEOUT": str(PATIENCE),
        **os.environ,
        "PYTHONPATH": str(folder),
        "INSTALLED_IN": str(folder),
        # A name, since resolving one is what Python makes hard at exit.
        "SNUG_API_URL": f"http://localhost:{server.port}",
        "SNUG_API_TOKEN": key["secret"],
    }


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
