"""Metrics, customers, statements and keys."""

import csv
import urllib.error

import pytest
from conftest import MARKUP, Principal, press, region, submit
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
    expect(region(page, "Definition")).to_contain_text("40000 days")
    expect(region(page, "Definition")).to_contain_text("model, region")
    assert staff.call("GET", f"/meter/metrics/{metric}")["quota"]["hard_limit"] == 100
    press(page, "Delete metric")
    submit(page, "Delete", {})
    expect(page.get_by_role("heading", name="Metrics")).to_be_visible()


def test_prices_have_a_history_and_a_correction_is_confirmed(page: Page, staff: Principal, metric: str) -> None:
    staff.open(page, f"metrics/{metric}")
    press(page, "New price")
    page.get_by_text("Steps", exact=True).click()
    press(page, "Add step")
    page.get_by_label("Up to").fill("10")
    page.get_by_label("Each unit").fill("3")
    press(page, "Add step")
    submit(page, "Save", {"Price of a unit": "", "Each unit": "1.5", "From": "2025-01-01T05:30"})
    expect(page.get_by_role("alert")).to_contain_text("That time is past")
    submit(page, "Save", {})
    rows = region(page, "Prices").locator("tbody tr")
    expect(rows).to_contain_text(["in force$3.00 up to 10, $1.50 beyond", "the startpast$2.00 each"])
    assert staff.call("GET", f"/meter/metrics/{metric}/prices")["prices"][1]["effective_from"] == "2025-01-01T00:00:00Z"
    rows.first.get_by_role("button").click()
    submit(page, "Delete", {})
    expect(rows).to_contain_text(["the startin force"])


def test_one_page_has_all_of_a_customer(page: Page, staff: Principal, metric: str) -> None:
    team = f"t{staff.sub}"
    staff.ingest(metric, {"user_id": f"{team}/{MARKUP}", "units": 60, "idempotency_key": "wrong"})
    refused = {"metric": metric, "user_id": team, "units": 50, "idempotency_key": "k"}
    staff.call("POST", "/meter/events", {"events": [refused]})
    staff.open(page, f"customers?id={team}&metric={metric}")
    budget = region(page, "Budgets").get_by_role("row").filter(has_text=metric)
    expect(budget).to_contain_text("Within budget60040")
    expect(region(page, "Team")).to_contain_text(f"{team}/{MARKUP}60")
    expect(region(page, "Latest alarms")).to_contain_text("refused at the hard limit")

    press(page, "Edit terms")
    submit(page, "Save", {"Hard limit": "60"})
    expect(budget).to_contain_text("At the hard limit")
    press(page, "Give credit")
    submit(page, "Give", {"Amount": "5", "Description": "Sorry"})
    expect(budget).to_contain_text("Within budget6005")
    press(page, "Void Sorry")
    submit(page, "Void", {})
    expect(region(page, "Credits")).to_contain_text("voided")
    press(page, "New price")
    submit(page, "Save", {"Price of a unit": "1.25"})
    expect(region(page, "Own prices")).to_contain_text("$1.25 each")
    press(page, "Void wrong")
    submit(page, "Void", {})
    expect(region(page, "Events")).to_contain_text("voided")

    press(page, "Erase")
    submit(page, "Erase", {"Type its id to go on": "someone"})
    expect(page.get_by_role("alert")).to_contain_text("not this customer's id")
    submit(page, "Erase", {"Type its id to go on": team})
    expect(region(page, "Events")).to_contain_text("No events")
    expect(region(page, "Terms")).to_contain_text("The usual terms")


def test_only_what_was_previewed_is_closed_and_it_prints(page: Page, staff: Principal, metric: str) -> None:
    user = f"={staff.sub}"
    staff.ingest(metric, {"user_id": user, "units": 21, "timestamp": "2025-03-31T20:00:00Z"})
    staff.call("POST", "/meter/charges", {"user_id": user, "amount": -2, "description": MARKUP, "idempotency_key": "k"})
    staff.open(page, "statements")
    closing = region(page, "Close a period")
    for label, value in {"First day": "2025-03-01", "Last day": "2025-03-31", "For": user}.items():
        closing.get_by_label(label, exact=True).fill(value)
    press(page, "Preview")
    press(page, f"View {user}")
    expect(page.get_by_role("dialog").locator(".total")).to_contain_text("$40.00")
    press(page, "Close the preview")
    closing.get_by_label("Time zone").fill("UTC")
    expect(page.get_by_role("button", name="Close this period")).to_have_count(0)
    press(page, "Preview")
    press(page, "Close this period")
    submit(page, "Close it", {})

    region(page, "Issued").get_by_role("row").filter(has_text=user).get_by_role("link").first.click()
    expect(page.locator(".sheet")).to_contain_text(MARKUP)
    with page.expect_download() as download:
        press(page, "Download CSV")
    assert all(f"'{user}" in row for row in list(csv.reader(download.value.path().read_text().splitlines()))[1:])
    page.emulate_media(media="print")
    expect(page.get_by_role("button")).to_have_count(0)
    expect(page.locator(".total")).to_be_visible()


