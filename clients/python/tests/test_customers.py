import time
from datetime import UTC, datetime
from decimal import Decimal
from wsgiref.util import setup_testing_defaults

import pytest

from kit import PATIENCE, unique, until
from snug import ApiError, QuotaExceeded, RateLimited, Reason
from snug.wsgi import RateLimit


def package(server, **fields):
    return server.api.create_package({"id": unique(), **fields})["id"]


def code_of(call, *arguments):
    with pytest.raises(ApiError) as refused:
        call(*arguments)
    return refused.value.code


@pytest.fixture
def acme():
    return unique()


@pytest.fixture
def plan(server, acme):
    """It follows subscriptions, and has found that `acme` is suspended."""
    plan = server.plan(10_000, customer_prefix="")
    assert server.admin.check(plan, acme, cost=5000).allowed
    server.api.update_customer(acme, {"suspended": True})
    until(lambda: not server.api.check(plan, {"subject": acme})["allowed"])
    return plan


def test_a_sign_up_bills_its_fee_and_gives_its_features(server, snug, acme):
    pro = package(server, fee=Decimal("19.99"), seat_fee="0.10", features={"large-model": True, "projects": 10})
    assert snug.subscribe(acme, pro, dry_run=True)["statements"][0]["total"] == Decimal("20.09")
    [statement] = snug.subscribe(acme, pro, seats=3)["statements"]
    assert (statement["number"], statement["total"], statement["lines"][0]["seats"]) == (1, Decimal("20.29"), 3)
    assert snug.customer(acme)["features"] == {"large-model": True, "projects": 10}
    assert [each["id"] for each in snug.api.list_customers(package=pro)["customers"]] == [acme]
    assert snug.api.upcoming(acme)["statements"][0]["total"] == Decimal("20.29")
    payment = {"status": "paid", "reference": "in_1"}
    assert snug.api.update_statement(statement["id"], {"payment": payment})["payment"] == payment

    assert snug.cancel_subscription(acme)["subscription"]["pending"]["package"] is None
    ended = snug.cancel_subscription(acme, when="now", prorate=False)
    assert (ended["subscription"], ended["features"], ended["statements"]) == (None, {}, [])


@pytest.mark.anyio
async def test_the_async_client_has_the_same_verbs(server, acme):
    pro = package(server, fee=20, features={"support": "email"})
    async with server.async_client() as snug:
        joined = await snug.subscribe(acme, pro, billing_anchor=datetime(2025, 1, 15, 12, tzinfo=UTC))
        assert joined["subscription"]["cycle_end"].endswith("-15T12:00:00Z")
        assert (await snug.customer(acme))["features"] == {"support": "email"}
        assert (await snug.cancel_subscription(acme, when="now"))["subscription"] is None


def test_a_change_whose_reply_is_lost_is_made_once(server, relay, acme):
    pro = package(server, fee=20)
    with server.client(url=relay.url) as snug:
        relay.replies_to_lose = 1
        assert snug.subscribe(acme, pro)["subscription"]["package"] == pro
        relay.replies_to_lose = 1
        assert snug.cancel_subscription(acme, when="now", prorate=False)["subscription"] is None
    assert relay.calls == 4
    assert [each["total"] for each in server.api.list_statements(user_id=acme)["statements"]] == [20]


def test_packages_have_versions_and_refusals_have_codes(server, snug, acme):
    pro, trial = package(server, fee=20), package(server, trial={"days": 14})
    assert snug.api.update_package(pro, {"fee": 25})["version"] == 2
    assert snug.api.migrate_package(pro)["version"] == 2
    assert snug.api.list_packages(q=pro)["packages"] == [snug.api.get_package(pro)]
    snug.api.delete_package(pro)
    assert code_of(snug.subscribe, acme, pro) == "package_not_found"
    snug.subscribe(acme, trial)
    assert code_of(snug.api.delete_package, trial) == "package_in_use"
    snug.cancel_subscription(acme)
    assert code_of(snug.subscribe, acme, trial) == "trial_used"


def test_a_charge_is_voided(snug, acme):
    charge = {"user_id": acme, "idempotency_key": "k"}
    snug.api.create_charge({**charge, "amount": "2.50", "description": "Setup"})
    voided = snug.api.void_charge(charge)["charge"]
    assert (voided["voided"], voided["amount"]) == (True, Decimal("2.50"))


def test_a_fraction_in_metadata_stays_a_number(snug, acme):
    read = snug.api.update_customer(acme, {"metadata": {"shares": [0.1, "0.1", None]}})["metadata"]
    assert read == {"shares": [Decimal("0.1"), "0.1", None]}
    assert snug.api.update_customer(acme, {"metadata": read})["metadata"] == read
    with pytest.raises(ValueError, match="would be rounded"):
        snug.api.update_customer(acme, {"metadata": {"share": Decimal("0.12345678901234567890123")}})


def test_nothing_waits_for_a_suspended_customer(server, relay, plan, acme):
    started = time.monotonic()
    with server.client(url=relay.url) as snug:
        denial = snug.check(plan, acme, wait=PATIENCE)
        with pytest.raises(RateLimited, match="suspended"), snug.slot(plan, acme, wait=PATIENCE):
            pass
    assert (denial.allowed, denial.reason, denial.retry_after_ms, denial.waited) == (False, "suspended", None, 0)
    assert relay.calls <= 2
    assert time.monotonic() - started < PATIENCE


def test_a_suspension_is_remembered_for_a_second_even_in_an_outage(server, relay, plan, acme):
    with server.client(url=relay.url) as snug:
        assert {snug.check(plan, acme).reason for _ in range(20)} == {"suspended"}
        assert relay.calls < 10
        relay.is_cut = True
        time.sleep(1)
        assert snug.check(plan, acme).degraded
        relay.is_cut = False
        server.api.update_customer(acme, {"suspended": False})
        assert until(lambda: (decision := snug.check(plan, acme)).allowed and decision).reason is None


def test_middleware_names_no_time_to_a_suspended_customer(snug, plan, acme):
    environ, replies = {}, []
    setup_testing_defaults(environ)
    app = RateLimit(None, plan=plan, snug=snug, subject=lambda _: acme, max_wait=PATIENCE)
    body = b"".join(app(environ, lambda status, headers, *_: replies.append((status, dict(headers)))))
    [(status, headers)] = replies
    assert (status, headers.get("retry-after")) == ("429 Too Many Requests", None)
    assert b"this customer is suspended" in body


def test_the_meter_refuses_a_suspended_customer_all_but_overage(server, snug, lost, acme):
    metric = server.metric()
    snug.api.update_customer(acme, {"suspended": True})
    assert snug.api.check_quota(metric, {"user_id": acme})["reason"] == "suspended"
    with pytest.raises(QuotaExceeded) as refused, snug.reserve(metric, 1, user=acme):
        pass
    assert refused.value.reason == "suspended"

    snug.record(metric, 5, user=acme)
    snug.record(metric, 7, user=acme, allow_overage=False)
    assert snug.flush()
    assert [(each.event["units"], each.reason, each.detail) for each in lost] == [(7, Reason.REJECTED, "suspended")]
    assert server.used(metric, acme) == 5
