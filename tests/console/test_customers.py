"""Finding a customer, and all that its page shows and does."""

import re
import time

import pytest
from conftest import MARKUP, Principal, assert_accessible, lose_next_reply, press, region, settle, submit
from playwright.sync_api import Page, expect
from shop import Shop, address, api_calls, assert_fits_a_phone, route, tab_to, unfold, unique


@pytest.fixture
def shop(staff: Principal) -> Shop:
    return Shop.open(staff)


def test_the_home_page_finds_a_customer_by_id_name_email_or_package(page: Page, shop: Shop) -> None:
    first = shop.customer(shop.pro, name="Harbour Freight Lines", email="accounts@harbour.example.com")
    second = shop.customer(shop.max, name=MARKUP + "w" * 150)
    shop.use(f"{first}/lab", 1)
    shop.staff.open(page, "")
    search, rows = page.get_by_label("Search customers"), page.locator("tbody tr")
    for words, found in [("FREIGHT harb", first), (second, second), ("accounts@harbour", first)]:
        search.fill(words)
        expect(rows).to_have_text([re.compile(found)])
    search.fill(f"{first}/lab")
    expect(page.get_by_role("link", name=f"Open the member {first}/lab")).to_be_visible()
    search.fill("")
    page.get_by_label("Package", exact=True).select_option(shop.max)
    expect(rows).to_have_text([re.compile(f"{second}{shop.max}Subscribed")])
    assert_accessible(page)
    assert_fits_a_phone(page)
    tab_to(page, MARKUP)
    expect(region(page, "Details")).to_contain_text(second)
    assert_fits_a_phone(page)


def test_a_new_customer_is_made_on_purpose_and_replaces_no_one(page: Page, shop: Shop) -> None:
    old, new = shop.customer(name="Kept Ltd"), unique("a?b#c%")
    shop.staff.open(page, "customers")
    press(page, "New customer")
    submit(page, "Create", {"Id": old, "Name": "Other Ltd"})
    expect(page.get_by_role("alert")).to_contain_text("A customer has this id already")
    assert shop.read(old)["name"] == "Kept Ltd"
    submit(page, "Create", {"Id": new})
    expect(page.get_by_role("heading", name="Other Ltd")).to_be_visible()
    expect(region(page, "Package")).to_contain_text("No package")
    assert shop.read(new)["name"] == "Other Ltd"


def test_a_mistyped_id_takes_nothing_and_leads_to_the_right_one(page: Page, shop: Shop) -> None:
    shop.customer(id="quarrystone")
    shop.staff.open(page, address("quarrystnoe"))
    expect(page.get_by_text("No customer has this id")).to_be_visible()
    expect(page.locator("main").get_by_role("button")).to_have_count(0)
    assert_accessible(page)
    region(page, "Did you mean").get_by_role("link", name="quarrystone").click()
    expect(page.get_by_role("button", name="Give credit")).to_be_visible()


def test_one_call_shows_how_a_customer_stands_and_why_it_was_refused(page: Page, shop: Shop) -> None:
    id = shop.customer(shop.pro, name="Acme Ltd", metadata={"crm": "A-17"})
    shop.use(f"{id}/lab", 600)
    shop.use(f"{id}/lab", 7)
    deadline = time.monotonic() + 20
    while not shop.staff.call("GET", f"/meter/refusals?user_id={id}")["refusals"]:
        assert time.monotonic() < deadline
        page.wait_for_timeout(100)
    shop.staff.open(page, "keys")
    settle(page)
    calls = api_calls(page)
    page.evaluate("address => location.hash = address", f"#/{address(id)}")

    expect(page.locator(".summary")).to_contain_text("PackageProBill so far$30.00Credit left$0.00")
    expect(region(page, "Usage").get_by_role("listitem")).to_contain_text(
        ["At the hard limit$30.00 of $30.00", f"Blocked by {shop.wallet}600"]
    )
    expect(region(page, "Bill so far").locator("tbody tr")).to_contain_text(
        ["600$0.05$30.00", re.compile(r"Paid from credit.*-\$20.00"), re.compile(r"Fee for .*\$20.00 each month")]
    )
    expect(region(page, "Package")).to_contain_text(f"Fee$20.00 a monthIncluded credit$20.00 of {shop.wallet} a month")
    expect(region(page, "Details")).to_contain_text("crm: A-17")
    expect(region(page, "Statements")).to_contain_text("1Open$20.00")
    expect(region(page, "Refusals")).to_contain_text(f"{id}/lab{shop.images}The {shop.wallet} limit of {id}17")
    assert calls == ["/meter/overview"]

    for title in ["Charges", "Keys", "History", "By metric"]:
        tab_to(page, title)
    expect(region(page, "Packages")).to_contain_text(shop.pro)
    expect(region(page, "Changes")).to_contain_text(shop.staff.sub)
    expect(region(page, "Grants")).to_contain_text("spent")
    assert_accessible(page)
    assert_fits_a_phone(page)
    page.get_by_label("Up to").fill("2020-01-01T00:00")
    expect(region(page, "Refusals")).to_contain_text("No refusals")


