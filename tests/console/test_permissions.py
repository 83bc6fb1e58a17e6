"""A page shows only what its user may do."""

import pytest
from conftest import URL, Principal, press, settle
from playwright.sync_api import Page, expect

ANYONES = ["Statements", "Usage", "Metrics", "Plans"]
DELEGATES = ["Customers", "Packages", "Statements", "Revenue", "Usage", "Metrics", "Plans"]
READS = ("Refresh", "Look", "Download", "Explain", "Show", "View", "Next", "Previous")


def changing_buttons(page: Page, address: str) -> list[str]:
    with page.expect_request("**/api/**"):
        page.goto(f"{URL}/console/#/{address}")
    settle(page)
    expect(page.get_by_role("alert")).to_have_count(0)
    return [text for text in page.locator("main button:visible").all_inner_texts() if not text.startswith(READS)]


@pytest.fixture
def metric(staff: Principal) -> str:
    """And one of everything else that has a button."""
    staff.create_plan("api")
    limits = {"max_requests": 1, "window_seconds": 1}
    staff.call("PUT", "/throttle/plans/api/overrides", {"subject": "vip", "limits": limits})
    staff.call("POST", "/meter/metrics", {"name": staff.sub, "price": {"per_unit": 1}})
    staff.ingest(staff.sub, {"units": 1})
    return staff.sub


@pytest.mark.parametrize(
    ("scope", "sections", "home"),
    [
        ("throttle:admin", ANYONES, "Plans"),
        ("meter:customers", DELEGATES, "Customers"),
        ("keys:admin", [*ANYONES, "Keys"], "Plans"),
        ("admin", [*DELEGATES, "Platform limits", "Keys", "Audit"], "Customers"),
    ],
)
def test_the_navigation_has_what_the_scopes_allow(page: Page, scope: str, sections: list[str], home: str) -> None:
    Principal.new("--scope", scope).open(page, "")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(sections)
    expect(page.get_by_role("heading", level=1)).to_have_text(home)


def test_a_link_to_a_section_says_which_scope_it_needs(page: Page) -> None:
    Principal.new().open(page, "plans")
    for address, scope in [("limits", "rate-limit:admin"), ("keys", "keys:admin"), ("audit", "admin")]:
        page.goto(f"{URL}/console/#/{address}")
        expect(page.get_by_text(f"This page needs the {scope} scope")).to_be_visible()
        expect(page.locator("main button")).to_have_count(0)


def test_a_read_only_key_is_offered_no_change(page: Page, staff: Principal, metric: str) -> None:
    staff.key("read", "admin").open(page, "audit")
    expect(page.locator("#access")).to_have_text("Read-only")
    pages = ["plans", "metrics", f"metrics/{metric}", f"usage?metric={metric}", "limits", "keys", "audit", "plans/api"]
    for address in pages:
        assert changing_buttons(page, address) == [], address
    press(page, "Look without spending")
    expect(page.get_by_text("10 of 10 left")).to_be_visible()


def test_a_use_key_may_check_and_change_nothing(page: Page, staff: Principal, metric: str) -> None:
    staff.key("use", "admin").open(page, "audit")
    assert changing_buttons(page, f"metrics/{metric}") == []
    assert changing_buttons(page, "plans/api") == ["Check"]
    press(page, "Check")
    expect(page.get_by_text("9 left after it")).to_be_visible()


def test_a_token_with_no_scope_changes_only_its_own_plans(page: Page, metric: str) -> None:
    Principal.new().open(page, "usage")
    assert changing_buttons(page, "metrics") == changing_buttons(page, f"metrics/{metric}") == []
    assert changing_buttons(page, "plans") == ["New plan", "Create your first plan"]
    press(page, "New plan")
    expect(page.get_by_label("Max requests")).to_be_visible()
    expect(page.get_by_label("Follow subscriptions")).to_have_count(0)


def test_a_key_that_can_have_no_plans_is_not_offered_one(page: Page, staff: Principal) -> None:
    key = staff.call("POST", "/keys", {"name": "for another", "sub": "acme", "access": "full"})
    Principal("acme", key["secret"]).open(page, "metrics")
    assert changing_buttons(page, "plans") == []