def test_a_key_is_seen_once_and_revoked(page: Page, staff: Principal) -> None:
    staff.open(page, "keys")
    press(page, "New key")
    submit(page, "Create", {"Name": MARKUP, "Access": "read", "Scopes": "meter:delegate, keys:admin"})
    key = Principal(staff.sub, page.get_by_label("Secret").input_value())
    press(page, "Done")
    row = page.get_by_role("row").filter(has_text=staff.sub)
    expect(row).to_contain_text("readkeys:adminmeter:delegateactive")
    # A dialog is removed at the frame after it closes.
    expect(page.locator("dialog")).to_have_count(0)
    assert key.token not in page.content()
    assert key.call("GET", "/keys")["total"] == 1
    press(page, f"Revoke {MARKUP}")
    submit(page, "Revoke", {})
    expect(row).to_contain_text("revoked")
    with pytest.raises(urllib.error.HTTPError, match="401"):
        for _ in range(100):
            key.call("GET", "/keys")
            page.wait_for_timeout(50)


def test_a_key_has_a_bypass_and_its_customers_keys_are_revoked_later(page: Page, staff: Principal) -> None:
    staff.open(page, "keys")
    press(page, "New key")
    submit(page, "Create", {"Name": staff.sub, "Access": "full", "Scopes": "admin", "Platform limits": "true"})
    backend = Principal(staff.sub, page.get_by_label("Secret").input_value())
    press(page, "Done")
    expect(page.get_by_role("row").filter(has_text=staff.sub)).to_contain_text("fulladminbypass")
    backend.call("POST", "/keys", {"name": "a customer's", "sub": "customer", "access": "read"})
    for verb, outcome in [("Revoke", "0 more. Customers' keys kept: 1"), ("Revoke all", "1 more")]:
        press(page, f"{verb} {staff.sub}")
        submit(page, "Revoke", {})
        expect(page.get_by_text(outcome)).to_be_visible()


def test_a_subscribers_fees_and_terms_are_shown(page: Page, staff: Principal, metric: str) -> None:
    user = f"s{staff.sub}"
    staff.call("POST", "/meter/packages", {"id": staff.sub, "seat_fee": 10})
    staff.call("PUT", f"/meter/customers/{user}/subscription", {"package": staff.sub, "seats": 3})
    staff.call("DELETE", f"/meter/customers/{user}/subscription?when=now")
    staff.call("POST", f"/meter/metrics/{metric}/prices", {"user_id": user, "factor": "0.8"})
    charge = {"user_id": user, "idempotency_key": "k"}
    staff.call("POST", "/meter/charges", {**charge, "amount": 5, "description": "Setup"})
    staff.call("POST", "/meter/charges/void", charge)
    staff.call("PATCH", f"/meter/customers/{user}", {"suspended": True})

    staff.open(page, f"customers?id={user}&metric={metric}")
    expect(region(page, "Budgets")).to_contain_text("Suspended")
    expect(region(page, "Charges")).to_contain_text("Setupvoid$5.00")
    expect(region(page, "Own prices")).to_contain_text("0.8 × the usual price")
    press(page, "New price")
    submit(page, "Save", {"Or a factor": "0.75"})
    expect(region(page, "Own prices")).to_contain_text("in force0.75 × the usual price")
    sign_up = region(page, "Statements").get_by_role("row").filter(has_text="open$30.00").get_by_role("link").first
    expect(sign_up).not_to_contain_text(" to ")
    sign_up.click()
    expect(page.locator(".sheet")).to_contain_text(f"Fee for {staff.sub}, 3 seats")
    expect(page.locator(".sheet")).to_contain_text("Number1")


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
