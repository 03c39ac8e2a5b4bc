"""Searching, filtering, paging and reading in the page."""

import re

from helpers import TOKEN
from page_corpus import DOCUMENTS, MARKUP_ID, ODD_VALUE
from page_steps import amend, ask, expect, expect_hits, heading, press, refuse


def test_hits_come_while_typing_and_markup_stays_text(shop, visit):
    page = visit(shop)
    expect(heading(page)).to_have_text(f"Search {len(shop.index)} documents")
    page.keyboard.type("kettle")
    found = shop.index.search("kettle")
    expect_hits(page, found.ids)
    card = page.locator(".hit").nth(found.ids.index(MARKUP_ID))
    expect(card.locator(".title")).to_have_text(DOCUMENTS[0]["title"])
    expect(card.locator(".snippet")).to_have_text(DOCUMENTS[0]["text"])
    expect(card.locator(".snippet mark")).to_have_text(["kettle", "kettles"])
    expect(page.locator(".score")).to_have_text([f"BM25 {score:.2f}" for score in found.scores])

    card.locator(".title").click()
    expect(page.locator("#reader .text")).to_have_text(DOCUMENTS[0]["text"])
    expect(page.locator("#reader dd")).to_have_text([MARKUP_ID, ODD_VALUE])
    expect(page.locator(":is(main, #reader) :is(img, script, h1, u, i)")).to_have_count(0)


def test_a_correction_is_shown_with_a_way_back(shop, visit):
    page = visit(shop)
    ask(page, "walurs")
    expect_hits(page, ["long"])
    expect(page.locator(".corrected bdi")).to_have_text(["“walrus”", "“walurs”"])
    page.locator(".corrected a").click()
    expect(heading(page)).to_have_text("No hits")
    ask(page, "warlus")
    expect_hits(page, ["long"])


def test_the_reader_marks_the_passage_past_emoji_and_survives_a_reload(shop, visit):
    page = visit(shop)
    ask(page, "walrus")
    press(page, "o")
    expect(page.locator("#reader .passage")).to_be_visible()
    page.reload()
    passage = page.locator("#reader .passage")
    expect(passage.locator("mark")).to_have_text("walrus")
    expect(passage).to_be_in_viewport()
    assert passage.text_content() == shop.index.search("walrus")[0].snippet.text
    assert page.locator("#reader .text").text_content() == DOCUMENTS[1]["text"]
    page.keyboard.press("Escape")
    expect(page).to_have_url(f"{shop.url}/#q=walrus")

    ask(page, "cartridge")
    expect(page.locator(".place bdi")).to_have_text(["manual.md:6", "Manual"])


def test_a_late_answer_does_not_replace_a_newer_one(shop, visit):
    page, held = visit(shop), []
    page.route("**/search", lambda route: held.append(route), times=1)
    with page.expect_request("**/search"):
        page.get_by_label("Query").fill("lamp")
    ask(page, "walrus")
    held[0].fulfill(json=shop.index.search("lamp").to_dict())
    press(page, "w")
    expect(page.locator(".bars tbody th")).to_have_text(["walrus"])
    expect_hits(page, ["long"])


def test_the_url_holds_the_mode_and_the_page(shop, visit):
    page = visit(shop)
    ask(page, "lamp")
    page.get_by_role("radio", name="TF-IDF").check()
    ids = shop.index.search("lamp", mode="tfidf", k=30).ids
    expect(heading(page)).to_contain_text("TF-IDF cosine (0 to 1)")
    press(page, "n")
    expect_hits(page, ids[10:20])
    page.get_by_role("link", name="Next").click()
    expect_hits(page, ids[20:])
    page.reload()
    expect_hits(page, ids[20:])
    expect(page.get_by_label("Query")).to_have_value("lamp")
    expect(page.get_by_role("link", name="Next")).to_have_count(0)
    page.go_back()
    expect_hits(page, ids[10:20])


def test_facets_and_where_filter_together(shop, visit):
    def lamps(where):
        return shop.index.search("lamp", where=where).ids

    page = visit(shop, "q=lamp")
    expect(page.locator(".facet legend")).to_have_text(
        ["colour", "tags", 'the "shelf" <b>', "year"]
    )
    page.get_by_role("checkbox", name=ODD_VALUE).check()
    expect_hits(page, ["lamp-00", "lamp-01"])
    page.get_by_role("button", name="Remove the filter").click()

    page.get_by_role("checkbox", name="red 8").check()
    expect_hits(page, lamps("colour = 'red'"))
    page.get_by_role("checkbox", name="blue 7").check()
    page.get_by_role("checkbox", name="size 1").check()
    page.get_by_role("textbox", name="Where").fill("serial = 'S5' OR serial LIKE 'S1%' -- some")
    page.keyboard.press("Enter")
    expect_hits(page, ["lamp-05", "lamp-17"])

    ask(page, "")
    expect(heading(page)).to_have_text("2 documents")
    expect(page.locator(".score, .judging")).to_have_count(0)


