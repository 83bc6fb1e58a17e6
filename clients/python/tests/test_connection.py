"""Connections, proxies and tokens."""

import asyncio
import socket
import ssl

import pytest
import trustme

from kit import PATIENCE, Relay, until
from snug import ApiError, NoToken, Unavailable, _checks


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context, which the client trusts."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", "snug.test").configure_cert(context)
    return context


@pytest.fixture
def set_proxy(monkeypatch):
    def set_proxy(url):
        for name in ["no_proxy", "NO_PROXY"]:
            monkeypatch.delenv(name, raising=False)
        for name in ["http_proxy", "https_proxy", "all_proxy"]:
            monkeypatch.setenv(name, url)

    return set_proxy


def test_a_connection_that_opens_too_slowly_is_finished_and_used_by_the_next(server, tls):
    plan = server.plan()
    with Relay(server, tls) as relay:
        relay.open.clear()
        snug = server.client(url=relay.url, check_timeout=0.5)
        assert [snug.check(plan, "ada").degraded for _ in range(2)] == [True, True]
        relay.open.set()
        assert (snug.check(plan, "ada").remaining, relay.connections) == (9, 1)


def test_a_certificate_is_checked(server, tls):
    with Relay(server, tls) as relay, pytest.raises(Unavailable, match="mismatch"):
        server.client(url=relay.url.replace("127.0.0.1", "localhost")).api.list_plans()


def test_a_check_that_fails_on_a_kept_connection_is_sent_again_and_charged_once(server, relay):
    plan, snug = server.plan(10), server.client(url=relay.url)
    snug.check(plan, "ada")
    relay.replies_to_lose = 1
    assert (snug.check(plan, "ada").remaining, relay.calls, server.checks(plan)) == (8, 3, 2)


def test_one_that_went_without_a_key_is_not(server, relay, monkeypatch):
    monkeypatch.setattr(_checks, "KEYS_A_SECOND", 0)
    plan, snug = server.plan(10), server.client(url=relay.url)
    snug.check(plan, "ada")
    relay.replies_to_lose = 1
    assert (snug.check(plan, "ada").degraded, relay.calls, server.checks(plan)) == (True, 2, 2)


def test_a_connection_that_snug_has_closed_is_not_used(own_server):
    snug = own_server.client()
    snug.api.list_plans()
    own_server.stop()
    own_server.start()
    assert snug.api.list_plans()["plans"] == []


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_loopback_never_goes_through_a_proxy(server, relay, set_proxy, host):
    set_proxy(relay.url)
    assert server.client(url=f"http://{host}:{server.port}").check(server.plan(), "ada").remaining == 9
    assert relay.connections == 0


def test_another_host_does(server, relay, set_proxy):
    set_proxy(relay.url)
    assert server.client(url="http://snug.test").check(server.plan(), "ada").remaining == 9


def test_tls_goes_through_a_proxys_tunnel(server, tls, set_proxy):
    heard = []

    class Tunnel:
        def wrap_socket(self, caller: socket.socket, **options):
            with caller.makefile("rb") as lines:
                heard.extend(iter(lines.readline, b"\r\n"))
            caller.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            return tls.wrap_socket(caller, **options)

    with Relay(server, Tunnel()) as relay:
        set_proxy(relay.url.replace("https://", "http://ada:p%40ss@"))
        assert server.client(url="https://snug.test").check(server.plan(), "ada").remaining == 9
    assert heard[0].startswith(b"CONNECT snug.test:443 ")
    assert b"proxy-authorization: Basic YWRhOnBAc3M=\r\n" in heard


def test_a_token_that_lapses_is_renewed_for_checks_and_events(server, lost):
    plan, metric, keys = server.plan(), server.metric(), []

    def token():
        keys.append(server.api.create_key({"name": "app", "access": "use", "scopes": ["meter:delegate"]}))
        return keys[-1]["secret"]

    def lapse():
        server.api.revoke_key(keys[-1]["id"])
        until(lambda: is_refused(keys[-1]["secret"]))

    def is_refused(secret):
        try:
            server.client(token=secret).api.list_plans()
        except ApiError as error:
            return error.status == 401

    snug = server.client(token=token, on_undelivered=lost.append)
    assert ([snug.check(plan, "ada").remaining for _ in range(2)], len(keys)) == ([9, 8], 1)
    lapse()
    assert (snug.check(plan, "ada").remaining, len(keys)) == (7, 2)
    lapse()
    snug.record(metric, 1, user="ada")
    snug.close(PATIENCE)
    assert (server.used(metric), lost, len(keys)) == (1, [], 3)


@pytest.mark.anyio
async def test_an_async_token_is_asked_in_the_callers_loop_and_once_for_all(server):
    plan, loops = server.plan(1000), []

    async def token():
        loops.append(asyncio.get_running_loop())
        return "lapsed" if len(loops) == 1 else server.token

    snug = server.async_client(token=token)
    decisions = await asyncio.gather(*(snug.check(plan, "ada") for _ in range(500)))
    assert min(each.remaining for each in decisions) == 500
    assert loops == [asyncio.get_running_loop()] * 2


def test_a_token_that_stays_wrong_or_fails_opens_no_gate(server):
    plan, answers = server.plan(), iter(["wrong", "still wrong", None, server.token])
    snug = server.client(token=lambda: next(answers))
    with pytest.raises(ApiError, match="401"):
        snug.check(plan, "ada")
    with pytest.raises(NoToken):
        snug.check(plan, "ada")
    assert snug.check(plan, "ada").remaining == 9
