"""Closing periods, and listing, paying, downloading and printing statements."""

import csv
import re

from conftest import MARKUP, Principal, assert_accessible, press, region, submit
from playwright.sync_api import Page, Route, expect
from shop import assert_fits_a_phone, tab_to, unique

CUSTOMERS = 112


def bill(staff: Principal, user: str, timezone: str = "UTC") -> str:
    """Closes March 2025 for one user, which is after every period that these tests close for all."""
    period = {"user_id": user, "from": "2025-03-01", "to": "2025-04-01", "timezone": timezone, "allow_gap": True}
    return staff.call("POST", "/meter/statements", period)["statements"][0]["id"]


def charge(staff: Principal, user: str, amount: float, description: str) -> None:
    body = {"user_id": user, "amount": amount, "description": description, "idempotency_key": unique("k")}
    staff.call("POST", "/meter/charges", body)


def pages_of(pdf: bytes) -> int:
    return len(re.findall(rb"/Type /Page\b", pdf))


def test_closes_follow_on_in_their_zone_and_a_month_downloads_whole(page: Page, staff: Principal) -> None:
    staff.call("POST", "/meter/metrics", {"name": "calls", "price": {"per_unit": 2}})
    # This is still January in Los Angeles.
    staff.ingest("calls", {"user_id": "early", "units": 1, "timestamp": "2024-02-01T03:00:00Z"})
    late = {"units": 1, "timestamp": "2024-03-01T03:00:00Z"}
    staff.ingest("calls", *({"user_id": f"c{number:03}", **late} for number in range(CUSTOMERS)))
    january = {"all_users": True, "from": "2024-01-01", "to": "2024-02-01", "timezone": "America/Los_Angeles"}
    staff.call("POST", "/meter/statements", january)
    staff.open(page, "statements")
    closing, closed, issued = (region(page, name) for name in ["Close a period", "Closed periods", "Issued"])
    expect(closing.get_by_label("Time zone")).to_have_value("America/Los_Angeles")
    expect(closing.get_by_label("Last day")).to_have_value("2024-02-29")

    closing.get_by_label("First day").fill("2024-02-05")
    press(page, "Preview")
    press(page, "Close this period")
    submit(page, "Close it", {})
    expect(page.get_by_role("alert")).to_contain_text("This leaves a gap")
    press(page, "Cancel")
    closing.get_by_label("First day").fill("")
    expect(page.get_by_role("button", name="Close this period")).to_have_count(0)

    tab_to(page, "Preview")
    expect(closing).to_contain_text(f"would make {CUSTOMERS} statements")
    expect(closing.locator(".tiles")).to_have_text("Total, USD$224.00")
    assert_accessible(page)
    for number in range(2, 13):
        closing.get_by_role("button", name="Next").click()
        expect(closing).to_contain_text(f"Page {number} of 12")
    press(page, "View c111")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"Feb 1\s–\s29, 2024 \(America/Los_Angeles\)"))
    press(page, "Close the preview")
    press(page, "Close this period")
    submit(page, "Close it", {})
    expect(closed.locator("tbody tr")).to_have_text([re.compile(r"Feb 1\s–\s29.*Closed$"), re.compile("Jan.*Closed$")])

    issued.get_by_label("Month").fill("2024-02")
    with page.expect_download() as download:
        press(page, "Download CSV")
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    assert sorted(row["user_id"] for row in rows) == [f"c{number:03}" for number in range(CUSTOMERS)]
    issued.get_by_label("Month").fill("2024-01")
    press(page, "Show")
    expect(issued.locator("tbody tr")).to_have_text([re.compile(r"Jan 1\s–\s31, 2024early1Open\$2.00")])
    assert_fits_a_phone(page)
    issued.get_by_label("Customer's id").fill("early/member")
    press(page, "Download CSV")
    expect(page.locator("#notices")).to_contain_text("billed to the team: try early")

    # A test cannot stop the server midway, so the list alone is made to say that.
    def cut_short(route: Route) -> None:
        reply = route.fetch().json()
        reply["data"]["closes"][0]["finished"] = False
        route.fulfill(json=reply)

    page.route("**/meter/closes", cut_short, times=1)
    page.reload()
    expect(closed.locator("tbody tr").first).to_contain_text("Unfinished")
    closed.get_by_role("button", name="Finish").click()
    submit(page, "Finish it", {})
    expect(page.locator("#notices")).to_contain_text(f"Finished the close, with {CUSTOMERS} statements")
    expect(closed).not_to_contain_text("Unfinished")

    closing.get_by_label("First day").fill("2024-03-10")
    press(page, "Preview")
    press(page, "Close this period")
    submit(page, "Close it", {})
    expect(page.get_by_role("alert")).to_contain_text("This leaves a gap")
    submit(page, "Close it", {})
    expect(closed).to_contain_text(re.compile(r"The time before it is not closed: Mar 1\s–\s9, 2024"))


