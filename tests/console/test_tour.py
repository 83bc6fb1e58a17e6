"""From a metric to a statement, through every page. It also runs in Firefox, and against four processes."""

from conftest import MARKUP, Principal, press, region, submit
from playwright.sync_api import Page, expect


def test_a_customer_is_priced_credited_limited_and_billed(page: Page, staff: Principal) -> None:
    def visit(section: str) -> None:
        page.get_by_role("navigation").get_by_role("link", name=section).click()

    def new_metric(fields: dict[str, str]) -> None:
        visit("Metrics")
        press(page, "New metric")
        page.get_by_label("Teams").check()
        submit(page, "Create", fields)
        expect(page.get_by_role("heading", name=fields["Name"], exact=True)).to_be_visible()

    staff.open(page, "metrics")
    new_metric({"Name": "tokens", "Dimensions": "model", "Description": MARKUP})
    press(page, "New price")
    press(page, "Add rule")
    submit(page, "Save", {"Price of a unit": "0.000000000000000001", "model": "large", "Rule's price": "0.003"})
    expect(region(page, "Prices")).to_contain_text("in force$0.000000000000000001 each, and 1 rule")
    new_metric({"Name": "spend", "Counts": "budget", "Source metrics": "tokens", "Measures": "wallet"})
    press(page, "Set a quota")
    submit(page, "Save", {"Hard limit": "50"})
    expect(region(page, "Quota")).to_contain_text("$50.00 a month")

    visit("Customers")
    press(page, "New customer")
    submit(page, "Create", {"Id": " acme ", "Name": "Acme Ltd"})
    press(page, "Give credit")
    page.get_by_text("Start and order").click()
    submit(page, "Give", {"Amount": "5", "Description": "Sign-up", "From": "2025-01-01"})
    expect(region(page, "Usage")).to_contain_text("$0.00 of $55.00")
    event = {"user_id": "acme/ada", "dimensions": {"model": "large"}}
    staff.ingest("tokens", {**event, "units": 4000, "timestamp": "2025-01-15T00:00:00Z"}, {**event, "units": 100})

    visit("Usage")
    expect(page.locator(".headline")).to_contain_text("$0.30")
    visit("Statements")
    page.get_by_label("First day").fill("2025-01-01")
    page.get_by_label("Last day").fill("2025-01-31")
    press(page, "Preview")
    expect(region(page, "Close a period")).to_contain_text("would make 1 statement")
    press(page, "Close this period")
    submit(page, "Close it", {})
    region(page, "Issued").get_by_role("link", name="2025").click()
    lines = ["tokensmodel: large4,000$0.003$12.00", "Paid from creditSign-up-$5.00"]
    expect(page.locator(".sheet tbody tr")).to_have_text(lines)
    expect(page.locator(".total")).to_have_text("Total, USD$7.00")

    visit("Packages")
    press(page, "New package")
    submit(page, "Create", {"Id": "pro", "Flat fee": "20"})
    expect(region(page, "Terms")).to_contain_text("$20.00 a month")
    visit("Customers")
    page.get_by_role("link", name="Acme Ltd").click()
    press(page, "Subscribe")
    submit(page, "Preview", {})
    press(page, "Confirm")
    expect(region(page, "Package")).to_contain_text("pro, version 1")
    visit("Revenue")
    expect(region(page, "By package")).to_contain_text("pro$20.00")

    visit("Plans")
    press(page, "New plan")
    submit(page, "Create", {"Id": "api", "Max requests": "1", "Kind": "sliding_window"})
    press(page, "Check")
    expect(page.get_by_text("0 left after it")).to_be_visible()
    visit("Keys")
    press(page, "New key")
    submit(page, "Create", {"Name": "backend"})
    secret = page.get_by_label("Secret").input_value()
    assert Principal(staff.sub, secret).call("POST", "/throttle/plans/api/check", {"subject": "a"})["allowed"]
    press(page, "Done")
    visit("Platform limits")
    expect(region(page, "Users")).to_contain_text("bypass")
    visit("Audit")
    expect(page.locator("main")).to_contain_text("backend")

    page.goto(staff.call("POST", "/meter/customers/acme/portal", {})["url"])
    expect(region(page, "Statements")).to_contain_text("$7.00")
