import csv

import pytest
from conftest import MARKUP, URL, Principal, press, region, settle
from playwright.sync_api import Page, expect


@pytest.fixture
def metric(admin: Principal) -> str:
    quota = {"soft_limit": 500, "hard_limit": 1000}
    definition = {"name": admin.sub, "unit": "tokens", "dimensions": ["model"], "quota": quota}
    admin.call("POST", "/meter/metrics", {**definition, "price": {"per_unit": 0.5}})
    return admin.sub


def test_without_metrics_it_says_how_to_make_one(page: Page, admin: Principal) -> None:
    for other in admin.call("GET", "/meter/metrics")["metrics"]:
        admin.call("DELETE", f"/meter/metrics/{other['name']}?force=true")
    admin.open(page, "usage")
    expect(page.get_by_role("link", name="Go to Metrics")).to_be_visible()


def test_usage_is_charted_ranked_held_to_a_budget_and_reported(page: Page, admin: Principal, metric: str) -> None:
    large, odd = {"model": "large"}, {"model": MARKUP}
    admin.ingest(
        metric,
        {"user_id": MARKUP, "units": 600, "dimensions": large},
        {"user_id": MARKUP, "units": 100, "dimensions": odd},
        {"user_id": "=team", "units": 200, "dimensions": odd},
    )
    admin.call("POST", f"/meter/metrics/{metric}/reserve", {"user_id": MARKUP, "units": 150})
    admin.open(page, f"usage?metric={metric}")
    history, budget = page.get_by_role("region", name="Over time"), page.get_by_role("region", name="Budget")

    page.get_by_label("Split by").select_option("model")
    expect(history.get_by_role("listitem")).to_have_text(["large 600", f"{MARKUP} 300"])
    expect(history.locator("rect")).to_have_count(2)
    lower, upper = history.locator("rect").evaluate_all("bars => bars.map(bar => bar.getBBox().height)")
    assert lower == pytest.approx(2 * upper)
    history.get_by_text("Show as a table").click()
    expect(history.locator("td.figure")).to_have_text(["600", "300", "900"])

    top = page.get_by_role("region", name="Top users")
    expect(top.get_by_role("listitem")).to_have_text([f"{MARKUP}700", "=team200"])
    expect(budget).to_contain_text(f"{MARKUP}Over the soft limit")
    expect(budget.locator("dd")).to_have_text(["700", "150", "500", "1,000"])
    widths = budget.locator(".track > *").evaluate_all("parts => parts.map(part => part.style.width)")
    assert widths == ["70%", "15%", "50%", "100%"]
    expect(page.get_by_role("region", name="Latest alarms").get_by_role("row").last).to_contain_text(
        f"{MARKUP}over the soft"
    )

    with page.expect_download() as download:
        page.get_by_role("button", name="Download costs", exact=True).click()
    rows = list(csv.reader(download.value.path().read_text().splitlines()))
    assert rows[1:] == [[MARKUP, metric, "700", "350", "USD"], ["'=team", metric, "200", "100", "USD"]]

    top.get_by_role("link", name="=team").click()
    page.reload()
    expect(budget).to_contain_text("=teamWithin budget")
    expect(history.get_by_role("listitem")).to_have_text([f"{MARKUP} 200"])


def test_old_usage_is_found_and_shown_exactly_in_either_zone(page: Page, admin: Principal, metric: str) -> None:
    admin.call("PATCH", f"/meter/metrics/{metric}", {"quota": None})
    admin.ingest(metric, {"units": "123456789012345.000000001", "timestamp": "2024-02-28T20:00:00Z"})
    admin.open(page, f"usage?metric={metric}")
    page.get_by_role("button", name="Go to the latest usage").click()
    expect(page.get_by_label("From")).to_have_value("2024-02-28")
    expect(page.locator(".headline")).to_have_text("123,456,789,012,345.000000001 tokens")

    # In the browser's zone it is already the next day.
    page.get_by_label("Time zone").fill(page.locator("datalist option").nth(1).get_attribute("value") or "")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Time zone")).to_have_value("Asia/Kolkata")
    expect(page.get_by_text("No usage in this range")).to_be_visible()
    page.get_by_label("To", exact=True).fill("2024-02-29")
    expect(page.locator("rect title")).to_contain_text("Feb 29, 2024, 1")


