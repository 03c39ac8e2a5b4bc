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


def test_hits_fit_at_every_keystroke(desk, visit):
    page = visit(desk)
    expect(heading(page)).to_contain_text("documents")
    for length, letter in enumerate("password", 1):
        page.keyboard.type(letter)
        expect(heading(page)).to_contain_text(f"“{'password'[:length]}”")
        expect(page.locator(".hit").first.locator("mark").first).to_be_visible()
        if length > 2:
            expect(page.locator(".hit").first).to_have_attribute("data-id", "T-104")
    # The whole word has the hits that Evaluate scores.
    expect(page.locator(".unfinished")).to_have_count(0)
    expect_hits(page, desk.index.search("password").ids)

    page.get_by_label("Query").fill("zeppelin")
    expect(page.locator(".notes")).to_contain_text("No word of the query is in these hits")


def test_an_unfinished_word_has_suggestions_and_a_way_back(shop, visit):
    page = visit(shop, "q=the wal")
    query = page.get_by_label("Query")
    expect_hits(page, ["long"])
    page.get_by_role("link", name="search as typed").click()
    expect(heading(page)).to_have_text("No hits")

    query.fill("cleans vin")
    page.get_by_role("button", name="vinegar").click()
    expect(query).to_have_value("cleans vinegar")
    page.keyboard.type(" ket")
    expect(page.get_by_role("button", name="kettle", exact=True)).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(heading(page)).to_contain_text("“cleans vinegar kettle")


def test_a_prefix_that_scores_is_not_called_absent(shop, visit):
    page = visit(shop, "q=walr")
    page.get_by_role("button", name="Why this result").click()
    expect(page.locator(".why")).to_contain_text("walr*")
    expect(page.locator(".why")).not_to_contain_text("not here")
