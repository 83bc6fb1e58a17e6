"""What every form shares: others' changes, slow saves, lost replies and a token that lapses."""

from conftest import URL, Principal, lose_next_reply, press, region, submit
from playwright.sync_api import Page, Route, expect


def test_a_form_opens_on_a_fresh_read_and_undoes_no_ones_change(page: Page, admin: Principal) -> None:
    admin.create_plan("api", 10, 60)
    admin.open(page, "plans/api")
    expect(region(page, "Settings")).to_contain_text("10 per minute")
    admin.call("PATCH", "/throttle/plans/api", {"actions": {"go": {"cost": 2}}})
    press(page, "Edit plan")
    expect(page.get_by_role("dialog").get_by_label("Action", exact=True)).to_have_value("go")

    admin.call("PATCH", "/throttle/plans/api", {"limits": {"max_requests": 10, "window_seconds": 3600}})
    submit(page, "Save", {"Max requests": "20"})
    rows = page.get_by_role("alert").locator("tbody tr")
    expect(rows).to_have_text(["limits › window seconds60 → 3600", "limits › max requests10 → 20"])
    assert admin.call("GET", "/throttle/plans/api")["limits"]["max_requests"] == 10
    submit(page, "Save", {})
    expect(region(page, "Settings")).to_contain_text("20 per hour")
    expect(region(page, "Settings")).to_contain_text("go costs 2")


def test_a_bypass_that_was_revoked_meanwhile_stays_revoked(page: Page, admin: Principal) -> None:
    admin.call("POST", "/admin/rate-limits/users", {"principal_id": "ada", "bypass": True})
    admin.open(page, "limits")
    press(page, "Edit ada")
    expect(page.get_by_label("Bypass every limit")).to_be_checked()
    admin.call("PUT", "/admin/rate-limits/users/ada", {"bypass": False})
    submit(page, "Save", {"Tier": "premium"})
    expect(page.get_by_role("alert")).to_contain_text("bypassyes → no")
    submit(page, "Save", {})
    expect(page.locator("#notices")).to_have_text("Saved the user ada.")
    stored = admin.call("GET", "/admin/rate-limits/users/ada")
    assert (stored["tier"], stored["bypass"]) == ("premium", False)


def test_of_two_who_save_at_once_the_later_is_told_and_loses_nothing(
    page: Page, other_page: Page, staff: Principal
) -> None:
    staff.call("POST", "/meter/metrics", {"name": "shared", "quota": {"hard_limit": 10}})
    other = other_page
    for editor in (page, other):
        staff.open(editor, "metrics/shared")
        press(editor, "Edit quota")
        expect(editor.get_by_role("dialog")).to_be_visible()

    # The other saves while this one's change is already on its way.
    held: list[Route] = []
    page.route("**/meter/metrics/shared", lambda route: held.append(route), times=1)
    submit(page, "Save", {"Soft limit": "8"})
    expect(page.get_by_text("Saving…")).to_be_visible()
    assert held[0].request.method == "PATCH"
    submit(other, "Save", {"Hard limit": "20"})
    expect(region(other, "Quota")).to_contain_text("20")
    held[0].continue_()
    expect(page.get_by_role("alert")).to_contain_text("hard limit10 → 20")

    # A change that the form does not show stops nothing.
    staff.call("POST", "/meter/metrics/shared/prices", {"per_unit": 1})
    submit(page, "Save", {})
    expect(page.locator("#notices")).to_have_text("Saved the quota of shared.")
    quota = staff.call("GET", "/meter/metrics/shared")["quota"]
    assert (quota["soft_limit"], quota["hard_limit"]) == (8, 20)

    press(other, "Delete metric")
    submit(other, "Delete", {})
    expect(other.get_by_role("alert")).to_contain_text("Someone has changed this")
    press(other, "Cancel")
    expect(region(other, "Prices")).to_contain_text("$1.00")


def test_a_new_price_waits_for_a_look_at_one_that_was_set_meanwhile(page: Page, staff: Principal) -> None:
    staff.call("POST", "/meter/metrics", {"name": "priced", "price": {"per_unit": 1}})
    staff.open(page, "metrics/priced")
    press(page, "New price")
    expect(page.get_by_role("dialog")).to_be_visible()
    staff.call("POST", "/meter/metrics/priced/prices", {"per_unit": 2})
    submit(page, "Save", {"Price of a unit": "3"})
    expect(page.get_by_role("alert")).to_contain_text("Saving again replaces their change of price of a unit")
    assert staff.call("GET", "/meter/metrics/priced")["price"]["per_unit"] == 2
    submit(page, "Save", {})
    expect(region(page, "Prices").locator("tbody tr").first).to_contain_text("$3.00")


