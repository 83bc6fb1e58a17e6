"""Metrics, their quotas and their prices."""

from typing import Any

import pytest
from conftest import Principal, lose_next_reply, press, region, submit
from playwright.sync_api import Page, expect


@pytest.fixture
def metric(staff: Principal) -> str:
    quota = {"hard_limit": 100, "tiers": {"pro": {"hard_limit": None}}}
    definition = {"name": staff.sub, "nested": True, "dimensions": ["model"], "quota": quota}
    staff.call("POST", "/meter/metrics", {**definition, "price": {"per_unit": 2}})
    return staff.sub


def test_a_quota_keeps_what_is_not_edited_and_says_whom_a_tier_has(page: Page, staff: Principal, metric: str) -> None:
    staff.call("PUT", f"/meter/metrics/{metric}/users/acme", {"tier": "pro"})
    staff.open(page, f"metrics/{metric}")
    press(page, "Edit quota")
    submit(page, "Save", {"Member's hard limit": "0.000000001"})
    expect(region(page, "Quota")).to_contain_text("Each memberhard 0.000000001Tierspro – no hard limit")

    press(page, "Edit quota")
    press(page, "Remove this tier")
    submit(page, "Save", {})
    expect(page.get_by_role("alert")).to_contain_text("The tier pro has 1 user")
    submit(page, "Save", {})
    expect(region(page, "Quota")).not_to_contain_text("pro")

    press(page, "Edit metric")
    submit(page, "Save", {"Dimensions": "model, region", "Days to keep events": "40000"})
    expect(page.get_by_role("alert")).to_contain_text("older than 40000 days will be dropped for good")
    submit(page, "Save", {})
    expect(region(page, "Definition")).to_contain_text("40000 days")
    expect(region(page, "Definition")).to_contain_text("model, region")
    assert staff.call("GET", f"/meter/metrics/{metric}")["quota"]["hard_limit"] == 100
    press(page, "Delete metric")
    submit(page, "Delete", {})
    expect(page.get_by_role("heading", name="Metrics")).to_be_visible()


def prices_of(staff: Principal, metric: str) -> list[dict[str, Any]]:
    return staff.call("GET", f"/meter/metrics/{metric}/prices")["prices"]


def add_rule(page: Page, model: str, price: str) -> None:
    press(page, "Add rule")
    page.get_by_label("model", exact=True).last.fill(model)
    page.get_by_label("Rule's price").last.fill(price)


def test_removing_a_dimension_says_what_is_lost(page: Page, staff: Principal, metric: str) -> None:
    staff.open(page, f"metrics/{metric}")
    press(page, "Edit metric")
    submit(page, "Save", {"Dimensions": "region"})
    expect(page.get_by_role("alert")).to_contain_text("Events that still carry model will be refused")
    assert staff.call("GET", f"/meter/metrics/{metric}")["dimensions"] == ["model"]
    submit(page, "Save", {})
    expect(region(page, "Definition")).to_contain_text("Dimensionsregion")
    event = {"metric": metric, "units": 1, "idempotency_key": "k", "dimensions": {"model": "large"}}
    assert staff.call("POST", "/meter/events", {"events": [event]})["rejected"] == 1


def test_prices_have_a_history_and_a_correction_is_confirmed(page: Page, staff: Principal, metric: str) -> None:
    staff.open(page, f"metrics/{metric}")
    press(page, "New price")
    page.get_by_text("Price by quantity", exact=True).click()
    press(page, "Add step")
    page.get_by_label("Last unit").fill("10")
    page.get_by_label("Price of each").fill("3")
    press(page, "Add step")
    submit(page, "Save", {"Price of a unit": "", "Price of each": "1.5", "From": "2025-01-01T05:30"})
    expect(page.get_by_role("alert")).to_contain_text("That time is past")
    submit(page, "Save", {})
    rows = region(page, "Prices").locator("tbody tr")
    expect(rows).to_contain_text(["in force$3.00 up to 10, $1.50 beyond", "the startpast$2.00 each"])
    assert staff.call("GET", f"/meter/metrics/{metric}/prices")["prices"][1]["effective_from"] == "2025-01-01T00:00:00Z"
    rows.first.get_by_role("button", name="Delete").click()
    submit(page, "Delete", {})
    expect(rows).to_contain_text(["the startin force"])


def test_a_second_price_for_a_date_says_what_it_replaces(page: Page, staff: Principal, metric: str) -> None:
    staff.open(page, f"metrics/{metric}")
    press(page, "New price")
    expect(page.get_by_role("dialog")).to_be_visible()
    # It comes after the form has opened.
    staff.call("POST", f"/meter/metrics/{metric}/prices", {"per_unit": 5, "effective_from": "2099-01-01T00:00:00Z"})
    submit(page, "Save", {"Price of a unit": "6", "From": "2099-01-01T05:30"})
    expect(page.get_by_role("alert")).to_contain_text("a price from that time already, $5.00 each, which this replaces")
    assert [price["per_unit"] for price in prices_of(staff, metric)] == [2, 5]
    submit(page, "Save", {})
    expect(region(page, "Prices").locator("tbody tr")).to_contain_text(["to come$6.00", "in force$2.00"])