def test_a_close_for_one_customer_catches_a_mistyped_id_and_another_zone(page: Page, staff: Principal) -> None:
    metric, user = unique("calls"), unique("co")
    staff.call("POST", "/meter/metrics", {"name": metric, "price": {"per_unit": 1}})
    staff.ingest(metric, *({"user_id": user, "units": 3, "timestamp": f"2025-0{month}-15T00:00:00Z"} for month in "34"))
    bill(staff, user, "Asia/Tokyo")
    staff.open(page, "statements")
    closing = region(page, "Close a period")
    for label, value in {"First day": "", "Last day": "2025-04-30", "Time zone": "UTC", "For": f"{user}x"}.items():
        closing.get_by_label(label, exact=True).fill(value)
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("not_found")
    closing.get_by_label("For", exact=True).fill(user)
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("The last period was closed in Asia/Tokyo")
    closing.get_by_label("Time zone").fill("Asia/Tokyo")
    press(page, "Preview")
    press(page, "Close this period")
    submit(page, "Close it", {})
    expect(page.locator("#notices")).to_contain_text("with 1 statement")
    april, march = staff.call("GET", f"/meter/statements?user_id={user}")["statements"]
    assert april["from"] == march["to"]


def test_a_statement_can_be_sent(page: Page, other_page: Page, staff: Principal) -> None:
    flat, stepped, wallet, user = map(unique, ["images", "minutes", "spend", "=co"])
    staff.call("POST", "/meter/metrics", {"name": flat, "price": {"per_unit": "0.045"}})
    steps = [{"up_to": 100, "per_unit": 1}, {"per_unit": "0.5", "flat": 7}]
    staff.call("POST", "/meter/metrics", {"name": stepped, "price": {"steps": steps}})
    sources = {"metrics": [flat], "measure": "cost"}
    staff.call("POST", "/meter/metrics", {"name": wallet, "wallet": True, "sources": sources})
    grant = {"user_id": user, "units": 5, "description": "Welcome", "effective_at": "2025-01-01"}
    staff.call("POST", f"/meter/metrics/{wallet}/grants", {**grant, "idempotency_key": "k"})
    for metric, units in [(flat, 1000), (stepped, 150)]:
        staff.ingest(metric, {"user_id": user, "units": units, "timestamp": "2025-03-15T00:00:00Z"})
    staff.call("PATCH", f"/meter/customers/{user}", {"name": MARKUP, "address": "1 Quay Road\nVAT 123"})
    id = bill(staff, user, "Pacific/Auckland")

    for editor in (page, other_page):
        staff.open(editor, f"statements/{id}")
        press(editor, "Set the sender")
        expect(editor.get_by_role("dialog")).to_be_visible()
    submit(other_page, "Save", {"Company name": "Example Ltd"})
    expect(other_page.locator(".sheet")).to_contain_text("Example Ltd")
    submit(page, "Save", {"Note at the foot": "Pay within 30 days."})
    expect(page.get_by_role("alert")).to_contain_text("Example Ltd")
    submit(page, "Save", {})

    sheet = page.locator(".sheet")
    expect(sheet).to_contain_text(f"Statement no. 1FromExample LtdTo{MARKUP}1 Quay Road VAT 123Account {user}")
    expect(sheet).to_contain_text(re.compile(r"Mar 1\s–\s31, 2025 \(Pacific/Auckland\)"))
    expect(sheet.locator("tbody tr")).to_have_text(
        [
            f"{flat}1,000$0.045$45.00",
            f"{stepped}100 × $1.00 = $100.0050 × $0.50 + $7.00 = $32.00150$132.00",
            "Paid from creditWelcome-$5.00",
        ]
    )
    expect(sheet).to_contain_text(f"Total, USD$172.00Pay within 30 days.Reference {id}")
    assert_accessible(page)
    assert_fits_a_phone(page)
    with page.expect_download() as download:
        tab_to(page, "Download CSV")
    assert {row["user_id"] for row in csv.DictReader(download.value.path().read_text().splitlines())} == {f"'{user}"}

    assert pages_of(page.pdf()) == 1
    page.emulate_media(media="print", color_scheme="dark")
    assert page.locator("body").inner_text() == sheet.inner_text()
    expect(sheet).to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_long_statement_goes_on_over_pages(page: Page, staff: Principal) -> None:
    user = unique("co")
    for number in range(40):
        charge(staff, user, 1, f"Item {number}")
    staff.open(page, f"statements/{bill(staff, user)}")
    expect(page.locator(".total")).to_contain_text("$40.00")
    assert pages_of(page.pdf(format="A4")) in (3, 4)


def test_of_two_who_set_a_payment_the_later_is_told(page: Page, other_page: Page, staff: Principal) -> None:
    user = unique("co")
    charge(staff, user, 9, "Setup")
    route = f"/meter/statements/{bill(staff, user)}"
    for editor in (page, other_page):
        staff.key("full", "meter:customers").open(editor, f"statements?user={user}&payment=open")
        press(editor, f"Set payment of statement 1 of {user}")
        expect(editor.get_by_role("dialog")).to_be_visible()
    submit(other_page, "Save", {"Payment": "paid", "Reference": "in_1042"})
    expect(region(other_page, "Issued")).to_contain_text("No statements")
    expect(other_page.locator("main button")).to_have_text(["Download CSV", "Show"])
    submit(page, "Save", {"Payment": "failed"})
    expect(page.get_by_role("alert")).to_contain_text("open → paid")
    assert staff.call("GET", route)["payment"] == {"status": "paid", "reference": "in_1042"}


def test_a_reader_is_offered_no_change(page: Page, staff: Principal) -> None:
    user = unique("co")
    charge(staff, user, 9, "Setup")
    bill(staff, user)
    staff.key("read", "admin").open(page, f"statements?user={user}")
    expect(region(page, "Issued")).to_contain_text("$9.00")
    expect(page.locator("main button")).to_have_text(["Download CSV", "Show"])
    tab_to(page, "Mar")
    expect(page.locator("main button")).to_have_text(["Print, or save as PDF", "Download CSV"])
