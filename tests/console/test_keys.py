import urllib.error

import pytest
from conftest import MARKUP, Principal, press, submit
from playwright.sync_api import Page, expect


def test_a_key_is_seen_once_and_revoked(page: Page, staff: Principal) -> None:
    staff.open(page, "keys")
    press(page, "New key")
    page.get_by_label("(meter:delegate)").check()
    page.get_by_label("(keys:admin)").check()
    submit(page, "Create", {"Name": MARKUP, "Access": "read"})
    key = Principal(staff.sub, page.get_by_label("Secret").input_value())
    press(page, "Done")
    row = page.get_by_role("row").filter(has_text=staff.sub)
    expect(row).to_contain_text(f"readkeys:adminmeter:delegate{staff.sub}")
    expect(row).to_contain_text("active")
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
    page.get_by_label("(admin)").check()
    submit(page, "Create", {"Name": staff.sub, "Access": "full", "Platform limits": "true"})
    backend = Principal(staff.sub, page.get_by_label("Secret").input_value())
    press(page, "Done")
    expect(page.get_by_role("row").filter(has_text=staff.sub)).to_contain_text("fulladminbypass")
    backend.call("POST", "/keys", {"name": "a customer's", "sub": "customer", "access": "read"})
    for verb, outcome in [("Revoke", "0 more. Customers' keys kept: 1"), ("Revoke all", "1 more")]:
        press(page, f"{verb} {staff.sub}")
        submit(page, "Revoke", {})
        expect(page.get_by_text(outcome)).to_be_visible()


def test_a_key_shows_who_made_it_and_offers_only_what_its_maker_has(page: Page, staff: Principal) -> None:
    maker = Principal.new("--scope", "keys:admin", "--scope", "meter:customers")
    maker.open(page, "keys")
    press(page, "New key")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("checkbox")).to_have_count(3)
    expect(dialog.get_by_label("Platform limits")).to_have_count(0)
    expect(dialog.get_by_label("Acts as")).to_be_hidden()
    submit(page, "Create", {"Name": "first key", "Access": "none", "Acts as": "acme"})
    assert staff.call("POST", "/keys/verify", {"secret": page.get_by_label("Secret").input_value()})["sub"] == "acme"
    press(page, "Done")
    row = page.get_by_role("row").filter(has_text="first key")
    expect(row.locator("[data-title='Acts as']")).to_have_text("acme")
    expect(row.locator("[data-title='Made by']")).to_contain_text(maker.sub)
