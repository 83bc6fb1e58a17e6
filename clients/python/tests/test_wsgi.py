from uuid import UUID
from wsgiref.validate import validator

import pytest
from flask import Flask, request

from snug import by_address
from snug.wsgi import RateLimit


def calling(**options):
    app = Flask(__name__)
    app.testing = True
    app.wsgi_app = validator(RateLimit(validator(app.wsgi_app), **options))
    app.add_url_rule("/", "hello", lambda: str(request.environ["snug.slot"].decision.remaining))
    app.add_url_rule("/free", "free", lambda: "free")
    app.add_url_rule("/stream", "stream", lambda: iter(["one", "two"]))
    app.add_url_rule("/crash", "crash", lambda: 1 / 0)
    return app.test_client()


def test_a_slot_is_held_until_the_reply_ends_is_closed_or_fails(server, snug):
    plan = server.plan(slots=1)
    http = calling(plan=plan, subject=lambda _: "ada", snug=snug)
    with http.get("/stream") as reply:
        assert server.free_slots(plan) == 0
        assert (reply.text, server.free_slots(plan)) == ("onetwo", 1)
    with http.get("/stream"):
        assert server.free_slots(plan) == 0
    with pytest.raises(ZeroDivisionError):
        http.get("/crash")
    assert server.free_slots(plan) == 1


@pytest.mark.parametrize("subject", [42, UUID(int=1)])
def test_a_subject_and_a_cost_may_come_from_async_functions(server, snug, subject):
    async def user(_):
        return subject

    async def cost(_):
        return 2.5

    plan = server.plan(10)
    assert calling(plan=plan, subject=user, cost=cost, snug=snug).get("/", buffered=True).text == "7"
    assert server.api.peek(plan, subject=str(subject))["remaining"] == 7


def test_a_subject_that_falls_back_on_the_address_has_the_middlewares_proxies(server, snug):
    plan = server.plan(10)
    http = calling(plan=plan, subject=lambda environ: by_address(environ), trusted_proxies=["192.0.2.0/24"], snug=snug)
    for peer in ["192.0.2.1", "10.0.0.1"]:
        http.get("/", headers={"x-forwarded-for": "203.0.113.7"}, environ_base={"REMOTE_ADDR": peer}, buffered=True)
    assert [server.api.peek(plan, subject=each)["remaining"] for each in ["203.0.113.7", "10.0.0.1"]] == [9, 9]


def test_no_subject_and_no_cost_make_no_call(server, relay):
    for options in [{"subject": lambda _: None}, {"cost": 0}]:
        http = calling(plan="api", snug=server.client(url=relay.url), **options)
        assert http.get("/free", buffered=True).text == "free"
    assert relay.calls == 0


@pytest.mark.parametrize(
    "options",
    [
        {"subject": lambda _: object()},
        {"subject": lambda _: False},
        {"cost": lambda _: -0.5},
        {"cost": lambda _: float("nan")},
        {"cost": lambda _: "1"},
        {"cost": -1},
        {"trusted_proxies": "10.0.0.1"},
        {"trusted_proxies": ["a proxy"]},
    ],
)
def test_a_mistake_lets_no_one_through(server, snug, options):
    with pytest.raises((TypeError, ValueError), match=r"subject|cost|prox"):
        calling(plan=server.plan(), snug=snug, **options).get("/free")


def test_a_full_queue_is_a_503(server, snug, monkeypatch):
    monkeypatch.setattr("snug._checks.MOST_WAITING", 0)
    reply = calling(plan=server.plan(), snug=snug).get("/", buffered=True)
    assert (reply.status_code, reply.json["error"], reply.headers["retry-after"]) == (503, "unavailable", "1")