def test_syntax_errors_point_at_their_place(shop, visit):
    page = visit(shop, 'q=lamp&facet=["year",2020]&facet=junk&page=x&mode=dense&view=none')
    expect_hits(page, shop.index.search("lamp", where="year = 2020").ids)
    press(page, "f")
    page.keyboard.insert_text("colour = '🎉') OR (year = 2021")
    page.keyboard.press("Enter")
    expect(heading(page)).to_have_text("The filter needs a correction")
    expect(page.locator(".error mark")).to_have_text(")")
    expect(page.get_by_role("textbox", name="Where")).to_have_attribute("aria-invalid", "true")

    page.get_by_role("link", name="Remove the filter").click()
    page.get_by_role("radio", name="Boolean").check()
    ask(page, "🎉 lamp ) shade")
    expect(heading(page)).to_have_text("The query needs a correction")
    expect(page.locator(".error mark")).to_have_text(")")


def test_why_draws_the_parts_of_the_score(shop, visit):
    page = visit(shop)
    ask(page, "kettle vinegar")
    press(page, "w")
    why = shop.index.explain("kettle vinegar", "__proto__")
    parts = sorted(why.parts, key=lambda part: -part.value)
    expect(page.locator(".bars th")).to_have_text([*(part.name for part in parts), "BM25"])
    figures = [f"{value:.3f}" for value in (*(part.value for part in parts), why.score)]
    expect(page.locator(".bars td:last-child")).to_have_text(figures)
    first, second = (bar.bounding_box()["width"] for bar in page.locator(".bar").all())
    assert abs(first / second - parts[0].value / parts[1].value) < 0.01


def test_empty_states_say_why(shop, visit):
    page = visit(shop, "q=zeppelin")
    expect(page.locator(".message p")).to_have_text("No document has any term of the query.")
    page.goto(f"{shop.url}/#q=kettle&where=year=2020")
    page.get_by_role("link", name="Remove the filters").click()
    expect_hits(page, shop.index.search("kettle").ids)
    page.goto(f"{shop.url}/#doc=gone")
    expect(page.get_by_role("dialog", name="No such document")).to_be_visible()

    amend(page, "info", documents=0)
    page.reload()
    expect(heading(page)).to_have_text("This index has no documents")


def test_a_busy_server_is_retried_and_a_lost_one_reported(shop, visit):
    page = visit(shop)
    busy = {"status": 503, "headers": {"retry-after": "0.01"}}
    refuse(page, "search", "the queue is full", times=2, **busy)
    ask(page, "walrus")
    expect_hits(page, ["long"])

    refuse(page, "search", "the queue is full", times=3, **busy)
    ask(page, "vinegar")
    expect(heading(page)).to_have_text("The server is busy")
    page.route("**/search", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Try again").click()
    expect(heading(page)).to_have_text("The server cannot be reached")
    page.get_by_role("button", name="Try again").click()
    expect_hits(page, ["__proto__"])


def test_probabilities_and_abstaining_need_a_calibration(desk, visit):
    page = visit(desk, "q=how do I grow tomatoes")
    expect(page.locator(".score").first).to_have_text(re.compile(r"fused score .* probability"))
    page.get_by_label("Good matches only").check()
    expect(heading(page)).to_have_text("No good match")
    ask(page, "forgot my password")
    expect_hits(page, desk.index.search("forgot my password", abstain=True).ids)

    page.get_by_role("radio", name="Dense").check()
    score = desk.index.search("forgot my password", mode="dense").scores[0]
    expect(page.locator(".score").first).to_have_text(f"cosine {score:.3f}")
    expect(page.locator(".notes")).to_contain_text("no effect, since Dense is not calibrated")
    page.get_by_label("Good matches only").click()
    expect(page.get_by_label("Good matches only")).to_have_count(0)
    expect(page.get_by_label("Rerank")).to_have_count(0)

    ask(page, "password " * 300)
    expect(page.locator(".notes")).to_contain_text("The query was cut")


def test_a_token_is_asked_for_and_own_vectors_serve_more_like_this(locked, visit):
    page = visit(locked, "q=north")
    token = page.get_by_label("Token", exact=True)
    token.fill("not-the-token")
    token.press("Enter")
    expect(page.get_by_text("The server refused that token.")).to_be_visible()
    token.fill(TOKEN)
    token.press("Enter")
    expect_hits(page, ["north"])
    page.reload()
    expect_hits(page, ["north"])
    assert page.url == f"{locked.url}/#q=north"
    assert page.evaluate("[localStorage.length, document.cookie]") == [0, ""]

    expect(page.locator(".segments label")).to_have_text(["BM25", "TF-IDF", "Jaccard", "Boolean"])
    press(page, "jm")
    expect_hits(page, ["northeast", "east"])
    expect(page.locator(".score").first).to_have_text("cosine 0.707")
    expect(page.locator(".judging")).to_have_count(0)


def test_every_view_fits_a_phone_in_the_dark(shop, visit):
    shop.index.label("kettle", MARKUP_ID, 1)
    phone = {"viewport": {"width": 320, "height": 640}, "color_scheme": "dark"}
    page = visit(shop, **phone)
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 24, 26)")
    page.get_by_role("button", name="Filters").click()
    expect(page.get_by_role("checkbox", name="red")).to_be_visible()
    for view, content in {"search": ".hit", "compare": ".column", "evaluate": ".means"}.items():
        page.goto(f"{shop.url}/#view={view}&q=kettle {'long' * 30}")
        expect(page.locator(content).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, view
