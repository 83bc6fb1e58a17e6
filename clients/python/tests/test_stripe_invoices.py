"""What a statement becomes in Stripe."""

from datetime import UTC, datetime
from decimal import Decimal

import pytest

from kit import unique
from snug.stripe._errors import BridgeError
from stripe_kit import world as world


def lines(invoice):
    return [(line["description"], line["amount"]) for line in invoice["lines"]["data"]]


def test_a_statement_becomes_a_finalized_invoice_for_a_new_customer(world):
    acme = world.customer(email="billing@example.com", metadata={"crm": 7})
    metric = world.server.metric(price={"per_unit": "0.04"})
    event = {"metric": metric, "user_id": acme, "units": 1500, "timestamp": "2025-01-15T00:00:00Z"}
    world.api.ingest({"events": [{**event, "idempotency_key": "a"}], "backfill": True})
    statement = world.statement(acme, "-2.50", description="Outage")
    assert world.bridge().catch_up() == 0

    invoice = world.invoice(statement)
    assert lines(invoice) == [(f"1,500 {metric}", 6000), ("Outage", -250)]
    assert (invoice["total"], invoice["status"], invoice["auto_advance"]) == (5750, "open", True)
    assert invoice["description"] == f"Statement 1 for {acme}, 2025-01-01 00:00 until 2025-02-01 00:00 UTC"
    payer = world.account.customers[invoice["customer"]]
    assert (payer["name"], payer["email"]) == ("Acme", "billing@example.com")
    assert world.api.get_customer(acme)["metadata"] == {"crm": 7, "stripe_customer": payer["id"]}
    assert not any(product["active"] for product in world.account.products.values())


def test_a_subscribers_fees_and_balance_are_described(world):
    for package, fee in [("pro", 20), ("max", 50)]:
        world.api.create_package({"id": package, "fee": fee})
    [joined] = world.server.admin.subscribe("acme", "max", seats=3)["statements"]
    [changed] = world.server.admin.subscribe("acme", "pro", seats=1, when="now")["statements"]
    assert world.bridge().catch_up() == 0
    assert [(text.split(", 2")[0], cents) for text, cents in lines(world.invoice(joined["id"]))] == [
        ("Fee for max, 3 seats", 5000)
    ]
    assert {text.split(",")[0]: cents for text, cents in lines(world.invoice(changed["id"]))} == {
        "Unused time on max": -5000,
        "Fee for pro": 2000,
        "Balance carried to the next statement": 3000,
    }


def test_each_currency_is_in_stripes_unit(world):
    cases = {
        "EUR": (["12.34"], [1234]),
        "JPY": (["1234"], [1234]),
        "HUF": (["1234.56"], [123456]),
        "ISK": (["1234"], [123400]),
        "UGX": (["12345"], [1234500]),
        "MGA": (["5000.50", "5000.50"], [5001, 5001, -1]),
        "KWD": (["1.234", "1.234"], [1230, 1230, 10]),
    }
    made = {code: world.statement(unique(), *amounts, currency=code) for code, (amounts, _) in cases.items()}
    assert world.bridge().catch_up() == 0
    for code, (_, expected) in cases.items():
        invoice = world.invoice(made[code])
        assert (invoice["currency"], [amount for _, amount in lines(invoice)]) == (code.lower(), expected)


def test_zero_small_and_negative_totals_are_paid_and_carried_by_stripe(world):
    acme, bridge = world.customer(), world.bridge()
    months = [(["5", "-5"], 0, "paid"), (["0.30"], 30, "paid"), (["-4"], -400, "paid"), (["10"], 1000, "open")]
    for month, (amounts, total, status) in enumerate(months, 1):
        bridge.sync(statement := world.statement(acme, *amounts, month=month))
        assert (world.invoice(statement)["total"], world.status(statement)) == (total, status)
    assert world.invoice(statement)["amount_due"] == 630


def test_lines_beyond_250_are_summed(world):
    amounts = [Decimal(cents).scaleb(-2) for cents in range(1, 261)]
    world.bridge().sync(statement := world.statement("acme", *amounts, "-30"))
    invoice = world.invoice(statement)
    assert (len(lines(invoice)), invoice["total"]) == (250, sum(range(261)) - 3000)
    assert lines(invoice)[-1] == ("12 smaller items", sum(range(13)))
    assert ("Work", -3000) in lines(invoice)


