"""What every page shares: signing in, the platform limit, themes, the keyboard and narrow screens."""

from urllib.parse import urlencode

import pytest
from conftest import MARKUP, URL, Principal
from playwright.sync_api import Page, expect


def test_a_bad_token_is_refused_in_the_apis_words_and_a_pasted_line_is_read(page: Page, admin: Principal) -> None:
    page.goto(URL)
    for pasted, cause in [("nonsense é", "three parts"), (admin.token + "x", "unauthorized")]:
        page.get_by_label("Token").fill(pasted)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(cause)

    page.get_by_label("Token").fill(f"export SNUG_API_TOKEN='{admin.token}' ")
    page.keyboard.press("Enter")
    expect(page.locator("#principal")).to_have_text(admin.sub)
    page.reload()
    expect(page.get_by_text("You have no plans yet")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_focused()
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0


def test_an_api_key_signs_in_as_its_maker(page: Page, admin: Principal) -> None:
    admin.create_plan("made-before")
    key = admin.call("POST", "/keys", {"name": "console", "access": "read"})
    Principal(admin.sub, f"Bearer {key['secret']}").open(page, "plans")
    expect(page.locator("#principal")).to_have_text(admin.sub)
    expect(page.get_by_role("link", name="made-before")).to_be_visible()


def test_a_token_that_stops_working_signs_out_and_says_why(page: Page, admin: Principal) -> None:
    admin.open(page, "plans")
    page.evaluate("token => sessionStorage.setItem('snug.token', token)", admin.token[:-8] + "A" * 8)
    page.get_by_role("link", name="Usage", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("You were signed out: the token was not signed with a key")


def test_it_says_when_it_meets_the_platform_limit_and_waits_as_told(page: Page, admin: Principal) -> None:
    admin.create_plan("api")
    own = {"endpoint": "/api/v1/throttle/plans/*/stats", "max_requests": 1, "window_seconds": 3600}
    admin.call("POST", "/admin/rate-limits/users", {"principal_id": admin.sub, "custom_limits": [own]})
    page.clock.install()
    admin.open(page, "plans/api")
    counters = page.get_by_role("region", name="Counters")
    expect(counters).to_contain_text("Allowed")

    counters.get_by_role("button", name="Refresh").click()
    expect(page.locator("#banner")).to_contain_text("allows 1 requests in 3600 s")
    expect(counters).to_contain_text("Waiting for your platform limit")

    requests: list[str] = []
    page.on("request", lambda request: requests.append(request.url))
    admin.call("DELETE", f"/admin/rate-limits/users/{admin.sub}")
    page.clock.fast_forward("50:00")
    expect(counters).to_contain_text("Waiting for your platform limit")
    page.clock.fast_forward("10:00")
    expect(counters).to_contain_text("Allowed")
    expect(page.locator("#banner")).to_be_empty()
    assert requests == [f"{URL}/api/v1/throttle/plans/api/stats"]


def test_a_server_that_does_not_answer_can_be_tried_again(page: Page, admin: Principal) -> None:
    admin.open(page, "limits")
    expect(page.get_by_role("region", name="Tiers")).to_contain_text("premium")
    page.context.set_offline(True)
    page.get_by_role("link", name="Plans").click()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_text("You have no plans yet")).to_be_visible()


def test_the_theme_follows_the_system_until_one_is_chosen(page: Page) -> None:
    light, dark = "rgb(245, 246, 247)", "rgb(14, 18, 21)"
    page.goto(URL)
    expect(page.locator("body")).to_have_css("background-color", light)
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    page.get_by_label("Theme").select_option("Light")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_a_plan_is_made_and_checked_by_keyboard_alone(page: Page, admin: Principal) -> None:
    def press(*keys: str) -> None:
        for key in keys:
            page.keyboard.press(key)

    admin.open(page, "plans")
    expect(page.get_by_role("heading", name="Plans")).to_be_focused()
    press("Tab", "Tab", "Enter", "Escape")
    expect(page.get_by_role("button", name="New plan")).to_be_focused()
    press("Enter", "k", "Tab", "Tab", "3", "Enter")
    expect(page.get_by_role("region", name="Counters")).to_contain_text("Allowed")
    expect(page.get_by_role("heading", name="k", exact=True)).to_be_focused()
    press("Tab", "Tab", "Enter")
    expect(page.get_by_text("2 left after it")).to_be_visible()


@pytest.mark.parametrize(
    "address", ["plans", "plans/api", "metrics", "usage?split=user", "customers?", "keys", "limits"]
)
def test_nothing_overflows_a_narrow_screen(page: Page, admin: Principal, address: str) -> None:
    long = admin.sub + MARKUP + "w" * 150
    quota = {"soft_limit": 1, "hard_limit": 1e15}
    admin.create_plan("api", description=long, tags=["t" * 100])
    admin.call("POST", "/keys", {"name": long})
    admin.call("POST", "/meter/metrics", {"name": admin.sub, "description": long, "quota": quota})
    event = {"metric": admin.sub, "user_id": long, "units": 1e14, "idempotency_key": "k"}
    admin.call("POST", "/meter/events", {"events": [event]})
    admin.call("POST", "/admin/rate-limits/users", {"principal_id": long})

    page.set_viewport_size({"width": 320, "height": 640})
    admin.open(page, address.replace("?", f"?{urlencode({'metric': admin.sub, 'id': long})}&"))
    expect(page.get_by_text(long).last).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