def test_a_change_of_package_shows_its_lines_first(page: Page, shop: Shop) -> None:
    id = shop.customer(shop.pro)
    shop.staff.open(page, address(id))
    tab_to(page, "Change package")
    submit(page, "Preview", {"Package": shop.max})
    dry_run = page.get_by_role("dialog", name="Confirm the change")
    expect(dry_run.locator("tbody tr")).to_contain_text([f"Unused time on {shop.pro}", f"Fee for {shop.max}"])
    expect(dry_run.locator(".total")).to_have_text("Billed now, USD$30.00")
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog").get_by_label("Package", exact=True)).to_have_value(shop.max)
    assert shop.read(id)["subscription"]["package"] == shop.pro

    submit(page, "Preview", {})
    expect(dry_run).to_be_visible()
    # What was previewed is what is billed.
    shop.staff.call("PATCH", f"/meter/packages/{shop.max}", {"fee": 500})
    submit(page, "Confirm", {})
    expect(page.locator(".summary")).to_contain_text("PackageMax")
    assert [statement["total"] for statement in shop.statements(id)] == [30, 20]

    press(page, "Cancel subscription")
    submit(page, "Preview", {})
    expect(page.get_by_role("dialog").last).to_contain_text(re.compile("The subscription ends on.*Nothing is billed"))
    submit(page, "Confirm", {})
    expect(region(page, "Package")).to_contain_text("The subscription ends on")
    press(page, "Drop this change")
    submit(page, "Drop it", {})
    expect(region(page, "Package")).not_to_contain_text("The subscription ends on")
    assert shop.read(id)["subscription"]["pending"] is None

    press(page, "Cancel subscription")
    page.get_by_label("Give back the unused part").uncheck()
    submit(page, "Preview", {"When": "now"})
    expect(page.get_by_role("dialog").last).to_contain_text(re.compile("ends now.*Nothing is billed"))
    submit(page, "Confirm", {})
    expect(region(page, "Package")).to_contain_text("No package")
    assert len(shop.statements(id)) == 2


def test_two_editors_of_a_subscription_undo_nothing(page: Page, other_page: Page, shop: Shop) -> None:
    id = shop.customer(shop.pro)
    shop.staff.call("DELETE", f"{route(id)}/subscription")
    for editor in (page, other_page):
        shop.staff.open(editor, address(id))
    press(page, "Drop this change")
    press(other_page, "Change package")
    submit(other_page, "Preview", {"Package": shop.max})
    press(other_page, "Confirm")
    expect(other_page.locator(".summary")).to_contain_text("PackageMax")
    submit(page, "Drop it", {})
    expect(page.get_by_role("alert")).to_contain_text(f"It is now on {shop.max}")
    press(page, "Cancel")

    for editor, seats in [(page, "2"), (other_page, "3")]:
        press(editor, "Change package")
        submit(editor, "Preview", {"Seats": seats})
    press(other_page, "Confirm")
    expect(region(other_page, "Package")).to_contain_text("Seats3")
    press(page, "Confirm")
    expect(page.get_by_role("alert")).to_contain_text(f"It is now on {shop.max}, 3 seats")
    subscription = shop.read(id)["subscription"]
    assert (subscription["package"], subscription["seats"], subscription["pending"]) == (shop.max, 3, None)


