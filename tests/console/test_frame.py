"""What every page shares: signing in, the platform limit, themes, few calls and narrow screens."""

import re

from conftest import MARKUP, URL, Principal, press, settle
from playwright.sync_api import Page, Route, expect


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
    expect(page.get_by_role("heading", level=1)).to_have_text("Customers")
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
    page.on("request", lambda request: "/api/" in request.url and requests.append(request.url))
    admin.call("DELETE", f"/admin/rate-limits/users/{admin.sub}")
    page.clock.fast_forward("50:00")
    expect(counters).to_contain_text("Waiting for your platform limit")
    assert requests == []
    page.clock.fast_forward("10:00")
    expect(counters).to_contain_text("Allowed")
    expect(page.locator("#banner")).to_be_empty()


def test_signing_out_takes_away_the_banner_and_the_notices(page: Page, admin: Principal) -> None:
    admin.create_plan("api")
    own = {"endpoint": "/api/v1/throttle/plans/api", "max_requests": 1, "window_seconds": 3600}
    admin.call("POST", "/admin/rate-limits/users", {"principal_id": admin.sub, "custom_limits": [own]})
    admin.open(page, "plans/api")
    press(page, "Edit plan")
    expect(page.locator("#banner")).to_contain_text("platform limit")
    expect(page.locator("#notices")).to_contain_text("Edit plan failed")

    # Nor does a reply that comes afterwards bring them back.
    held: list[Route] = []
    page.route("**/plans/api", lambda route: held.append(route))
    with page.expect_request("**/plans/api"):
        press(page, "Edit plan")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()
    with page.expect_event("requestfinished"):
        held[0].continue_()
    page.get_by_label("Token").fill("nonsense")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text(re.compile("not a token"))
    expect(page.locator("#banner")).to_be_empty()
    expect(page.locator("#notices")).to_be_empty()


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


def test_nothing_overflows_a_narrow_screen_or_a_wide_one(page: Page) -> None:
    long = MARKUP + "w" * 150
    admin, plan, metric = Principal.new("--admin", sub=long), "p" * 64, "m" * 128
    admin.call("POST", "/admin/rate-limits/users", {"principal_id": long, "bypass": True})
    admin.create_plan(plan, description=long, tags=["t" * 100], actions={"a" * 128: {"cost": 1}})
    admin.call("POST", "/keys", {"name": long})
    quota = {"soft_limit": 1, "hard_limit": 1e15}
    admin.call("POST", "/meter/metrics", {"name": metric, "description": long, "quota": quota})
    admin.ingest(metric, {"user_id": long, "units": 1e14})

    admin.open(page, "keys")
    usage = f"usage?metric={metric}&split=user"
    for address in ["plans", f"plans/{plan}", "metrics", f"metrics/{metric}", usage, "limits", "audit", "keys"]:
        page.goto(f"{URL}/console/#/{address}")
        expect(page.locator("main").get_by_text(long).last).to_be_visible()
        settle(page)
        for width in (320, 1100):
            page.set_viewport_size({"width": width, "height": 640})
            # A chart is drawn again at the next frame.
            page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
            overflowing = """[document.documentElement, ...document.querySelectorAll(".scroll, .card, #masthead")]
                .filter(part => part.scrollWidth > part.clientWidth).map(part => part.className || part.tagName)"""
            assert page.evaluate(overflowing) == [], (address, width)


def test_a_page_takes_few_calls(page: Page, staff: Principal) -> None:
    staff.create_plan("api")
    staff.call("POST", "/meter/metrics", {"name": staff.sub, "quota": {"hard_limit": 5}})
    staff.ingest(staff.sub, {"units": 1})
    staff.open(page, "keys")
    settle(page)
    requests: list[str] = []
    page.on("request", lambda request: "/api/" in request.url and requests.append(request.url))
    calls = {"plans": 1, "plans/api": 4, "metrics": 1, f"metrics/{staff.sub}": 2, f"usage?metric={staff.sub}": 5}
    for address, count in {**calls, "limits": 5, "audit": 1, "keys": 1}.items():
        requests.clear()
        with page.expect_request("**/api/**"):
            page.goto(f"{URL}/console/#/{address}")
        settle(page)
        assert len(requests) == count, requests
