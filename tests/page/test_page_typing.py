"""What happens while a query is typed."""

import pytest
from page_steps import expect, expect_hits, heading


@pytest.mark.parametrize("key", ["Enter", "Escape"])
def test_typing_on_only_edits_the_query(shop, visit, key):
    page = visit(shop)
    query = page.get_by_label("Query")
    query.fill("walrus")
    page.keyboard.press(key)
    expect_hits(page, ["long"])
    page.keyboard.type(" rux")
    expect(heading(page)).to_contain_text("walrus rux")
    expect(query).to_be_focused()
    assert not shop.index.labels().grades
    assert not shop.index.labels().unanswerable


def test_a_late_answer_leaves_the_focus_in_the_query(shop, visit):
    page, held = visit(shop), []
    expect(heading(page)).to_contain_text("documents")
    page.route(
        "**/search",
        lambda route: (
            held.append(route) if "walrus" in route.request.post_data else route.continue_()
        ),
    )
    query = page.get_by_label("Query")
    with page.expect_request(
        lambda sent: sent.url.endswith("/search") and "walrus" in sent.post_data
    ):
        query.fill("walrus")
        page.keyboard.press("ArrowDown")
    query.click()
    held[0].continue_()
    expect_hits(page, ["long"])
    expect(query).to_be_focused()
