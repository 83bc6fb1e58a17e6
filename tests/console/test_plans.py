import re
import time

from conftest import MARKUP, Principal, press, region, submit
from playwright.sync_api import Page, expect


def wait_for_activity(page: Page, owner: Principal, plan: str, ranking: str) -> None:
    deadline = time.monotonic() + 20
    while not owner.call("GET", f"/throttle/plans/{plan}/activity")[ranking]:
        assert time.monotonic() < deadline, "the check never reached the activity"
        page.wait_for_timeout(100)


def test_a_plan_is_created_edited_and_deleted_and_its_text_stays_text(page: Page, admin: Principal) -> None:
    admin.open(page, "plans")
    page.get_by_role("button", name="Create your first plan").click()
    page.get_by_role("button", name="Add action").click()
    submit(
        page, "Create", {"Id": "Not an id", "Description": MARKUP, "Max requests": "10", "Action": "go", "Cost": "4"}
    )
    expect(page.get_by_role("alert")).to_contain_text("invalid_plan_id")
    submit(page, "Create", {"Id": "api"})
    settings = page.get_by_role("region", name="Settings")
    for text in [MARKUP, "10 per minute", "go costs 4"]:
        expect(settings).to_contain_text(text)

    admin.call("PATCH", "/throttle/plans/api", {"tags": ["theirs"]})
    press(page, "Edit plan")
    submit(page, "Save", {"Max requests": "20", "Window (seconds)": "90"})
    expect(settings).to_contain_text("20 per 90 seconds")
    plan = admin.call("GET", "/throttle/plans/api")
    assert (plan["tags"], plan["description"], plan["actions"]) == (["theirs"], MARKUP, {"go": {"cost": 4}})

    page.get_by_role("link", name="All plans").click()
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()
    page.get_by_role("link", name="api").click()
    page.get_by_role("button", name="Delete plan").click()
    submit(page, "Delete", {})
    expect(page.get_by_text("You have no plans yet")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text('plan_not_found you have no plan "api"')


def test_plans_are_paged_and_searched(page: Page, admin: Principal) -> None:
    for number in range(21):
        admin.create_plan(f"plan-{number}", description=f"Number {number}.", tags=[f"tag-{number}"])
    admin.open(page, "plans")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("tbody a")).to_have_text(["plan-0"])
    for words in ["number 20", "plan-7", "tag-13"]:
        page.get_by_label("Search plans").fill(words)
        expect(page.locator("tbody a")).to_have_text([f"plan-{re.split('[ -]', words)[1]}"])
    page.locator("tbody a").click()
    page.go_back()
    expect(page.locator("tbody a")).to_have_text(["plan-13"])
    page.get_by_label("Search plans").fill("absent")
    expect(page.get_by_text("No plans match")).to_be_visible()


def test_a_gauge_shows_only_what_the_server_said(page: Page, admin: Principal) -> None:
    admin.create_plan("api", 10, 36_000, enforcement="hard")
    page.clock.install()
    admin.open(page, "plans/api")
    trial, level = page.get_by_role("region", name="Try a check"), page.get_by_role("meter")

    def check(cost: str, verdict: str, left: str) -> None:
        trial.get_by_label("Cost").fill(cost)
        trial.get_by_role("button", name="Check", exact=True).click()
        expect(trial.get_by_role("status")).to_contain_text(verdict)
        expect(level).to_have_attribute("aria-valuenow", left)

    check("3", "7 left", "7")
    trial.get_by_role("button", name="Refund it").click()
    expect(level).to_have_attribute("aria-valuenow", "10")
    check("8", "2 left", "2")
    check("5", "told to wait 3 hours", "2")
    check("11", "more than the limit can ever allow", "2")
    expect(page.get_by_role("region", name="Counters").locator("dd")).to_have_text(["4", "2", "2", "1"])
    expect(page.locator("#banner")).to_be_empty()

    # Hours pass in the browser alone, so the bucket has gained nothing, and someone else spends from it.
    admin.call("POST", "/throttle/plans/api/check", {"subject": "user:test"})
    page.clock.fast_forward("04:30:00")
    expect(level).to_have_attribute("aria-valuenow", "1")
    expect(trial).to_contain_text(re.compile(r"1 of 10 leftFull again at .*As of "))

    trial.get_by_label("Subject").fill("not a subject")
    page.keyboard.press("Enter")
    expect(trial.get_by_role("status")).to_have_text(re.compile("^invalid_subject"))
    expect(level).to_be_hidden()