def test_two_editors_of_details_lose_nothing_and_suspend(page: Page, other_page: Page, shop: Shop) -> None:
    id = shop.customer(shop.pro)
    for editor in (page, other_page):
        shop.staff.open(editor, address(id))
        press(editor, "Edit details")
        expect(editor.get_by_role("dialog")).to_be_visible()
    submit(other_page, "Save", {"Email": "ap@example.com"})
    expect(region(other_page, "Details")).to_contain_text("ap@example.com")
    press(other_page, "Suspend")
    submit(other_page, "Suspend", {})
    expect(region(other_page, "Usage")).to_contain_text("Suspended")
    submit(page, "Save", {"Address and tax id": "1 Quay Road\nVAT 123"})
    expect(page.get_by_role("alert")).to_contain_text("ap@example.com")
    submit(page, "Save", {})
    expect(page.get_by_text("This customer is suspended")).to_be_visible()
    stored = shop.read(id)
    assert (stored["email"], stored["address"], stored["suspended"]) == ("ap@example.com", "1 Quay Road\nVAT 123", True)
    press(page, "Resume")
    submit(page, "Resume", {})
    expect(region(page, "Details")).to_contain_text("Active")


def test_a_lost_reply_doubles_no_money(page: Page, shop: Shop) -> None:
    id = shop.customer()
    shop.staff.open(page, address(id))
    lose_next_reply(page, "**/meter/charges")
    press(page, "Charge or refund")
    submit(page, "Add to the bill", {"Amount": "5", "Description": "Setup"})
    expect(page.get_by_role("alert")).to_contain_text("This may have been saved")
    submit(page, "Add to the bill", {"Amount": "6"})
    expect(page.get_by_role("alert")).to_contain_text("Your first attempt was saved, for $5.00")
    press(page, "Cancel")
    expect(region(page, "Bill so far").locator(".total")).to_contain_text("$5.00")
    unfold(page, "Charges")
    press(page, "Void Setup")
    submit(page, "Void", {})
    expect(region(page, "Bill so far")).to_contain_text("Nothing to bill yet")

    lose_next_reply(page, "**/grants")
    press(page, "Give credit")
    submit(page, "Give", {"Credit for": shop.wallet, "Amount": "7", "Description": "Sorry"})
    expect(page.get_by_role("alert")).to_contain_text("This may have been saved")
    assert_accessible(page)
    submit(page, "Give", {})
    expect(region(page, "Credit")).to_contain_text(f"$7.00 left for {shop.wallet}SorryNever expires")


def test_a_refund_makes_no_stray_statement_without_a_word(page: Page, shop: Shop) -> None:
    euros, flat = unique("eu"), unique("flat")
    shop.staff.call("POST", "/meter/packages", {"id": euros, "currency": "EUR"})
    shop.staff.call("POST", "/meter/metrics", {"name": flat})
    id = shop.customer(euros)
    shop.use(f"{id}/member", 1)
    shop.staff.ingest(flat, {"user_id": f"{id}/stranger", "units": 1})

    def charges(user: str) -> list[tuple[float, str]]:
        found = shop.staff.call("GET", f"/meter/charges?user_id={user}")["charges"]
        return [(charge["amount"], charge["currency"]) for charge in found]

    shop.staff.open(page, address(f"{id}/member"))
    expect(region(page, "Bill so far")).to_contain_text(f"It is billed to {id}")
    press(page, "Charge or refund")
    submit(page, "Add to the bill", {"This is": "-", "Amount": "2", "Currency": "GBP", "Description": "Outage"})
    expect(page.get_by_role("alert")).to_contain_text(f"{id} is billed in EUR, so this makes a separate statement")
    submit(page, "Add to the bill", {"Currency": "EUR"})
    expect(page.locator("#notices")).to_contain_text(f"Put -€2.00 on the next statement of {id}.")
    assert charges(f"{id}/member") == [(-2, "EUR")]

    page.evaluate("address => location.hash = address", f"#/{address(f'{id}/stranger')}")
    expect(page.get_by_text("It is billed apart from")).to_be_visible()
    press(page, "Charge or refund")
    submit(page, "Add to the bill", {"Amount": "2", "Description": "Setup"})
    expect(page.get_by_role("alert")).to_contain_text("a statement of its own")
    assert charges(f"{id}/stranger") == []


