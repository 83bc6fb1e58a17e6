"""Drives the console in a headless browser. `tests/blackbox/console.rs` starts a server for each file, and runs it."""

import json
import os
import subprocess
import urllib.request
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, Locator, Page, Route, expect, sync_playwright

URL = os.environ["SNUG_API_URL"]
MARKUP = '<img src=x onerror="alert(1)"><b>&amp;'
AXE = Path(__file__).parents[2] / "gateway/console/node_modules/axe-core/axe.min.js"

# Other tests share the machine.
expect.set_options(timeout=20_000)


@dataclass
class Principal:
    sub: str
    token: str

    @staticmethod
    def new(*options: str, sub: str = "") -> "Principal":
        sub = sub or f"p-{uuid.uuid4().hex[:8]}"
        token = subprocess.check_output([os.environ["SNUG_BIN"], "token", "--sub", sub, *options], text=True)
        return Principal(sub, token.strip())

    def call(self, method: str, path: str, body: Any = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{URL}/api/v1{path}", data, {"authorization": f"Bearer {self.token}"})
        request.method = method
        with urllib.request.urlopen(request, timeout=20) as reply:
            return json.load(reply)["data"]

    def key(self, access: str, *scopes: str) -> "Principal":
        """The same principal, with a key that the platform limiter lets be."""
        body = {"name": f"{access} key", "access": access, "scopes": scopes, "bypass": True}
        return Principal(self.sub, self.call("POST", "/keys", body)["secret"])

    def create_plan(self, id: str, max_requests: int = 10, window_seconds: int = 3600, **more: Any) -> None:
        limits = {"max_requests": max_requests, "window_seconds": window_seconds}
        self.call("POST", "/throttle/plans", {"id": id, "limits": limits, **more})

    def ingest(self, metric: str, *events: dict[str, Any]) -> None:
        keyed = [{"metric": metric, "idempotency_key": uuid.uuid4().hex, **event} for event in events]
        # A call has a deadline, which hundreds of events can miss in an unoptimised build that shares the machine.
        for start in range(0, len(keyed), 50):
            batch = keyed[start : start + 50]
            assert self.call("POST", "/meter/events", {"events": batch, "backfill": True})["accepted"] == len(batch)

    def open(self, page: Page, address: str) -> None:
        page.goto(f"{URL}/console/#/{address}")
        page.get_by_label("Token").fill(self.token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def submit(page: Page, verb: str, fields: dict[str, str]) -> None:
    """Fills in the open dialog, and presses its button."""
    dialog = page.get_by_role("dialog").last
    for label, value in fields.items():
        control = dialog.get_by_label(label, exact=True).last
        if control.evaluate("control => control.tagName") == "SELECT":
            control.select_option(value)
        else:
            control.fill(value)
    dialog.get_by_role("button", name=verb, exact=True).click()


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).last.click()


def region(page: Page, name: str) -> Locator:
    return page.get_by_role("region", name=name, exact=True)


def settle(page: Page) -> None:
    """Waits until every part of the page has loaded."""
    expect(page.locator("[aria-busy]")).to_have_count(0)


def lose_next_reply(page: Page, url: str) -> None:
    """The next change that is sent there is made, and the page never hears of it."""
    lost: list[Route] = []

    def lose(route: Route) -> None:
        if lost or route.request.method == "GET":
            return route.fallback()
        lost.append(route)
        route.fetch()
        route.abort()

    page.route(url, lose)


def assert_accessible(page: Page) -> None:
    """Fails on any serious or critical finding of axe, in either theme. If a dialog is open, that is what it judges."""
    settle(page)
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    findings = page.evaluate(
        """async () => {
            const { style } = document.documentElement;
            const [chosen, findings] = [style.colorScheme, []];
            for (const [theme, only] of [["light", {}], ["dark", { runOnly: ["color-contrast", "link-in-text-block"] }]]) {
                style.colorScheme = theme;
                const { violations } = await axe.run({ ...only, preload: false, resultTypes: ["violations"] });
                for (const { id, impact, nodes } of violations.filter(({ impact }) => /serious|critical/.test(impact)))
                    findings.push(...nodes.map((node) => `${theme}, ${impact}, ${id}: ${node.html} ${node.failureSummary}`));
            }
            style.colorScheme = chosen;
            return findings;
        }"""
    )
    assert not findings, "\n".join(findings)


@pytest.fixture
def admin() -> Principal:
    return Principal.new("--admin")


@pytest.fixture
def staff(admin: Principal) -> Principal:
    """An admin whom the platform limiter lets be, since a test works faster than a person."""
    admin.call("POST", "/admin/rate-limits/users", {"principal_id": admin.sub, "bypass": True})
    return admin


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        if firefox := os.environ.get("FIREFOX"):
            # This channel drives a stock Firefox, over WebDriver BiDi.
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
        else:
            yield playwright.chromium.launch(executable_path=os.environ["CHROMIUM"], args=["--disable-quic"])


@contextmanager
def watched_page(browser: Browser) -> Iterator[Page]:
    """Fails its test on a script error, a breach of the policy, a request to another host, or text that became markup."""
    with browser.new_context(locale="en-US", timezone_id="Asia/Kolkata") as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("console", lambda line: line.text.startswith("Failed to load resource") or faults.append(line.text))
        page.on("request", lambda request: request.url.startswith((URL, "blob:")) or faults.append(request.url))
        yield page
        assert faults == []
        assert page.locator("main img, main b, dialog img, .account img").count() == 0


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    with watched_page(browser) as page:
        yield page


@pytest.fixture
def other_page(browser: Browser) -> Iterator[Page]:
    """A second person's, who shares nothing with the first."""
    with watched_page(browser) as page:
        yield page