def test_activity_is_read_again_while_it_is_seen(page: Page, staff: Principal) -> None:
    staff.create_plan("api")
    page.clock.install()
    staff.open(page, "plans/api")
    activity = region(page, "Activity")
    expect(activity).to_contain_text(re.compile("No checks in that time.*As of "))
    staff.call("POST", "/throttle/plans/api/check", {"subject": "newcomer"})
    wait_for_activity(page, staff, "api", "top_allowed")
    page.clock.fast_forward("00:30")
    expect(activity).to_contain_text("newcomer1")
    expect(region(page, "Counters").locator("dd").first).to_have_text("1")

    page.get_by_role("link", name="All plans").click()
    expect(page.get_by_role("link", name="api")).to_be_visible()
    requests: list[str] = []
    page.on("request", lambda request: "/api/" in request.url and requests.append(request.url))
    page.clock.fast_forward("05:00")
    with page.expect_response("**/api/v1/keys*"):
        page.get_by_role("link", name="Keys").click()
    assert len(requests) == 1


def test_overrides_are_set_changed_and_deleted(page: Page, admin: Principal) -> None:
    admin.create_plan("api")
    admin.open(page, "plans/api")
    overrides, subject = page.get_by_role("region", name="Overrides"), "user:<b>&#*"
    expect(overrides).to_contain_text("No overrides")
    page.get_by_role("button", name="Set an override").click()
    submit(page, "Save", {"Subject": subject, "Max requests": "5"})
    page.get_by_role("button", name=f"Edit {subject}").click()
    submit(page, "Save", {"Max requests": "7"})
    expect(overrides.get_by_role("row").last).to_contain_text(f"{subject}7 per minute")
    expect(page.get_by_role("button", name=f"Edit {subject}")).to_be_focused()

    page.get_by_label("Subject", exact=True).fill("user:<b>&#1")
    page.get_by_role("button", name="Look without spending").click()
    expect(page.get_by_text("7 of 7 left")).to_be_visible()
    page.get_by_role("button", name=f"Delete {subject}").click()
    submit(page, "Delete", {})
    expect(overrides).to_contain_text("No overrides")
    expect(page.get_by_role("meter")).to_be_hidden()


def test_every_kind_of_limit_is_set_tried_and_seen_to_deny(page: Page, staff: Principal) -> None:
    staff.open(page, "plans")
    press(page, "New plan")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Max requests").fill("100")
    dialog.get_by_label("Burst").fill("150")
    press(page, "Add limit")
    dialog.get_by_text("More settings").click()
    slots = {"Max requests": "1", "Kind": "concurrency", "Limit's name": "streams"}
    submit(page, "Create", {"Id": "llm", "Subject namespaces": "user,org", **slots})
    press(page, "Edit plan")
    press(page, "Add tier")
    day = {"Max requests": "9", "Window (seconds)": "86400", "Kind": "fixed_window", "Time zone": "Europe/Kyiv"}
    submit(page, "Save", {"Tier": "pro", **day})
    for text in ["100 per minute, burst 150", "streams: 1 at once", "pro – 9 per day, fixed window, Europe/Kyiv"]:
        expect(region(page, "Settings")).to_contain_text(text)
    assert staff.call("GET", "/throttle/plans/llm")["subject_namespaces"] == ["user", "org"]

    press(page, "Set an override")
    submit(page, "Save", {"Subject": "team:*", "Gets": "pro"})
    expect(page.get_by_role("alert")).to_contain_text("can never apply")
    submit(page, "Save", {"Subject": "org:*"})
    expect(region(page, "Overrides")).to_contain_text("org:*tier pro")

    trial = region(page, "Try a check")
    press(page, "Check")
    press(page, "Release its slot")
    expect(trial).to_contain_text("Released")
    press(page, "Check")
    expect(trial).to_contain_text("Allowed")
    press(page, "Check")
    expect(trial).to_contain_text("streams blocking0 of 1")

    wait_for_activity(page, staff, "llm", "top_denied")
    activity = region(page, "Activity")
    activity.get_by_role("button", name="Refresh").click()
    expect(activity.locator(".legend")).to_have_text("Allowed 2Denied 1")
    expect(activity.locator(".ranking li")).to_have_text(["user:test1", "user:test2"])
    activity.get_by_role("button", name="user:test").first.click()
    expect(activity.locator("tbody tr")).to_contain_text(["streams1"])


def test_a_refund_is_reported_even_if_the_platform_limit_stops_the_look_after_it(page: Page, admin: Principal) -> None:
    admin.create_plan("api")
    own = {"endpoint": "/api/v1/throttle/plans/*/peek", "max_requests": 1, "window_seconds": 3600}
    admin.call("POST", "/admin/rate-limits/users", {"principal_id": admin.sub, "custom_limits": [own]})
    admin.call("GET", "/throttle/plans/api/peek?subject=a")
    admin.open(page, "plans/api")
    page.get_by_role("button", name="Check", exact=True).click()
    page.get_by_role("button", name="Refund it").click()
    expect(page.locator(".verdict")).to_contain_text("Refunded1 given back.rate_limited")