def test_a_slow_save_says_so_and_its_failure_follows_the_user(page: Page, admin: Principal) -> None:
    admin.open(page, "keys")
    page.get_by_role("link", name="Plans").click()
    held: list[Route] = []
    page.route("**/throttle/plans", lambda route: held.append(route))
    press(page, "New plan")
    submit(page, "Create", {"Id": "Not an id", "Max requests": "1"})
    expect(page.get_by_text("Working…")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    held[0].continue_()
    expect(page.locator("#notices")).to_contain_text("New plan failedinvalid_plan_id")


def test_two_editors_of_a_plan_keep_each_others_entries(page: Page, other_page: Page, staff: Principal) -> None:
    limit = {"max_requests": 5, "window_seconds": 60}
    extra = [{**limit, "name": "kept"}, {**limit, "name": "gone"}]
    staff.create_plan("api", actions={"old": {"cost": 1}}, extra_limits=extra, tags=["old"])
    for editor, own in [(page, "mine"), (other_page, "theirs")]:
        staff.open(editor, "plans/api")
        press(editor, "Edit plan")
        dialog = editor.get_by_role("dialog")
        press(editor, "Add limit")
        dialog.get_by_label("Max requests").last.fill("7")
        dialog.get_by_label("Limit's name").last.fill(own)
        press(editor, "Add tier")
        dialog.get_by_label("Tier", exact=True).fill(own)
        dialog.get_by_label("Max requests").last.fill("8")
        press(editor, "Add action")
        dialog.get_by_label("Action", exact=True).last.fill(own)
        dialog.get_by_text("More settings").click()
        dialog.get_by_label("Tags").fill(f"old\n{own}")
    other_page.get_by_role("button", name="Remove this limit").nth(1).click()
    other_page.get_by_role("button", name="Remove this action").first.click()
    other_page.get_by_label("Window (seconds)").nth(1).fill("30")
    page.get_by_label("Max requests").nth(1).fill("6")

    submit(other_page, "Save", {})
    expect(region(other_page, "Settings")).to_contain_text("theirs")
    submit(page, "Save", {})
    expect(page.get_by_role("alert")).to_contain_text("Save again to keep both")
    submit(page, "Save", {})
    expect(region(page, "Settings")).to_contain_text("kept: 6 per 30 seconds")
    plan = staff.call("GET", "/throttle/plans/api")
    assert set(plan["actions"]) == set(plan["tiers"]) == {"mine", "theirs"}
    assert [limit["name"] for limit in plan["extra_limits"]] == ["kept", "mine", "theirs"]
    assert set(plan["tags"]) == {"old", "mine", "theirs"}


def test_two_editors_of_a_users_own_limits_keep_both(page: Page, other_page: Page, staff: Principal) -> None:
    staff.call("POST", "/admin/rate-limits/users", {"principal_id": "bo"})
    for editor in (page, other_page):
        staff.open(editor, "limits?users.q=bo")
        press(editor, "Edit bo")
        press(editor, "Add limit")
    submit(other_page, "Save", {"Pattern": "/theirs", "Max requests": "1"})
    expect(region(other_page, "Users")).to_contain_text("/theirs")
    submit(page, "Save", {"Pattern": "/mine", "Max requests": "2"})
    expect(page.get_by_role("alert")).to_contain_text("/theirs")
    submit(page, "Save", {})
    expect(region(page, "Users")).to_contain_text("/mine 2 per minute/theirs 1 per minute")


def test_two_editors_of_the_same_limit_are_told(page: Page, other_page: Page, staff: Principal) -> None:
    limits = {"max_requests": 50, "window_seconds": 60}
    staff.create_plan("api")
    staff.call("PUT", "/throttle/plans/api/overrides", {"subject": "vip", "limits": limits})
    staff.call("POST", "/admin/rate-limits/tiers", {"name": "vip", **limits})
    staff.call("POST", "/admin/rate-limits/modules", {"module": "vip", **limits})
    staff.call("POST", "/admin/rate-limits/endpoints", {"endpoint": "/vip", **limits})
    for editor in (page, other_page):
        staff.open(editor, "plans/api")
    for address, card, name in [
        ("plans/api", "Overrides", "vip"),
        ("limits", "Tiers", "vip"),
        ("limits", "Module rules", "vip"),
        ("limits", "Endpoint rules", "/vip"),
        ("limits", "Default tier", "default"),
    ]:
        for editor in (page, other_page):
            editor.goto(f"{URL}/console/#/{address}")
            region(editor, card).get_by_role("button", name=f"Edit {name}").click()
            expect(editor.get_by_role("dialog")).to_be_visible()
        submit(other_page, "Save", {"Max requests": "60", "Window (seconds)": "90"})
        expect(region(other_page, card)).to_contain_text("60 per 90 seconds")
        submit(page, "Save", {"Max requests": "70"})
        expect(page.get_by_role("alert")).to_contain_text("Saving again replaces their change of")
        submit(page, "Save", {})
        expect(region(page, card)).to_contain_text("70 per 90 seconds")


def test_the_edit_after_a_lost_reply_is_saved_even_if_it_undoes_that_one(page: Page, staff: Principal) -> None:
    staff.create_plan("api", 10, 60)
    staff.open(page, "plans/api")
    lose_next_reply(page, "**/plans/api")
    press(page, "Edit plan")
    press(page, "Add action")
    submit(page, "Save", {"Max requests": "20", "Action": "mistake"})
    expect(page.get_by_role("alert")).to_contain_text("This may have been saved")
    assert staff.call("GET", "/throttle/plans/api")["actions"] == {"mistake": {"cost": 1}}

    press(page, "Remove this action")
    submit(page, "Save", {"Max requests": "10"})
    expect(page.locator("#notices")).to_have_text("Saved the plan api.")
    plan = staff.call("GET", "/throttle/plans/api")
    assert (plan["limits"]["max_requests"], plan["actions"]) == (10, {})


def test_after_a_lost_reply_anothers_change_is_still_shown_and_kept(page: Page, staff: Principal) -> None:
    staff.create_plan("api", 10, 60)
    staff.open(page, "plans/api")
    lose_next_reply(page, "**/plans/api")
    press(page, "Edit plan")
    press(page, "Add action")
    submit(page, "Save", {"Action": "mine"})
    expect(page.get_by_role("alert")).to_contain_text("This may have been saved")
    staff.call("PATCH", "/throttle/plans/api", {"actions": {"mine": {"cost": 1}, "theirs": {"cost": 2}}})
    submit(page, "Save", {"Action": "renamed"})
    expect(page.get_by_role("alert")).to_contain_text("actions › theirs › costnone → 2")
    submit(page, "Save", {})
    expect(region(page, "Settings")).to_contain_text("renamed")
    assert set(staff.call("GET", "/throttle/plans/api")["actions"]) == {"renamed", "theirs"}


def test_a_creation_or_a_deletion_whose_reply_was_lost_ends_well(page: Page, staff: Principal) -> None:
    staff.open(page, "plans")
    lose_next_reply(page, "**/throttle/plans")
    press(page, "New plan")
    submit(page, "Create", {"Id": "api", "Max requests": "1"})
    expect(page.get_by_role("alert")).to_contain_text("This may have been saved")
    submit(page, "Create", {"Max requests": "2"})
    expect(page.get_by_role("alert")).to_contain_text("your earlier attempt was probably saved, and this one was not")
    press(page, "Cancel")
    page.get_by_role("link", name="api").click()

    lose_next_reply(page, "**/plans/api")
    press(page, "Delete plan")
    submit(page, "Delete", {})
    expect(page.get_by_role("alert")).to_contain_text("This may have been saved")
    submit(page, "Delete", {})
    expect(page.get_by_text("You have no plans yet")).to_be_visible()


def test_a_form_outlives_its_token(page: Page, admin: Principal) -> None:
    admin.open(page, "plans")
    press(page, "Create your first plan")
    page.evaluate("token => sessionStorage.setItem('snug.token', token)", admin.token[:-8] + "A" * 8)
    submit(page, "Create", {"Id": "typed-with-care", "Max requests": "3"})
    expect(page.get_by_role("dialog", name="Sign in again")).to_be_visible()
    submit(page, "Sign in", {"Token": admin.token})
    expect(page.get_by_role("dialog")).to_have_count(1)
    submit(page, "Create", {})
    expect(page.get_by_role("heading", name="typed-with-care")).to_be_visible()


def test_a_double_click_refunds_once(page: Page, admin: Principal) -> None:
    admin.create_plan("api")
    admin.open(page, "plans/api")
    refunds: list[str] = []
    page.on("request", lambda request: request.url.endswith("/refund") and refunds.append(request.url))
    press(page, "Check")
    page.get_by_role("button", name="Refund it").dblclick()
    expect(page.get_by_text("10 of 10 left")).to_be_visible()
    assert len(refunds) == 1


def test_the_api_page_works_under_a_prefix_and_takes_a_pasted_header(page: Page, admin: Principal) -> None:
    def proxy(route: Route) -> None:
        if route.request.url.startswith(f"{URL}/snug/"):
            route.fulfill(response=route.fetch(url=route.request.url.replace("/snug/", "/", 1)))
        else:
            route.abort()

    page.route(f"{URL}/**", proxy)
    page.goto(f"{URL}/snug/docs/")
    expect(page).to_have_title("API · Snug")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".auth-container input").fill(f"Bearer {admin.token}")
    page.locator(".auth-container button[type=submit]").click()
    page.locator(".btn-done").click()
    page.locator(".opblock-get [data-path='/api/v1/throttle/plans']").click()
    with page.expect_response("**/snug/api/v1/throttle/plans*") as reply:
        press(page, "Execute")
    assert reply.value.status == 200