def test_a_price_that_was_set_now_is_corrected_and_so_is_the_first(page: Page, staff: Principal, metric: str) -> None:
    staff.ingest(metric, {"user_id": "early", "units": 1})
    # A browser whose clock is behind must still know which price is in force.
    page.clock.install(time="2020-01-01T00:00:00Z")
    staff.open(page, f"metrics/{metric}")
    press(page, "New price")
    submit(page, "Save", {"Price of a unit": "100"})
    rows = region(page, "Prices").locator("tbody tr")
    expect(rows).to_contain_text(["in force$100.00", "past$2.00"])
    staff.ingest(metric, {"user_id": "late", "units": 1})

    for row, price, after in [(0, "1", ["in force$1.00", "past$2.00"]), (1, "3", ["$1.00", "past$3.00", "corrected"])]:
        rows.nth(row).get_by_role("button", name="Edit").click()
        submit(page, "Save", {"Price of a unit": price})
        expect(page.get_by_role("alert")).to_contain_text("Reports will change")
        submit(page, "Save", {})
        expect(rows).to_contain_text(after)
    report = staff.call("GET", f"/meter/reports?all_users=true&metric={metric}")["rows"]
    assert {row["user_id"]: row["amount"] for row in report} == {"early": 3, "late": 1}


def test_two_rules_for_the_same_usage_are_refused(page: Page, staff: Principal, metric: str) -> None:
    staff.open(page, f"metrics/{metric}")
    press(page, "New price")
    add_rule(page, "large", "3")
    add_rule(page, "large", "4")
    submit(page, "Save", {})
    expect(page.get_by_role("alert")).to_contain_text("two rules are for model: large")
    assert len(prices_of(staff, metric)) == 1


def test_two_editors_of_a_price_keep_both_rules(page: Page, other_page: Page, staff: Principal, metric: str) -> None:
    for editor, model in [(page, "mine"), (other_page, "theirs")]:
        staff.open(editor, f"metrics/{metric}")
        press(editor, "New price")
        add_rule(editor, model, "3")
    submit(other_page, "Save", {"Price of a unit": "2.5"})
    expect(region(other_page, "Prices")).to_contain_text("1 rule")
    submit(page, "Save", {})
    expect(page.get_by_role("alert")).to_contain_text("rules › model: theirs › price of a unitnone → 3")
    submit(page, "Save", {})
    expect(region(page, "Prices")).to_contain_text("in force$2.50 each, and 2 rules")
    assert {rule["when"]["model"] for rule in prices_of(staff, metric)[-1]["rules"]} == {"mine", "theirs"}


def test_a_price_whose_reply_was_lost_is_added_once_and_deleted(page: Page, staff: Principal, metric: str) -> None:
    staff.open(page, f"metrics/{metric}")
    lose_next_reply(page, "**/prices")
    press(page, "New price")
    submit(page, "Save", {"Price of a unit": "3"})
    expect(page.get_by_role("alert")).to_contain_text("This may have been saved")
    submit(page, "Save", {})
    rows = region(page, "Prices").locator("tbody tr")
    expect(rows).to_contain_text(["in force$3.00", "past$2.00"])
    assert len(prices_of(staff, metric)) == 2

    # Another customer's price changes the etag, and is no reason to refuse.
    staff.call("POST", f"/meter/metrics/{metric}/prices", {"per_unit": 1, "user_id": "acme"})
    rows.first.get_by_role("button", name="Delete").click()
    submit(page, "Delete", {})
    expect(rows).to_contain_text(["in force$2.00"])

    staff.call("POST", f"/meter/metrics/{metric}/prices", {"per_unit": 9})
    rows.first.get_by_role("button", name="Delete").click()
    submit(page, "Delete", {})
    expect(page.get_by_role("alert")).to_contain_text("Someone has changed this")
    assert len(prices_of(staff, metric)) == 2


def test_two_editors_of_a_quota_keep_both_tiers(page: Page, other_page: Page, staff: Principal, metric: str) -> None:
    for editor in (page, other_page):
        staff.open(editor, f"metrics/{metric}")
        press(editor, "Edit quota")
    press(other_page, "Remove this tier")
    press(other_page, "Add tier")
    submit(other_page, "Save", {"Tier": "theirs", "Hard limit": "7"})
    expect(region(other_page, "Quota")).to_contain_text("theirs")
    press(page, "Add tier")
    submit(page, "Save", {"Tier": "mine", "Hard limit": "8"})
    expect(page.get_by_role("alert")).to_contain_text("Save again to keep both")
    submit(page, "Save", {})
    expect(region(page, "Quota")).to_contain_text("mine")
    tiers = staff.call("GET", f"/meter/metrics/{metric}")["quota"]["tiers"]
    assert tiers == {"mine": {"hard_limit": 8}, "theirs": {"hard_limit": 7}}


def test_edits_keep_what_subscriptions_rely_on(page: Page, staff: Principal, metric: str) -> None:
    tier = {"hard_limit": 50, "member": {"soft_limit": None, "hard_limit": 5}}
    wallet = {"name": f"{metric}-spend", "nested": True, "wallet": True, "sources": {"metrics": [metric]}}
    wallet["sources"] |= {"measure": "cost", "currency": "USD"}
    staff.call("POST", "/meter/metrics", {**wallet, "quota": {"alert_on_credit_spent": True, "tiers": {"pro": tier}}})
    staff.open(page, f"metrics/{wallet['name']}")
    press(page, "Edit quota")
    submit(page, "Save", {"Tier": "team"})
    expect(region(page, "Quota")).to_contain_text("team – hard $50.00; each member: no soft limit, hard $5.00")
    quota = staff.call("GET", f"/meter/metrics/{wallet['name']}")["quota"]
    assert (quota["alert_on_credit_spent"], quota["tiers"]) == (True, {"team": tier})

    staff.create_plan("api", customer_prefix="")
    page.evaluate("location.hash = '#/plans/api'")
    for fields, prefix in [({"Description": "Ours"}, ""), ({"Customer prefix": "org:"}, "org:")]:
        press(page, "Edit plan")
        submit(page, "Save", fields)
        expect(page.locator("dialog")).to_have_count(0)
        assert staff.call("GET", "/throttle/plans/api")["customer_prefix"] == prefix
