"""Whatever happens to the bridge, to Stripe or to Snug's database, a statement is invoiced once."""

import itertools
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from decimal import Decimal

import pytest
from stripe import StripeError

from fake_stripe import Fault
from stripe_kit import Killed
from stripe_kit import world as world


class At:
    """Does something at one call, counted from 0."""

    def __init__(self, step, action):
        self.left, self.action = step, action

    def __call__(self, *_):
        self.left -= 1
        return self.action() if self.left == -1 else None


def every_step(at_least):
    """Yields an `At` for each call in turn, until the work ends before that call."""
    for step in itertools.count():
        hook = At(step, None)
        yield hook
        if hook.left >= 0:
            assert step >= at_least
            return


def kill():
    raise Killed


def assert_invoiced_once(world, customer, statement, cents=1000):
    invoice = world.invoice(statement)
    assert (invoice["total"], [invoice["customer"]]) == (cents, world.made_for(customer))


@contextmanager
def restored_afterwards(server):
    data, backup = server.folder / "data", server.folder / "backup"
    server.stop()
    shutil.copytree(data, backup)
    server.start()
    yield
    server.stop()
    shutil.rmtree(data)
    backup.rename(data)
    server.start()


def test_a_kill_at_any_call_and_a_retry_after_the_keys_expire(world, monkeypatch):
    monkeypatch.setattr("snug.stripe._invoices.LINES_PER_CALL", 1)
    for hook in every_step(at_least=20):
        hook.action = kill
        statement = world.statement(acme := world.customer(), "4", "6")
        with suppress(Killed):
            world.bridge(hook).sync(statement)
        world.stripe.expire_keys()
        world.bridge().sync(statement)
        assert_invoiced_once(world, acme, statement)
    assert world.drafts()
    assert (world.bridge().catch_up(), world.drafts()) == (0, [])


@pytest.mark.parametrize("fault", Fault, ids=lambda fault: fault.name)
def test_a_fault_at_any_call_to_stripe(world, fault):
    bridge = world.bridge()
    for hook in every_step(at_least=12):
        hook.action, world.stripe.fault = lambda: fault, hook
        statement = world.statement(acme := world.customer(), "10")
        with suppress(StripeError):
            bridge.sync(statement)
        world.stripe.fault = lambda _: None
        bridge.sync(statement)
        assert_invoiced_once(world, acme, statement)
    assert (bridge.catch_up(), world.drafts()) == (0, [])


def test_500s_that_every_shared_key_replays_delay_no_invoice(world):
    statement, bridge = world.statement("acme", "10"), world.bridge()
    world.stripe.fault = lambda call: Fault.ERROR_BEFORE if call == "POST /v1/customers" else None
    assert bridge.catch_up() == 1
    world.stripe.fault = lambda _: None
    assert bridge.catch_up() == 0
    assert_invoiced_once(world, "acme", statement)


def test_a_customer_that_was_made_just_before_a_kill_is_found_behind_many_others(world):
    statement = world.statement("acme", "10")
    with pytest.raises(Killed):
        world.bridge(lambda: world.account.customers and kill()).sync(statement)
    for _ in range(150):
        world.account.create_customer()
    world.stripe.expire_keys()
    world.bridge().sync(statement)
    assert_invoiced_once(world, "acme", statement)


def test_a_second_bridge_overtakes_at_any_call_and_the_first_goes_on_a_day_later(world):
    other = world.bridge()
    for hook in every_step(at_least=20):
        statement = world.statement(acme := world.customer(), "10")
        hook.action = lambda statement=statement: (other.sync(statement), world.stripe.expire_keys())
        world.bridge(hook).sync(statement)
        assert_invoiced_once(world, acme, statement)
        assert world.drafts() == []


def test_a_payment_overtakes_the_news_of_a_failure_at_any_call(world):
    other = world.bridge(suspend=True)
    for hook in every_step(at_least=10):
        other.sync(statement := world.statement(acme := world.customer(), "10"))
        world.account.decline(invoice := world.invoice(statement)["id"])
        hook.action = lambda invoice=invoice, statement=statement: (world.account.pay(invoice), other.sync(statement))
        world.bridge(hook, suspend=True).sync(statement)
        assert (world.status(statement), world.is_suspended(acme)) == (
            ("paid", False) if hook.left < 0 else ("failed", True)
        )