def test_maxima_stand_side_by_side_and_have_no_budget(page: Page, admin: Principal) -> None:
    admin.call("POST", "/meter/metrics", {"name": admin.sub, "aggregation": "max"})
    admin.ingest(admin.sub, *({"user_id": f"team-{units}", "units": units} for units in range(1, 9)))
    admin.open(page, f"usage?metric={admin.sub}&split=user")
    expect(page.get_by_text("The highest 6 of 8 are drawn")).to_be_visible()
    expect(page.locator("rect")).to_have_count(6)
    assert len(set(page.locator("rect").evaluate_all("bars => bars.map(bar => bar.getAttribute('x'))"))) == 6
    expect(page.get_by_text("No budget")).to_be_visible()


def test_a_token_that_may_not_delegate_sees_its_own_usage(page: Page, admin: Principal, metric: str) -> None:
    me = Principal.new()
    admin.ingest(metric, {"user_id": me.sub, "units": 7}, {"user_id": "other", "units": 50})
    me.open(page, f"usage?metric={metric}&user=other")
    expect(page.locator(".headline")).to_have_text("7 tokens")
    expect(page.get_by_role("region", name="Budget")).to_contain_text(f"{me.sub}Within budget")
    expect(page.get_by_text("You see your own usage")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_months_stand_over_their_labels_in_the_zone_of_a_shared_link(page: Page, admin: Principal, metric: str) -> None:
    admin.ingest(metric, *({"units": 1, "timestamp": f"2024-{month:02}-30T20:00:00Z"} for month in (6, 9, 11)))
    admin.open(page, f"usage?metric={metric}&from=2024-06-17&to=2024-12-25&zone=Asia/Tokyo")
    expect(page.locator("rect title")).to_contain_text(["Jul 2024", "Oct 2024", "Dec 2024"])
    middles = "all => all.map(one => Math.round(one.getBBox().x + one.getBBox().width / 2))"
    labels = dict(zip(page.locator(".time").all_text_contents(), page.locator(".time").evaluate_all(middles)))
    wanted = [labels[f"{month} 2024"] for month in ("Jul", "Oct", "Dec")]
    assert page.locator("rect").evaluate_all(middles) == pytest.approx(wanted, abs=1)

    for date, cause in [("2024-12-26", "must not be after"), ("", "must both be dates")]:
        page.get_by_label("From").fill(date)
        expect(page.get_by_role("alert")).to_contain_text(cause)


def test_a_download_is_of_whom_the_form_names_now(page: Page, admin: Principal, metric: str) -> None:
    admin.ingest(metric, {"user_id": "ada", "units": 1}, {"user_id": "bob", "units": 2})
    admin.open(page, f"usage?metric={metric}")
    expect(page.locator(".headline")).to_have_text("3 tokens")
    assert "zone=UTC" in page.url
    page.get_by_label("User", exact=True).fill("bob ")
    with page.expect_download() as download:
        press(page, "Download costs")
    assert download.value.path().read_text().splitlines()[1:] == [f"bob,{metric},2,1,USD"]
    assert download.value.suggested_filename.startswith(f"{metric}_bob_")
    expect(page.locator(".headline")).to_have_text("2 tokens")


@pytest.mark.parametrize(
    ("settings", "said"),
    [("zone=Europe/Pariss", "no time zone"), ("to=2026-11-31", "2026-11-31 is not a date"), ("user=no", "Never seen")],
)
def test_a_mistake_in_the_address_is_named(page: Page, admin: Principal, metric: str, settings: str, said: str) -> None:
    admin.open(page, f"usage?metric={metric}&{settings}")
    expect(page.get_by_text(said)).to_be_visible()


def test_hundreds_of_daily_users_can_be_split(page: Page, admin: Principal, metric: str) -> None:
    for day in range(1, 31):
        time = f"2025-04-{day:02}T12:00:00Z"
        admin.ingest(metric, *({"user_id": f"u{n:03}", "units": "0.1", "timestamp": time} for n in range(350)))
    page.set_viewport_size({"width": 800, "height": 600})
    admin.open(page, f"usage?metric={metric}&split=user&from=2025-04-01&to=2025-04-30")
    expect(region(page, "Over time").get_by_role("listitem").last).to_have_text("344 more 1,032")
    page.get_by_text("Show as a table").click()
    expect(page.get_by_role("columnheader", name="u049")).to_have_count(1)
    assert page.evaluate("document.documentElement.scrollWidth") == 800


def test_a_read_that_got_through_is_not_repeated_after_a_429(page: Page, admin: Principal, metric: str) -> None:
    own = {"endpoint": "/api/v1/meter/metrics/*/usage", "max_requests": 1, "window_seconds": 3600}
    admin.call("POST", "/admin/rate-limits/users", {"principal_id": admin.sub, "custom_limits": [own]})
    checks: list[str] = []
    page.on("request", lambda request: request.url.endswith("/check") and checks.append(request.url))
    admin.call("GET", f"/meter/metrics/{metric}/usage")
    page.clock.install()
    admin.open(page, f"usage?metric={metric}&user=nobody")
    expect(region(page, "Budget")).to_contain_text("Waiting for your platform limit")
    admin.call("DELETE", f"/admin/rate-limits/users/{admin.sub}")
    page.clock.fast_forward("01:00:00")
    expect(region(page, "Budget")).to_contain_text("Never seen")
    assert len(checks) == 1


def test_a_change_of_the_split_reads_only_the_chart_again(page: Page, admin: Principal, metric: str) -> None:
    admin.ingest(metric, {"user_id": "ada", "units": 1, "dimensions": {"model": "large"}})
    admin.open(page, f"usage?metric={metric}")
    expect(region(page, "Budget")).to_contain_text("Within budget")
    settle(page)
    requests: list[str] = []
    page.on("request", lambda request: "/api/" in request.url and requests.append(request.url))
    page.get_by_label("Split by").select_option("model")
    expect(region(page, "Over time").get_by_role("listitem")).to_have_text(["large 1"])
    assert len(requests) == 1


@pytest.fixture
def wallet(staff: Principal) -> str:
    """Its source has no quota, and acme/ada has spent all of acme's credit."""
    source, wallet = f"{staff.sub}-source", f"{staff.sub}-wallet"
    staff.call("POST", "/meter/metrics", {"name": source, "nested": True, "price": {"per_unit": 2}})
    definition = {"name": wallet, "nested": True, "wallet": True, "quota": {"window": "prepaid"}}
    staff.call("POST", "/meter/metrics", {**definition, "sources": {"metrics": [source], "measure": "cost"}})
    staff.call("POST", f"/meter/metrics/{wallet}/grants", {"user_id": "acme", "units": 14, "idempotency_key": "k"})
    staff.ingest(source, {"user_id": "acme/ada", "units": 7})
    return wallet


def test_a_source_says_that_its_wallet_refuses(page: Page, staff: Principal, wallet: str) -> None:
    source, budget = f"{staff.sub}-source", region(page, "Budget")
    staff.open(page, f"metrics/{source}")
    expect(region(page, "Quota")).to_contain_text(f"Also limited by{wallet} (prepaid)")
    blocked = f"Blocked by {wallet}"
    for user, said in [("new", "Never seen, and would be refused"), ("acme/ada", blocked), ("acme", blocked)]:
        page.goto(f"{URL}/console/#/usage?metric={source}&user={user}")
        expect(budget).to_contain_text(f"{user}{said}")

    staff.call("POST", f"/meter/metrics/{wallet}/grants", {"user_id": "acme", "units": 5, "idempotency_key": "more"})
    press(page, "Refresh the budget")
    expect(budget).to_contain_text(f"Limited by {wallet}")
    expect(budget.locator("tbody tr")).to_have_text([f"{wallet}Within budget$5.00"])


def test_the_usage_of_a_wallet_or_a_member_downloads(page: Page, staff: Principal, wallet: str) -> None:
    staff.open(page, "usage")
    for metric, user, used in [(wallet, "acme", "14"), (f"{staff.sub}-source", "acme/ada", "7")]:
        page.goto(f"{URL}/console/#/usage?metric={metric}&user={user}")
        expect(page.locator(".headline")).to_contain_text(used)
        expect(page.get_by_role("button", name="Download costs", exact=True)).to_be_hidden()
        with page.expect_download() as download:
            press(page, "Download usage")
        rows = list(csv.reader(download.value.path().read_text().splitlines()))
        assert [row[-1] for row in rows[1:]] == [used]