def test_a_customer_has_keys_terms_a_team_own_prices_and_events_and_is_erased(page: Page, staff: Principal) -> None:
    metric, team = unique("calls"), unique("team")
    definition = {"name": metric, "nested": True, "quota": {"hard_limit": 100}, "price": {"per_unit": 2}}
    staff.call("POST", "/meter/metrics", definition)
    staff.ingest(metric, {"user_id": f"{team}/{MARKUP}", "units": 60, "idempotency_key": "wrong"})
    refused = {"metric": metric, "user_id": team, "units": 50, "idempotency_key": "k"}
    staff.call("POST", "/meter/events", {"events": [refused]})
    staff.open(page, f"{address(team)}?metric={metric}")
    usage = region(page, "Usage")
    expect(usage).to_contain_text("Within budget60 of 10040 left")
    expect(region(page, "Team")).to_contain_text(f"{team}/{MARKUP}60")
    expect(region(page, "Latest alarms")).to_contain_text("refused at the hard limit")

    press(page, "Edit terms")
    submit(page, "Save", {"Hard limit": "60"})
    expect(usage).to_contain_text("At the hard limit")
    press(page, "Give credit")
    submit(page, "Give", {"Credit for": metric, "Amount": "5", "Description": "Sorry"})
    expect(usage).to_contain_text("Within budget60 of 65")
    press(page, "Void Sorry")
    submit(page, "Void", {})
    expect(region(page, "Grants")).to_contain_text("voided")
    press(page, "New price")
    submit(page, "Save", {"Price of a unit": "", "Or a factor": "0.75"})
    expect(region(page, "Own prices")).to_contain_text("0.75 × the usual price")
    press(page, "Void wrong")
    submit(page, "Void", {})
    expect(region(page, "Events")).to_contain_text("voided")

    unfold(page, "Keys")
    press(page, "New key")
    submit(page, "Create", {"Name": "production"})
    secret = page.get_by_label("Secret").input_value()
    assert staff.call("POST", "/keys/verify", {"secret": secret})["sub"] == team
    press(page, "Done")
    expect(region(page, "Keys")).to_contain_text("production")

    press(page, "Erase")
    submit(page, "Erase", {"Type its id to go on": "someone"})
    expect(page.get_by_role("alert")).to_contain_text("not this customer's id")
    submit(page, "Erase", {"Type its id to go on": team})
    expect(page.get_by_text("No customer has this id")).to_be_visible()


@pytest.mark.parametrize(
    ("access", "scope", "offered"),
    [
        ("read", "admin", []),
        ("full", "meter:delegate", []),
        (
            "full",
            "meter:customers",
            ["Portal link", "Charge or refund", "Give credit", "Change package", "Cancel subscription", "Edit details"]
            + ["Suspend", "Set payment", "Edit terms", "Void"],
        ),
    ],
)
def test_only_what_the_user_may_do_is_offered(page: Page, shop: Shop, access: str, scope: str, offered: list) -> None:
    id = shop.customer(shop.pro)
    shop.use(id, 1)
    shop.staff.key(access, scope).open(page, f"{address(id)}?metric={shop.wallet}")
    expect(region(page, "Grants")).to_contain_text("active")
    for fold in page.locator(".folded > details:not([open]) > summary").element_handles():
        fold.click()
    expect(region(page, "Packages")).to_be_visible()
    settle(page)
    buttons = page.locator("main button").filter(has_not_text="View")
    expect(buttons).to_have_text(["Refresh", *offered])
    expect(page.get_by_role("alert")).to_have_count(0)
