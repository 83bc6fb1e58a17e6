from conftest import MARKUP, Principal, press, region, submit
from playwright.sync_api import Page, expect


def test_rules_are_managed_and_explained(page: Page, admin: Principal) -> None:
    def create(noun: str, fields: dict[str, str]) -> None:
        page.get_by_role("button", name=f"New {noun}").click()
        submit(page, "Create", fields)
        expect(page.get_by_role("dialog")).to_have_count(0)

    def explain(outcome: str) -> None:
        resolver.get_by_label("Principal").fill(MARKUP)
        resolver.get_by_role("button", name="Explain").click()
        expect(resolver).to_contain_text(f"{MARKUP} at POST /api/v1/meter/events has {outcome}.")

    admin.open(page, "limits")
    resolver = page.get_by_role("region", name="Which limit applies?")
    create("tier", {"Name": "gold", "Max requests": "500"})
    create("module rule", {"Module": "meter", "Max requests": "50"})
    create("endpoint rule", {"Pattern": "/api/v1/*/events", "Max requests": "900"})
    create("user", {"Principal": MARKUP, "Tier": "gold"})
    explain("50 per minute and 500 per minute")
    expect(resolver.get_by_role("row").last).to_contain_text("/api/v1/*/events900 per minutenoit is no stricter")

    page.get_by_role("button", name="Delete gold").click()
    submit(page, "Delete", {})
    expect(page.get_by_role("alert")).to_contain_text("tier_in_use")
    page.keyboard.press("Escape")

    page.get_by_role("button", name=f"Edit {MARKUP}").click()
    page.get_by_role("button", name="Add limit").click()
    submit(page, "Save", {"Pattern": "/api/**", "Max requests": "7"})
    expect(page.get_by_role("region", name="Users")).to_contain_text("gold/api/** 7 per minute")
    explain("7 per minute")

    page.get_by_role("button", name=f"Delete {MARKUP}").click()
    submit(page, "Delete", {})
    expect(page.get_by_text("No users")).to_be_visible()
    page.get_by_role("button", name="Edit /api/v1/*/events").click()
    submit(page, "Save", {"Max requests": "2"})
    page.get_by_role("button", name="Edit default").click()
    submit(page, "Save", {"Max requests": "6000", "Window (seconds)": "3600"})
    expect(page.get_by_role("region", name="Default tier")).to_contain_text("6,000 per hour")
    explain("2 per minute and 50 per minute and 6,000 per hour")


def test_a_rule_says_where_it_does_nothing_and_can_be_made_to_hold(page: Page, admin: Principal) -> None:
    admin.open(page, "limits")
    rules = page.get_by_role("region", name="Endpoint rules")
    page.get_by_role("button", name="New endpoint rule").click()
    submit(page, "Create", {"Pattern": "POST /login", "Max requests": "500"})
    expect(rules.get_by_role("status")).to_contain_text("POST /login is ignored for these tiers")
    expect(rules.get_by_role("row").filter(has_text="/login")).to_contain_text("ignored for basic")

    page.get_by_role("button", name="Edit POST /login").click()
    page.get_by_label("Apply whatever the tier").check()
    submit(page, "Save", {})
    expect(rules.get_by_role("row").filter(has_text="/login")).to_contain_text("500 per minute always")
    expect(rules).not_to_contain_text("POST /login is ignored")

    resolver = page.get_by_role("region", name="Which limit applies?")
    for request, said in [
        ("POST /login", "it applies whatever the tier"),
        ("login", "a request is a path"),
        ("post https://api.example.com/login", "at POST /login has"),
        ("/login", "at GET /login has"),
    ]:
        resolver.get_by_label("Request").fill(request)
        resolver.get_by_role("button", name="Explain").click()
        expect(resolver).to_contain_text(said)
    expect(resolver).not_to_contain_text("whatever the tier")


def test_a_principal_that_a_url_would_lose_is_managed(page: Page, admin: Principal) -> None:
    admin.call("POST", "/admin/rate-limits/users", {"principal_id": ".."})
    admin.open(page, "limits")
    page.get_by_role("button", name="Edit ..").click()
    submit(page, "Save", {"Tier": "premium"})
    expect(page.get_by_role("region", name="Users")).to_contain_text("..premium")
    page.get_by_role("button", name="Delete ..").click()
    submit(page, "Delete", {})
    expect(page.get_by_text("No users")).to_be_visible()


def test_traps_are_warned_of_and_bypasses_can_be_found(page: Page, staff: Principal) -> None:
    staff.call("POST", "/admin/rate-limits/users", {"principal_id": "plain", "tier": "premium"})
    staff.open(page, "limits")
    press(page, "Edit default")
    submit(page, "Save", {"Max requests": "5", "Window (seconds)": "86400"})
    expect(page.get_by_role("alert")).to_contain_text("At 5 per day, anyone on it is soon locked out")
    press(page, "Cancel")
    assert staff.call("GET", "/admin/rate-limits/default")["max_requests"] > 5

    press(page, "Edit plain")
    press(page, "Add limit")
    submit(page, "Save", {"Pattern": "/a", "Max requests": "0"})
    expect(page.get_by_role("alert")).to_contain_text('custom_limits[0], for "/a"')
    press(page, "Cancel")
    page.get_by_label("Only bypasses").check()
    expect(region(page, "Users").locator("tbody tr")).to_contain_text([f"{staff.sub}default bypass"])
    expect(region(page, "Users")).not_to_contain_text("plain")

    page.get_by_label("Request", exact=True).fill("/console/")
    press(page, "Explain")
    expect(page.get_by_text("does not meter this path")).to_be_visible()
