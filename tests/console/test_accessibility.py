"""The pages of plans, metrics, usage, keys, platform limits and the audit trail, by keyboard and under axe."""

import pytest
from conftest import URL, Principal, assert_accessible, press, region, settle, submit
from playwright.sync_api import Locator, Page, expect


@pytest.fixture
def metric(staff: Principal) -> str:
    """And enough of everything else to fill each page."""
    limits = {"max_requests": 1, "window_seconds": 3600}
    more = {"extra_limits": [{**limits, "name": "hourly"}], "tiers": {"pro": {"limits": limits}}}
    staff.create_plan("api", actions={"go": {"cost": 1}}, tags=["tag"], **more)
    staff.call("PUT", "/throttle/plans/api/overrides", {"subject": "vip", "limits": limits})
    staff.call("POST", "/throttle/plans/api/check", {"subject": "user:test"})
    rule = {"when": {"model": "large"}, "steps": [{"up_to": 5, "per_unit": 2}, {"per_unit": 1}]}
    quota = {"soft_limit": 1, "hard_limit": 9, "tiers": {"pro": {"hard_limit": 20}}}
    definition = {"name": staff.sub, "dimensions": ["model"], "nested": True, "quota": quota}
    staff.call("POST", "/meter/metrics", {**definition, "price": {"per_unit": 1, "rules": [rule]}})
    staff.ingest(staff.sub, {"user_id": "acme", "units": 3, "dimensions": {"model": "large"}})
    staff.key("read")
    return staff.sub


def tab_to(page: Page, target: Locator) -> None:
    expect(target).to_be_visible()
    settle(page)
    for _ in range(100):
        if target.evaluate("target => target === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the keyboard never reached {target}")


def activate(page: Page, name: str, role: str = "button") -> None:
    tab_to(page, page.get_by_role(role, name=name, exact=True).last)
    page.keyboard.press("Enter")


def type_into(page: Page, label: str, text: str) -> None:
    tab_to(page, page.get_by_label(label, exact=True).last)
    page.keyboard.press("Control+a")
    page.keyboard.type(text)


def test_axe_finds_a_fault_and_none_at_sign_in(page: Page) -> None:
    page.goto(URL)
    page.get_by_label("Token").fill("nonsense")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_be_visible()
    assert_accessible(page)
    page.evaluate("document.querySelector('h1').style.color = 'light-dark(black, #222)'")
    with pytest.raises(AssertionError, match="dark, serious, color-contrast"):
        assert_accessible(page)


@pytest.mark.parametrize(
    ("address", "steps", "dialogs"),
    [
        ("plans", [], ["New plan"]),
        ("plans/api", ["Check"], ["Edit plan", "Delete plan", "Set an override", "Edit vip"]),
        ("metrics", [], ["New metric"]),
        (
            "metrics/{}",
            [],
            ["Edit metric", "Delete metric", "Edit quota", "New price", "Edit the price from the start"],
        ),
        ("usage?metric={}&split=model", [], []),
        ("keys", [], ["New key", "Revoke read key"]),
        ("limits", ["Explain"], ["New tier", "Edit default", "New module rule", "New endpoint rule", "New user"]),
    ],
)
def test_a_page_and_its_dialogs_pass_axe(
    page: Page, staff: Principal, metric: str, address: str, steps: list[str], dialogs: list[str]
) -> None:
    def unfold() -> None:
        settle(page)
        page.locator("details").evaluate_all("all => all.forEach(fold => fold.open = true)")

    staff.open(page, address.format(metric))
    for name in steps:
        press(page, name)
        expect(page.locator("main [role=status]:not(:empty)")).to_be_visible()
    unfold()
    assert_accessible(page)
    for name in dialogs:
        activate(page, name)
        expect(page.get_by_role("dialog")).to_be_visible()
        unfold()
        assert_accessible(page)
        page.keyboard.press("Escape")
        expect(page.get_by_role("button", name=name, exact=True).last).to_be_focused()


def test_a_conflict_a_notice_and_a_narrow_screen_pass_axe(page: Page, staff: Principal, metric: str) -> None:
    page.set_viewport_size({"width": 320, "height": 640})
    staff.open(page, f"metrics/{metric}")
    press(page, "Edit metric")
    expect(page.get_by_role("dialog")).to_be_visible()
    staff.call("PATCH", f"/meter/metrics/{metric}", {"unit": "theirs"})
    submit(page, "Save", {"Unit": "mine"})
    expect(page.get_by_role("alert")).to_contain_text("theirs")
    assert_accessible(page)
    submit(page, "Save", {})
    expect(page.locator("#notices")).to_contain_text("Saved")
    assert_accessible(page)


def test_a_plan_is_made_and_checked_by_keyboard_alone(page: Page, admin: Principal) -> None:
    def strike(*keys: str) -> None:
        for key in keys:
            page.keyboard.press(key)

    admin.open(page, "plans")
    expect(page.get_by_role("heading", name="Plans")).to_be_focused()
    activate(page, "New plan")
    strike("k", "Tab", "Tab", "3", "Enter")
    expect(region(page, "Counters")).to_contain_text("Allowed")
    expect(page.get_by_role("heading", name="k", exact=True)).to_be_focused()
    strike("Tab", "Tab", "Enter")
    expect(page.get_by_text("2 left after it")).to_be_visible()


def test_the_other_pages_work_by_keyboard_alone(page: Page, staff: Principal, metric: str) -> None:
    staff.open(page, f"metrics/{metric}")
    activate(page, "New price")
    type_into(page, "Price of a unit", "4\n")
    expect(region(page, "Prices")).to_contain_text("in force$4.00")

    activate(page, "See its usage", "link")
    tab_to(page, page.get_by_text("Show as a table"))
    page.keyboard.press("Enter")
    expect(region(page, "Over time").locator("td.figure")).to_have_text(["3"])

    activate(page, "Platform limits", "link")
    type_into(page, "Request", "POST /login\n")
    expect(page.get_by_text("at POST /login has")).to_be_visible()

    activate(page, "Keys", "link")
    activate(page, "New key")
    type_into(page, "Name", "by keyboard\n")
    expect(page.get_by_label("Secret")).to_be_focused()
    assert_accessible(page)
    activate(page, "Done")

    activate(page, "Audit", "link")
    type_into(page, "Who changed it", f"{staff.sub}\n")
    tab_to(page, region(page, "Changes").get_by_role("button").first)
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("by keyboard")
