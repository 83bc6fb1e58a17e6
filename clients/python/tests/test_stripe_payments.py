"""Payments, and suspending those who fail to make them."""

import pytest

from stripe_kit import world as world


@pytest.fixture
def bridge(world):
    return world.bridge(suspend=True)


def declined(world, bridge, customer, month=1):
    """Gives the invoice's id."""
    bridge.sync(statement := world.statement(customer, "10", month=month))
    world.account.decline(invoice := world.invoice(statement)["id"])
    bridge.sync(statement)
    return invoice


def test_the_payment_follows_the_invoice_and_by_default_suspends_no_one(world):
    acme, bridge, account = world.customer(), world.bridge(), world.account
    stories = [
        [(account.start_debit, "open"), (account.decline, "failed"), (account.start_debit, "open")],
        [(account.decline, "failed"), (account.void, "void")],
        [(account.write_off, "failed"), (account.pay, "paid")],
    ]
    for month, story in enumerate(stories, 1):
        bridge.sync(statement := world.statement(acme, "10", month=month))
        for happen, status in story:
            happen(world.invoice(statement)["id"])
            assert bridge.catch_up() == 0
            assert (world.status(statement), world.is_suspended(acme)) == (status, False)


def test_an_invoice_that_is_sent_fails_only_when_it_is_overdue(world):
    bridge = world.bridge(days_until_due=14)
    bridge.sync(statement := world.statement(world.customer(email="billing@example.com"), "10"))
    invoice = world.account.invoices[world.invoice(statement)["id"]]
    world.account.decline(invoice["id"])
    bridge.sync(statement)
    assert (invoice["collection_method"], world.status(statement)) == ("send_invoice", "open")
    invoice["due_date"] -= 15 * 86400
    bridge.sync(statement)
    assert world.status(statement) == "failed"


def test_a_revision_takes_the_invoices_place(world, bridge):
    bridge.sync(statement := world.statement("acme", "10"))
    revision = world.account.revise(first := world.invoice(statement)["id"])
    assert bridge.catch_up() == 0
    world.account.finalize_invoice(revision)
    world.account.invoices[first]["latest_revision"] = revision
    world.account.void(first)
    bridge.sync(statement)
    assert world.api.get_statement(statement)["payment"] == {"status": "open", "reference": revision}


def test_a_payment_that_a_person_recorded_stands(world, bridge):
    acme = world.customer()
    declined(world, bridge, acme)
    [statement] = world.api.list_statements(user_id=acme)["statements"]
    world.api.update_statement(statement["id"], {"payment": {"status": "paid", "reference": "wire-7"}})
    assert bridge.catch_up() == 0
    assert (world.status(statement["id"]), world.is_suspended(acme)) == ("paid", False)


def test_a_customer_is_suspended_until_nothing_is_failed(world, bridge):
    acme = world.customer(metadata={"crm": 7})
    for invoice in [declined(world, bridge, acme, month) for month in [1, 2]]:
        assert bridge.catch_up() == 0
        assert world.is_suspended(acme)
        world.account.pay(invoice)
    assert bridge.catch_up() == 0
    assert not world.is_suspended(acme)
    assert world.api.get_customer(acme)["metadata"].keys() == {"crm", "stripe_customer"}


def test_a_customer_that_a_person_suspended_is_not_resumed(world, bridge):
    before, taken_over, again = world.customer(suspended=True), world.customer(), world.customer()
    invoices = [declined(world, bridge, customer) for customer in [before, taken_over, again]]
    world.api.update_customer(taken_over, {"metadata": {}})
    for suspended in [False, True]:
        world.api.update_customer(again, {"suspended": suspended})
        assert bridge.catch_up() == 0
    for invoice in invoices:
        world.account.pay(invoice)
    assert bridge.catch_up() == 0
    assert [world.is_suspended(customer) for customer in [before, taken_over, again]] == [True] * 3


def test_a_customer_that_a_person_resumed_is_suspended_only_for_a_later_statement(world, bridge):
    acme = world.customer()
    declined(world, bridge, acme)
    world.api.update_customer(acme, {"suspended": False})
    assert bridge.catch_up() == 0
    assert not world.is_suspended(acme)
    declined(world, bridge, acme, month=2)
    assert world.is_suspended(acme)
