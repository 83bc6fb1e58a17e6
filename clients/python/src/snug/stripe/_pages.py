"""Snug's lists, with one page in memory at a time."""

from collections.abc import Iterator

from ..api import Api
from ..models import MeterCustomer, MeterStatement

PAGE_SIZE = 100


def statements(snug: Api, user: str | None = None) -> Iterator[MeterStatement]:
    """A user's or everyone's, from the last that was closed."""
    cursor = None
    while True:
        page = snug.list_statements(user_id=user, all_users=user is None, page_size=PAGE_SIZE, cursor=cursor)
        yield from page["statements"]
        if not (cursor := page.get("next_cursor")):
            return


def customers(snug: Api) -> Iterator[MeterCustomer]:
    cursor = None
    while True:
        page = snug.list_customers(page_size=PAGE_SIZE, cursor=cursor)
        yield from page["customers"]
        if not (cursor := page.get("next_cursor")):
            return
