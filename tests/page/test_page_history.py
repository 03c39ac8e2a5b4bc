"""Back, sorting and browsing, which all go through the URL."""

from page_steps import ask, expect, expect_hits, heading, press


def test_back_finds_a_query_that_was_read_but_not_entered(shop, visit):
    page = visit(shop, before=lambda page: page.clock.install())
    query = page.get_by_label("Query")
    query.fill("walrus")
    expect_hits(page, ["long"])
    page.clock.fast_forward(2000)
    query.fill("vinegar")
    expect_hits(page, ["__proto__"])
    page.go_back()
    expect(query).to_have_value("walrus")


def test_back_restores_the_spot_and_opens_no_closed_document(shop, visit):
    ids = shop.index.search("lamp", k=30).ids
    page = visit(shop, viewport={"width": 1000, "height": 500})
    ask(page, "lamp")
    press(page, "n")
    expect_hits(page, ids[10:20])
    press(page, "jjjjjjo")
    expect(page.locator("#reader")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page).to_have_url(f"{shop.url}/#q=lamp&page=2")
    scroll = page.evaluate("scrollY")
    assert scroll > 0

    for go_back in (page.go_back, page.get_by_role("link", name="Back to").click):
        press(page, "m")
        expect(heading(page)).to_contain_text("More like")
        go_back()
        expect_hits(page, ids[10:20])
        expect(page.locator(".title").nth(6)).to_be_focused()
        assert page.evaluate("scrollY") == scroll

    page.evaluate("history.go(-3)")
    expect(page).to_have_url(f"{shop.url}/#q=lamp")


def test_documents_are_browsed_and_sorted(shop, visit):
    page = visit(shop)
    page.get_by_role("link", name="Browse the documents").click()
    expect_hits(page, shop.index.search(sort="id").ids)
    page.get_by_label("Sort by").select_option(label="year, highest first")
    expect_hits(page, shop.index.search(sort="-year").ids)
    ask(page, "shade kettle")
    page.reload()
    expect_hits(page, shop.index.search("shade kettle", sort="-year").ids)
    expect(heading(page)).to_contain_text("by year, highest first")
    expect(page.locator(".place bdi", has_text="year").first).to_have_text("year 2021")


def test_a_hit_names_the_field_that_matched(desk, visit):
    page = visit(desk, "q=hardware&mode=bm25")
    expect(page.locator(".matched").first).to_have_text("Matched in team: hardware")
    expect(page.locator(".matched mark").first).to_have_text("hardware")