def test_a_person_who_suspends_at_any_call_before_the_bridge_does_is_not_overruled(world):
    other = world.bridge(suspend=True)
    for hook in every_step(at_least=10):
        other.sync(statement := world.statement(acme := world.customer(), "10"))
        world.account.decline(invoice := world.invoice(statement)["id"])
        were_first = []

        def suspend(acme=acme, were_first=were_first):
            were_first.append(not world.is_suspended(acme))
            world.api.update_customer(acme, {"suspended": True})

        hook.action = suspend
        world.bridge(hook, suspend=True).sync(statement)
        world.account.pay(invoice)
        other.sync(statement)
        assert world.is_suspended(acme) == any(were_first)


def test_a_customer_is_resumed_after_a_kill_at_any_call(world):
    other = world.bridge(suspend=True)
    for hook in every_step(at_least=8):
        hook.action = kill
        other.sync(statement := world.statement(acme := world.customer(), "10"))
        world.account.decline(invoice := world.invoice(statement)["id"])
        other.sync(statement)
        world.account.pay(invoice)
        with suppress(Killed):
            world.bridge(hook, suspend=True).sync(statement)
        assert other.catch_up() == 0
        assert (world.status(statement), world.is_suspended(acme)) == ("paid", False)


def test_after_a_restore_nothing_is_invoiced_again_and_a_difference_is_billed_once(world):
    bridge = world.bridge()
    kept, same, less, more, cut_short = users = [world.customer() for _ in range(5)]
    statements = [world.statement(kept, "10")]
    with restored_afterwards(world.server):
        statements += [world.statement(user, "10") for user in [same, less, more]]
        assert bridge.catch_up() == 0
        for statement in statements:
            world.account.pay(world.invoice(statement)["id"])
        statements.append(world.statement(cut_short, "10"))
        world.stripe.fault = lambda call: Fault.ERROR_BEFORE if call.endswith("/finalize") else None
        assert bridge.catch_up() == 1
        world.stripe.fault = lambda _: None
    world.stripe.expire_keys()

    # Stripe's news can come before the period closes again.
    bridge.sync(statements[1])
    closed_again = {same: ["3", "7"], less: ["6"], more: ["12.50"], cut_short: ["11"]}
    assert [world.statement(user, *amounts) for user, amounts in closed_again.items()] == statements[1:]
    for hook in every_step(at_least=8):
        hook.action = kill
        with suppress(Killed):
            world.bridge(hook).sync(statements[2])
        if world.status(statements[2]) == "paid":
            break
    assert bridge.catch_up() == 0
    assert [world.status(each) for each in statements] == ["paid"] * 4 + ["open"]

    for user, first, next_cents in zip(users, statements, [2000, 2000, 1600, 2250, 2100], strict=True):
        bridge.sync(second := world.statement(user, "20", month=2))
        assert_invoiced_once(world, user, first)
        assert_invoiced_once(world, user, second, next_cents)


@pytest.mark.parametrize("seed", [1, 2])
def test_three_bridges_under_random_faults(world, seed):
    """The seed decides each bridge's kills and the run of faults, but not how the threads interleave."""
    chance = random.Random(seed)
    users = [world.customer() for _ in range(4)]
    cents = {(user, month): chance.randint(-500, 5000) or 1 for month in [1, 2, 3] for user in users}
    statements = {key: world.statement(key[0], Decimal(each).scaleb(-2), month=key[1]) for key, each in cents.items()}

    def fault(_):
        if chance.random() < 0.02:
            world.stripe.expire_keys()
        return chance.choice(list(Fault)) if chance.random() < 0.15 else None

    def work(name):
        own = random.Random(f"{seed} {name}")
        bridge = world.bridge(lambda: own.random() < 0.03 and kill(), suspend=True)
        for statement in [*statements.values()] * 3:
            with suppress(Killed, StripeError):
                bridge.sync(statement)
            with world.account.lock:
                for invoice in world.account.finalized(statement):
                    if invoice["status"] == "open" and own.random() < 0.3:
                        own.choice([world.account.pay, world.account.decline])(invoice["id"])

    world.stripe.fault = fault
    with ThreadPoolExecutor() as threads:
        list(threads.map(work, range(3)))
    world.stripe.fault = lambda _: None
    assert (world.bridge(suspend=True).catch_up(), world.drafts()) == (0, [])

    failing = set()
    for (user, month), statement in statements.items():
        invoice = world.invoice(statement)
        payer = world.api.get_customer(user)["metadata"]["stripe_customer"]
        assert (invoice["total"], invoice["customer"]) == (cents[user, month], payer)
        has_failed = invoice["status"] == "open" and invoice["attempt_count"]
        assert world.status(statement) == ("failed" if has_failed else invoice["status"])
        failing |= {user} if has_failed else set()
    assert set(filter(world.is_suspended, users)) == failing
