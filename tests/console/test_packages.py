"""Comparing, editing, migrating and deleting packages."""

import re

import pytest
from conftest import MARKUP, Principal, assert_accessible, press, region, submit
from playwright.sync_api import Page, expect
from shop import Shop, assert_fits_a_phone, tab_to, unique


@pytest.fixture
def shop(staff: Principal) -> Shop:
    return Shop.open(staff)


def test_a_package_is_made_in_finances_words_and_compared(page: Page, shop: Shop) -> None:
    id = unique("team")
    shop.staff.open(page, "packages")
    tab_to(page, "New package")
    for row in ["credit", "price", "feature"]:
        press(page, f"Add {row}")
    page.get_by_label("Per seat", exact=True).check()
    assert_accessible(page)
    fields = {"Id": id, "Name": MARKUP, "Fee is billed": "year", "Flat fee": "100", "Fee per seat": "30.5"}
    fields |= {"Amount": "20", "Credit for": shop.wallet, "Months it rolls over": "1", "Minimum spend a month": "75"}
    fields |= {"Or a factor": "0.8", "Metric": shop.images, "Feature": "projects", "Is": "number"}
    page.get_by_label("Is", exact=True).select_option("number")
    page.get_by_label("Value").first.fill("10")
    submit(page, "Create", fields)
    expect(page.get_by_role("heading", name=MARKUP)).to_be_visible()
    stored = shop.staff.call("GET", f"/meter/packages/{id}")
    assert stored["credits"] == [{"metric": shop.wallet, "units": 20, "per_seat": True, "rollover_cycles": 1}]
    assert (stored["prices"][shop.images]["factor"], stored["features"]) == (0.8, {"projects": 10})

    tab_to(page, "Packages")
    table = page.get_by_role("table")
    expect(table.get_by_role("columnheader")).to_contain_text(["Pro", "Max", MARKUP])
    expect(table.locator("tbody tr")).to_contain_text(
        [
            "$20.00 a month$50.00 a month$100.00 + $30.50 per seat a year",
            f"$20.00 of {shop.wallet} per seat a month, kept for 1 more",
            f"List prices{shop.images}: 0.8 × the usual price",
            "–$75.00 a month",
            "–10",
        ]
    )
    assert_accessible(page)
    assert_fits_a_phone(page)


def test_an_edit_says_when_it_makes_a_version_and_subscribers_are_migrated(page: Page, shop: Shop) -> None:
    route = f"/meter/packages/{shop.pro}"
    features = {"ratio": 1.5, "api": "2.0", "hd": True}
    shop.staff.call("PATCH", route, {"features": features})
    subscriber = shop.customer(shop.pro)
    shop.staff.open(page, f"packages/{shop.pro}")
    press(page, "Edit package")
    expect(page.get_by_role("dialog")).to_contain_text("A change here makes version 2")
    press(page, "Add feature")
    submit(page, "Save", {"Name": "Professional", "Feature": "sso"})
    expect(page.get_by_role("heading", name="Professional")).to_be_visible()
    stored = shop.staff.call("GET", route)
    assert (stored["version"], stored["features"]) == (1, {**features, "sso": True})

    press(page, "Edit package")
    submit(page, "Save", {"Flat fee": "25"})
    expect(page.get_by_role("alert")).to_contain_text("This makes a new version")
    assert shop.staff.call("GET", route)["version"] == 1
    submit(page, "Save", {})
    versions = region(page, "Versions").locator("tbody tr")
    expect(versions).to_have_text(["2 LatestFee: $25.00 a monthWas $20.00 a month00", re.compile("^1 .*10$")])
    assert_accessible(page)
    tab_to(page, "Migrate subscribers")
    expect(page.get_by_role("dialog")).to_contain_text("1 on version 1 ($20.00 a month)")
    submit(page, "Migrate", {})
    expect(versions.last).to_have_text(re.compile("11$"))
    expect(page.get_by_role("button", name="Migrate subscribers")).to_have_count(0)

    press(page, "Delete package")
    submit(page, "Delete", {})
    expect(page.get_by_role("alert")).to_contain_text("package_in_use")
    press(page, "Cancel")
    page.get_by_role("link", name="See its subscribers").click()
    expect(page.locator("tbody tr")).to_have_text([re.compile(subscriber)])


def test_two_editors_lose_nothing_and_a_stale_page_deletes_nothing(page: Page, other_page: Page, shop: Shop) -> None:
    route = f"/meter/packages/{shop.max}"
    for editor in (page, other_page):
        shop.staff.open(editor, f"packages/{shop.max}")
        press(editor, "Edit package")
        press(editor, "Add feature")
    submit(other_page, "Save", {"Feature": "theirs"})
    expect(region(other_page, "Terms")).to_contain_text("theirs: Yes")
    submit(page, "Save", {"Feature": "mine"})
    expect(page.get_by_role("alert")).to_contain_text("features › theirs")
    submit(page, "Save", {})
    expect(region(page, "Terms")).to_contain_text("mine: Yes")
    stored = shop.staff.call("GET", route)
    assert (stored["version"], stored["features"]) == (1, {"mine": True, "theirs": True})

    press(other_page, "Delete package")
    submit(other_page, "Delete", {})
    expect(other_page.get_by_role("alert")).to_contain_text("Someone has changed this")
    press(page, "Delete package")
    submit(page, "Delete", {})
    expect(page.get_by_role("heading", name="Packages")).to_be_visible()
    assert shop.staff.call("GET", f"/meter/packages?q={shop.max}")["total"] == 0


def test_a_trial_is_made_and_only_an_admin_is_offered_changes(page: Page, other_page: Page, shop: Shop) -> None:
    id = unique("trial")
    shop.staff.open(page, "packages")
    press(page, "New package")
    page.get_by_label("Stop usage when the credit is spent").check()
    submit(page, "Create", {"Id": id, "Fee is billed": "trial", "Days of trial": "14", "After the trial": shop.pro})
    expect(page.get_by_role("heading", name=id)).to_be_visible()

    shop.staff.key("full", "meter:customers").open(other_page, f"packages/{id}")
    terms = f"Free for 14 daysAfter the trial{shop.pro}Beyond the creditRefused, and never billed"
    expect(region(other_page, "Terms")).to_contain_text(terms)
    expect(other_page.locator("main button")).to_have_count(0)
    other_page.get_by_role("link", name="All packages").click()
    expect(other_page.get_by_role("columnheader").first).to_be_visible()
    expect(other_page.get_by_role("button", name="New package")).to_have_count(0)
