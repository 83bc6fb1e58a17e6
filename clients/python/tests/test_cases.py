"""Every row of the table that the three clients share."""

import asyncio
import json
import socket
import time
from collections import Counter
from http.client import HTTPConnection, HTTPResponse

import pytest

from hosting import hosted
from kit import PATIENCE, ROOT, unique, until
from snug import by_address
from snug._subjects import to_preflight_subject, to_subject

CASES = json.loads((ROOT / "clients/cases.json").read_text())
HOSTS = {
    "FastAPI in uvicorn, on a Unix socket behind nginx": ("uvicorn on_fastapi:app --no-access-log", True),
    "Flask in gunicorn's threads, on TCP": ("gunicorn on_flask:app --threads 32 --worker-connections 2000", False),
    "Django in gunicorn's gevent, on a Unix socket behind nginx": ("gunicorn on_django:app -k gevent", True),
}


def rows(section):
    return pytest.mark.parametrize("row", CASES[section], ids=lambda row: row.get("name") or ascii(row["text"][:12]))


def test_no_section_is_left_out():
    assert set(CASES) == {"addresses", "subjects", "requests"}


@rows("addresses")
def test_addresses(row):
    peer, lines = row["peer"], row["forwarded_for"]
    scope = {"client": peer and (peer, 4711), "headers": [(b"x-forwarded-for", line.encode()) for line in lines]}
    environ = {"REQUEST_METHOD": "GET", "REMOTE_ADDR": peer or "", "HTTP_X_FORWARDED_FOR": ",".join(lines)}
    assert [by_address(each, row.get("trusted_proxies")) for each in (scope, environ)] == [row["address"]] * 2


@rows("subjects")
def test_subjects(row):
    assert (to_preflight_subject if row.get("preflight") else to_subject)(row["text"]) == row["subject"]


@pytest.fixture(scope="module", params=HOSTS)
def host(request, installed):
    command, behind_nginx = HOSTS[request.param]
    with hosted(command, installed, behind_nginx=behind_nginx) as host:
        yield host


@rows("requests")
def test_requests(row, host, server, relay, tmp_path):
    plans = [server.api.create_plan({"id": unique(), **plan})["id"] for plan in row["plans"]]
    steps = Steps(host, relay, plans, row.get("max_wait_ms", 0), tmp_path / "gate")
    for step in row["steps"]:
        getattr(steps, step["do"])(**{name: value for name, value in step.items() if name != "do"})


class Steps:
    def __init__(self, host, relay, plans, max_wait_ms, gate):
        self._address = ("127.0.0.1", host.port)
        self._relay = relay
        self._gate = gate
        self._headers = {"host": "test", "x-snug": relay.url, "x-plans": " ".join(plans), "connection": "close"}
        self._headers["x-max-wait-ms"] = str(max_wait_ms)

    def request(self, status, error=None, headers=None, **request):
        releases = self._relay.releases
        reply, body = self._send(**request)
        assert reply.status == status, body
        if error:
            assert (json.loads(body)["error"], set(json.loads(body))) == (error, {"error", "message"})
        for name, value in (headers or {}).items():
            assert reply.getheader(name) is not None if value == "*" else reply.getheader(name) == value
        if "give_back" in request:
            until(lambda: self._relay.releases > releases)

    def hold(self):
        self._held = socket.create_connection(self._address, PATIENCE)
        self._held.sendall(self._written({"x-forwarded-for": "203.0.113.7", "x-gate": self._gate}))
        until(self._gate.with_suffix(".reached").exists)

    def leave(self):
        self._held.close()
        # Time in which a slot that is freed too early would be.
        time.sleep(0.2)

    def finish(self):
        self._gate.touch()
        if self._held.fileno() >= 0:
            with self._held, HTTPResponse(self._held) as reply:
                reply.begin()
                assert reply.status == 200
        until(lambda: self._send()[0].status == 200)

    def burst(self, requests, callers, admitted):
        async def status(index):
            reader, writer = await asyncio.open_connection(*self._address)
            writer.write(self._written({"x-forwarded-for": f"203.0.113.{index % callers}"}))
            reply = await reader.read()
            writer.close()
            return int(reply.split()[1])

        async def at_once():
            return await asyncio.wait_for(asyncio.gather(*map(status, range(requests))), PATIENCE * 2)

        assert Counter(asyncio.run(at_once())) == {200: admitted, 429: requests - admitted}

    def flood(self, seconds, most_calls):
        before, started = self._relay.calls, time.monotonic()
        while time.monotonic() - started < seconds:
            self.request(429)
        # A busy machine can make the last request late.
        assert self._relay.calls - before <= most_calls + int(time.monotonic() - started - seconds)

    def cut(self):
        self._relay.is_cut = True

    def _written(self, headers):
        lines = [f"{name}: {value}\r\n" for name, value in {**self._headers, **headers}.items()]
        return f"GET / HTTP/1.1\r\n{''.join(lines)}\r\n".encode()

    def _send(self, caller="203.0.113.7", cost=1, preflight=False, give_back=None):
        sent = {**self._headers, "x-forwarded-for": caller, "x-cost": str(cost)}
        if preflight:
            sent |= {"origin": "https://example.com", "access-control-request-method": "POST"}
        if give_back:
            sent["x-give-back"] = str(give_back)
        connection = HTTPConnection(*self._address, timeout=PATIENCE)
        connection.request("OPTIONS" if preflight else "GET", "/", headers=sent)
        with connection.getresponse() as reply:
            return reply, reply.read()
