"""What the page's tests do again and again."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def ask(page, query):
    """Types a query, and moves on to its hits."""
    page.get_by_label("Query").fill(query)
    page.keyboard.press("ArrowDown")
    expect(page.locator("#view:not([aria-busy]):focus-within")).to_be_visible()


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def expect_hits(within, ids):
    cards = within.locator(".hit")
    expect(cards).to_have_count(len(ids))
    for at, id in enumerate(ids):
        expect(cards.nth(at)).to_have_attribute("data-id", id)


def heading(page):
    return page.locator("#view h2").first


def refuse(page, path, error, times=None, **answer):
    body = {"error": error, "type": "ServerError"}
    page.route(f"**/{path}", lambda route: route.fulfill(json=body, **answer), times=times)


def amend(page, path, **members):
    def fulfil(route):
        route.fulfill(json=route.fetch().json() | members)

    page.route(f"**/{path}", fulfil)
