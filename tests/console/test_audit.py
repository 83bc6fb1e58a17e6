from datetime import UTC, datetime, timedelta

from conftest import MARKUP, Principal, assert_accessible, press, region
from playwright.sync_api import Locator, Page, expect


def rows(page: Page) -> Locator:
    return region(page, "Changes").locator("tbody tr")


def show(page: Page, filters: dict[str, str]) -> None:
    for label, value in filters.items():
        control = page.get_by_label(label, exact=True)
        control.select_option(value) if label == "What" else control.fill(value)
    press(page, "Show")


def test_a_change_has_its_author_and_both_versions_side_by_side(page: Page, staff: Principal) -> None:
    staff.call("POST", "/meter/metrics", {"name": staff.sub, "unit": "tokens", "quota": {"hard_limit": 10}})
    change = {"description": MARKUP, "quota": {"hard_limit": "123456789012345.000000001"}}
    staff.key("full", "meter:admin").call("PATCH", f"/meter/metrics/{staff.sub}", change)
    staff.open(page, f"audit?id={staff.sub}&what=meter+metric")
    expect(rows(page)).to_contain_text([f"{staff.sub}with a keyChanged the metric", "Created the metric"])
    expect(rows(page).first).to_contain_text("quota › hard limit: 10 → 123456789012345.000000001")
    assert_accessible(page)

    rows(page).first.get_by_role("button").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("del")).to_have_text(["10"])
    assert sorted(dialog.locator("ins").all_inner_texts()) == ["123456789012345.000000001", MARKUP]
    expect(dialog.get_by_role("row").filter(has_text="tokens")).to_have_text("unit tokenstokens")
    before, after = (dialog.locator(part).bounding_box() for part in ("del", "ins:has-text('12345')"))
    assert before and after and before["y"] == after["y"] and before["x"] < after["x"]
    assert_accessible(page)


def test_it_is_filtered_and_paged_and_the_address_keeps_the_filter(page: Page, staff: Principal) -> None:
    other = Principal.new("--admin")
    for number in range(21):
        other.create_plan(f"plan-{number}")
    other.call("PATCH", f"/meter/customers/{other.sub}-customer", {"name": "Acme"})
    staff.open(page, "audit")
    show(page, {"Who changed it": other.sub, "What": "throttle plan"})
    expect(rows(page).first).to_contain_text("plan-20")
    expect(rows(page)).to_have_count(20)
    press(page, "Next")
    expect(rows(page)).to_have_count(1)
    expect(rows(page)).to_contain_text(["plan-0"])
    press(page, "Previous")
    expect(rows(page)).to_have_count(20)

    show(page, {"Its id": "plan-7"})
    expect(rows(page)).to_have_count(1)
    show(page, {"Its id": "", "What": "", "Customer": f"{other.sub}-customer"})
    page.reload()
    expect(rows(page)).to_have_count(1)
    expect(rows(page)).to_contain_text([f"the details of {other.sub}-customer"])

    at = other.call("GET", f"/audit?user_id={other.sub}-customer")["entries"][0]["at"]
    day = datetime.fromisoformat(at).astimezone(UTC).date()
    show(page, {"Time zone": "UTC", "To": str(day - timedelta(1))})
    expect(page.get_by_text("No changes on record")).to_be_visible()
    show(page, {"From": str(day)})
    expect(page.get_by_role("alert")).to_have_text("From must not be after To.")
    show(page, {"To": str(day)})
    expect(rows(page)).to_have_count(1)


def test_a_suspension_and_its_end_are_told_apart(page: Page, staff: Principal) -> None:
    for suspended in (True, False):
        staff.call("PATCH", f"/meter/customers/{staff.sub}", {"suspended": suspended})
    staff.open(page, f"audit?customer={staff.sub}&what=meter+suspension")
    expect(rows(page)).to_contain_text([f"Lifted the suspension of {staff.sub}", f"Suspended {staff.sub}"])


def test_private_erased_and_abridged_entries_say_so(page: Page, staff: Principal) -> None:
    other = Principal.new("--admin")
    other.create_plan("theirs", description="secret")
    other.call("PATCH", "/meter/customers/leaver", {"name": "A leaver"})
    staff.call("POST", "/meter/erase", {"user_id": "leaver"})
    rules = [{"when": {"model": f"model-{number}"}, "per_unit": number} for number in range(5000)]
    other.call("POST", "/meter/metrics", {"name": other.sub, "dimensions": ["model"], "price": {"rules": rules}})

    staff.open(page, f"audit?who={other.sub}")
    expect(rows(page)).to_contain_text(["Abridged: it is large", "Erased: the customer", "Private: only the plan's"])
    expect(region(page, "Changes")).not_to_contain_text("leaver")
    press(page, "View “Changed the plan theirs”")
    expect(page.get_by_role("dialog")).to_contain_text("Private")
    expect(page.get_by_role("dialog")).not_to_contain_text("secret")
