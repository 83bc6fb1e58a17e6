"""Something to sell, for the tests of customers, packages, revenue, statements and the portal."""

import uuid
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from conftest import Principal, settle
from playwright.sync_api import Page


def unique(prefix: str) -> str:
    return f"{prefix}-{uuid.uuid4().hex[:6]}"


@dataclass
class Shop:
    """Images at $0.05, a wallet that may owe $10, and two packages: $20 with $20 of credit, and $50 with $60."""

    staff: Principal
    images: str
    wallet: str
    pro: str
    max: str

    @staticmethod
    def open(staff: Principal) -> "Shop":
        shop = Shop(staff, *map(unique, ["images", "spend", "pro", "max"]))
        staff.call("POST", "/meter/metrics", {"name": shop.images, "nested": True, "price": {"per_unit": "0.05"}})
        wallet = {"name": shop.wallet, "nested": True, "wallet": True}
        wallet["sources"] = {"metrics": [shop.images], "measure": "cost"}
        staff.call("POST", "/meter/metrics", {**wallet, "quota": {"window": "billing_cycle", "hard_limit": 10}})
        for id, name, fee, credit in [(shop.pro, "Pro", 20, 20), (shop.max, "Max", 50, 60)]:
            credits = [{"metric": shop.wallet, "units": credit}]
            staff.call("POST", "/meter/packages", {"id": id, "name": name, "fee": fee, "credits": credits})
        return shop

    def customer(self, package: str | None = None, id: str | None = None, **details: Any) -> str:
        id = id or unique("co")
        self.staff.call("PATCH", route(id), {"suspended": False, **details})
        if package:
            self.staff.call("PUT", f"{route(id)}/subscription", {"package": package})
        return id

    def read(self, id: str) -> Any:
        return self.staff.call("GET", route(id))

    def use(self, user: str, units: int) -> None:
        """As a backend would, so that it can be refused."""
        event = {"metric": self.images, "user_id": user, "units": units, "idempotency_key": unique("use")}
        self.staff.call("POST", "/meter/events", {"events": [event]})

    def statements(self, id: str) -> list[Any]:
        return self.staff.call("GET", f"/meter/statements?user_id={quote(id, safe='')}")["statements"]


def route(id: str) -> str:
    return f"/meter/customers/{quote(id, safe='')}"


def address(id: str) -> str:
    return f"customers/{quote(id, safe='')}"


def unfold(page: Page, title: str) -> None:
    page.get_by_role("region", name=title, exact=True).locator("summary").first.click()


def tab_to(page: Page, name: str) -> None:
    """Reaches a link, a button or a fold by the keyboard alone, and presses it."""
    settle(page)
    for _ in range(80):
        page.keyboard.press("Tab")
        if page.evaluate("(document.activeElement.ariaLabel ?? document.activeElement.innerText)").startswith(name):
            return page.keyboard.press("Enter")
    raise AssertionError(f"the keyboard does not reach {name}")


def assert_fits_a_phone(page: Page) -> None:
    size = page.viewport_size
    page.set_viewport_size({"width": 320, "height": 640})
    settle(page)
    page.wait_for_function("() => document.documentElement.scrollWidth === 320", timeout=5000)
    page.set_viewport_size(size)


def api_calls(page: Page) -> list[str]:
    """Fills with the routes that the page calls from now on."""
    calls: list[str] = []
    page.on("request", lambda sent: "/api/" in sent.url and calls.append(sent.url.split("/api/v1")[1].split("?")[0]))
    return calls
