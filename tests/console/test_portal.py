"""The page that a customer opens by a link."""

import re
import urllib.error
from typing import Any

import pytest
from conftest import MARKUP, URL, Principal, assert_accessible, press, region, submit
from playwright.sync_api import Page, expect
from shop import Shop, address, assert_fits_a_phone, route, tab_to


@pytest.fixture
def shop(staff: Principal) -> Shop:
    return Shop.open(staff)


def link(shop: Shop, id: str, **body: Any) -> Any:
    return shop.staff.call("POST", f"{route(id)}/portal", body)


def test_a_link_shows_one_customer_on_a_phone_and_nothing_else(page: Page, other_page: Page, shop: Shop) -> None:
    shop.staff.call("PATCH", "/meter/sender", {"name": "Example Ltd", "email": "billing@example.com"})
    id = shop.customer(shop.pro, name=MARKUP + "w" * 100, metadata={"risk": "internal-note"})
    other = shop.customer(shop.max)
    shop.use(f"{id}/lab", 100)
    shop.staff.open(other_page, address(id))
    press(other_page, "Portal link")
    submit(other_page, "Make the link", {"Works for": "86400"})
    url = other_page.get_by_label("Link", exact=True).input_value()
    secret = url.removeprefix(f"{URL}/portal/#")

    sent: list[str] = []
    page.on("request", lambda request: sent.append(request.url + request.headers.get("referer", "")))
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(url)
    expect(page.locator(".summary")).to_contain_text("PackageProBill so far$20.00Credit left$15.00")
    expect(region(page, "Usage")).to_contain_text("$5.00 of $30.00")
    expect(region(page, "Credit")).to_contain_text("$15.00of $20.00")
    expect(region(page, "Bill so far")).to_contain_text("100$0.05$5.00")
    expect(page.get_by_role("link")).to_have_text([re.compile(r"\d{4}"), "billing@example.com"])
    expect(page.locator("nav, button, input")).to_have_count(0)
    assert not re.search(f"internal-note|{other}|{shop.max}|{shop.staff.sub}|Snug", page.content())
    assert_accessible(page)
    assert_fits_a_phone(page)

    tab_to(page, region(page, "Statements").get_by_role("link").inner_text())
    page.reload()
    sheet = page.locator(".sheet")
    expect(sheet).to_contain_text(f"Statement no. 1FromExample Ltdbilling@example.comTo{MARKUP}")
    assert_accessible(page)
    assert_fits_a_phone(page)
    with page.expect_download() as download:
        press(page, "Download CSV")
    assert id in download.value.path().read_text()
    page.emulate_media(media="print")
    assert page.locator("body").inner_text() == sheet.inner_text()
    page.emulate_media(media="screen")
    assert not any(secret in text for text in [*sent, page.url])

    page.evaluate("id => location.hash = `#/statements/${id}`", shop.statements(other)[0]["id"])
    expect(page.get_by_role("alert")).to_contain_text("not_found")
    with pytest.raises(urllib.error.HTTPError, match="403"):
        Principal(id, secret).call("PATCH", route(id), {"name": "Changed"})


def test_a_missing_lapsed_or_revoked_link_says_so(page: Page, shop: Shop) -> None:
    id = shop.customer(shop.pro)
    brief, lasting = link(shop, id, ttl_seconds=1), link(shop, id)
    # A tab that is signed in to the console lends the portal nothing.
    shop.staff.open(page, "keys")
    page.goto(f"{URL}/portal/")
    expect(page.get_by_role("heading")).to_have_text("This link is incomplete")
    assert_accessible(page)

    def assert_ends(url: str) -> None:
        for _ in range(50):
            page.goto(url)
            expect(page.locator(".summary, .sign-in")).to_be_visible()
            if page.locator(".sign-in").count():
                break
            page.wait_for_timeout(100)
        expect(page.locator("main")).to_have_text(re.compile("^This link no longer worksIt has expired, or has been"))

    assert_ends(brief["url"])
    page.goto(lasting["url"])
    expect(page.locator(".summary")).to_contain_text("Pro")
    shop.staff.call("DELETE", f"/keys/{lasting['key_id']}")
    assert_ends(lasting["url"])