def test_text_stays_text(world):
    user, text = "a&b=c[0] '%s' é?#", "x&lines[0][amount]=1 {0} <b>\n" + "é" * 490
    world.bridge().sync(statement := world.statement(user, "9", description=text))
    invoice = world.invoice(statement)
    assert lines(invoice) == [(text[:499] + "…", 900)]
    assert world.account.customers[invoice["customer"]]["name"] == user


def test_a_named_customer_is_billed_without_its_discount_and_is_remembered(world):
    payer = world.account.create_customer()["id"]
    world.account.customers[payer]["percent_off"] = 50
    acme, bridge = world.customer(metadata={"stripe_customer": payer}), world.bridge()
    bridge.sync(first := world.statement(acme, "10"))
    world.api.update_customer(acme, {"metadata": {}})
    bridge.sync(second := world.statement(f"{acme}/ada", "10"))
    assert [(each["customer"], each["total"]) for each in map(world.invoice, [first, second])] == [(payer, 1000)] * 2
    assert list(world.account.customers) == [payer]


def test_a_statement_that_stripe_refuses_holds_up_no_other_and_is_invoiced_once_mended(world, caplog):
    profiles = [
        {"email": "nobody"},
        {"metadata": {"stripe_customer": "cus_typo"}},
        {"metadata": {"stripe_customer": 7}},
    ]
    users = [world.customer(**profile) for profile in profiles]
    good, *bad = [world.statement(user, "10") for user in ["fine", *users]]
    bridge = world.bridge()
    assert bridge.catch_up() == 3
    assert world.invoice(good) and all(statement in caplog.text for statement in bad)
    for user in users:
        world.api.update_customer(user, {"email": "billing@example.com", "metadata": {}})
    assert bridge.catch_up() == 0
    assert [world.invoice(each)["customer"] for each in bad] == [world.made_for(user)[0] for user in users]


@pytest.mark.parametrize(("edited_before", "drafts_left"), [("/add_lines", 0), ("/v1/products", 1)])
def test_a_draft_with_another_total_is_not_finalized(world, edited_before, drafts_left):
    def edit(call):
        if call.endswith(edited_before) and world.drafts():
            world.account.add_lines(world.drafts()[0], [{"amount": 1}])

    world.stripe.fault = edit
    statement = world.statement("acme", "10")
    with pytest.raises(BridgeError, match="1001 rather than 1000"):
        world.bridge().sync(statement)
    assert (world.account.finalized(statement), len(world.drafts())) == ([], drafts_left)


def test_a_claimed_draft_that_was_deleted_is_replaced_only_when_its_claim_is(world):
    world.stripe.fault = lambda call: world.account.invoices.clear() if call.endswith("/finalize") else None
    statement, bridge = world.statement("acme", "10"), world.bridge()
    assert bridge.catch_up() == 1
    world.stripe.fault = lambda _: None
    with pytest.raises(BridgeError, match="delete the product") as refused:
        bridge.sync(statement)
    del world.account.products[str(refused.value).split()[-1]]
    bridge.sync(statement)
    assert world.invoice(statement)["total"] == 1000


def test_what_is_collected_in_another_way_is_left_alone(world):
    world.statement("earlier", "10", month=1)
    world.statement("points", "10", month=3, currency="credits")
    for payment in [{"status": status} for status in ["paid", "void", "failed"]] + [
        {"status": "open", "reference": reference} for reference in ["wire-7", "in_by_hand"]
    ]:
        world.api.update_statement(world.statement(unique(), "10", month=3), {"payment": payment})
    due = world.statement("due", "10", month=2)
    assert world.bridge(since=datetime(2025, 3, 1, tzinfo=UTC)).catch_up() == 0
    assert list(world.account.invoices) == [world.invoice(due)["id"]]


def test_catching_up_reads_every_page(world, monkeypatch):
    monkeypatch.setattr("snug.stripe._pages.PAGE_SIZE", 2)
    statements = [world.statement(unique(), "0.10") for _ in range(5)]
    assert world.bridge().catch_up() == 0
    assert [world.status(each) for each in statements] == ["paid"] * 5
    world.stripe.calls.clear()
    assert world.bridge().catch_up() == 0
    assert world.stripe.calls == ["GET /v1/invoices"]
