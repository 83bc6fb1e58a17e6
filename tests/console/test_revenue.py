"""Revenue by month, package and currency."""

import re

from conftest import Principal, assert_accessible, press, region
from playwright.sync_api import Page, expect
from shop import Shop, api_calls, assert_fits_a_phone, tab_to


def test_revenue_is_the_servers_sums_and_leads_to_what_is_unpaid(page: Page, staff: Principal) -> None:
    staff.key("read", "meter:delegate").open(page, "revenue")
    expect(page.get_by_text("No statements in these months")).to_be_visible()

    shop = Shop.open(staff)
    staff.call("POST", "/meter/packages", {"id": "euro", "currency": "EUR", "fee": 7})
    paid, failed, _, void, _ = map(shop.customer, [shop.pro, shop.max, shop.pro, shop.max, "euro"])
    for id, status in [(paid, "paid"), (failed, "failed"), (void, "void")]:
        staff.call("PATCH", f"/meter/statements/{shop.statements(id)[0]['id']}", {"payment": {"status": status}})
    grant = {"user_id": "casual", "units": 3, "effective_at": "2025-01-01", "idempotency_key": "k"}
    staff.call("POST", f"/meter/metrics/{shop.wallet}/grants", grant)
    staff.ingest(shop.images, {"user_id": "casual", "units": 160, "timestamp": "2025-03-15T00:00:00Z"})
    staff.call("POST", "/meter/statements", {"user_id": "casual", "from": "2025-03-01", "to": "2025-04-01"})

    page.reload()
    totals, bars = page.locator(".summary"), page.locator(".chart rect")
    expect(totals).to_have_text("Billed$90.00Paid$20.00Open$20.00Failed$50.00Void$50.00")
    expect(region(page, "Months").locator("tbody tr")).to_have_count(12)
    assert_accessible(page)
    assert_fits_a_phone(page)
    calls = api_calls(page)
    page.get_by_label("Split").select_option("package")
    expect(bars).to_have_text([re.compile(rf"{shop.max}: \$50.00"), re.compile(rf"{shop.pro}: \$40.00")])
    page.get_by_label("Package", exact=True).select_option(shop.pro)
    expect(totals).to_have_text("Billed$40.00Paid$20.00Open$20.00Failed$0.00")
    page.get_by_label("Currency").focus()
    page.keyboard.press("ArrowUp")
    expect(totals).to_contain_text("Billed€7.00")
    expect(page.get_by_label("Currency")).to_be_focused()
    assert calls == []

    page.get_by_label("Split").select_option("")
    page.get_by_label("First month").fill("2025-02")
    page.get_by_label("Last month").fill("2025-03")
    press(page, "Show")
    expect(bars).to_have_text([re.compile(r"Mar 2025\nUsage: \$8.00"), re.compile(r"Mar 2025\nCredit: -\$3.00")])
    usage, credit = (bar.bounding_box() for bar in bars.all())
    assert abs(usage["y"] + usage["height"] - credit["y"]) < 1 and usage["height"] > 2 * credit["height"]
    march = region(page, "Months").locator("tbody tr").first
    expect(march).to_have_text("Mar 2025$0.00$8.00$0.00-$3.00$0.00$5.00$5.00$0.00")
    march.get_by_role("link").click()
    expect(region(page, "Issued").locator("tbody tr")).to_have_text([re.compile(r"casual1Open\$5.00$")])

    tab_to(page, "Revenue")
    tab_to(page, "$50.00")
    expect(region(page, "Issued").locator("tbody tr")).to_have_text([re.compile(rf"{failed}1Failed\$50.00$")])
