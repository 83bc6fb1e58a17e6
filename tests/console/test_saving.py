"""What every form shares: others' changes, slow saves, lost replies and a token that lapses."""

from conftest import URL, Principal, press, region, submit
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
    expect(page.get_by_role("alert")).to_contain_text("bypasstrue → false")
    submit(page, "Save", {})
    expect(page.locator("#notices")).to_have_text("Saved the user ada.")
    stored = admin.call("GET", "/admin/rate-limits/users/ada")
    assert (stored["tier"], stored["bypass"]) == ("premium", False)


def test_of_two_editors_who_save_at_once_the_later_is_told_and_loses_nothing(page: Page, staff: Principal) -> None:
    staff.call("POST", "/meter/metrics", {"name": "shared", "quota": {"hard_limit": 10}})
    other = page.context.new_page()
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
    expect(page.get_by_role("alert")).to_contain_text("hard limit10.0 → 20.0")

    # A change that the form does not show stops nothing.
    staff.call("POST", "/meter/metrics/shared/prices", {"per_unit": 1})
    submit(page, "Save", {})
    expect(page.locator("#notices")).to_have_text("Saved the quota of shared.")
    quota = staff.call("GET", "/meter/metrics/shared")["quota"]
    assert (quota["soft_limit"], quota["hard_limit"]) == (8, 20)

    press(other, "Delete metric")
    submit(other, "Delete", {})
    expect(other.get_by_role("alert")).to_contain_text("precondition_failed")
    press(other, "Cancel")
    expect(region(other, "Prices")).to_contain_text("$1.00")


def test_a_new_price_waits_for_a_look_at_one_that_was_set_meanwhile(page: Page, staff: Principal) -> None:
    staff.call("POST", "/meter/metrics", {"name": "priced", "price": {"per_unit": 1}})
    staff.open(page, "metrics/priced")
    press(page, "New price")
    expect(page.get_by_role("dialog")).to_be_visible()
    staff.call("POST", "/meter/metrics/priced/prices", {"per_unit": 2})
    submit(page, "Save", {"Price of a unit": "3"})
    expect(page.get_by_role("alert")).to_contain_text("someone has set $2.00")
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


def test_a_lost_reply_is_called_doubtful_and_a_repeat_charges_once(page: Page, admin: Principal) -> None:
    def lose_the_reply(route: Route) -> None:
        route.fetch()
        route.abort()

    admin.open(page, f"customers?id={admin.sub}")
    page.route("**/meter/charges", lose_the_reply, times=1)
    press(page, "New charge")
    submit(page, "Charge", {"Amount": "5", "Description": "Setup"})
    expect(page.get_by_role("alert")).to_contain_text("This may have been saved")
    submit(page, "Charge", {})
    expect(region(page, "Charges").locator("tbody tr")).to_have_text(["Setupto be billed$5.00"])

    page.route("**/meter/charges", lose_the_reply, times=1)
    press(page, "New charge")
    submit(page, "Charge", {"Amount": "7", "Description": "Seats"})
    expect(page.get_by_role("alert")).to_be_visible()
    press(page, "Cancel")
    expect(region(page, "Charges")).to_contain_text("$7.00")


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
    expect(page.get_by_text("10 of 10 tokens")).to_be_visible()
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
