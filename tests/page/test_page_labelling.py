"""Comparing, labelling and evaluating in the page."""

import time

import pytest
from helpers import ROOT, cli_json, served
from page_corpus import MARKUP, MARKUP_ID
from page_steps import expect, expect_hits, heading, press, refuse

import salton

pytestmark = pytest.mark.slow


def ask(page, query):
    """Types a query, and goes down to its hits."""
    page.get_by_label("Query").fill(query)
    page.keyboard.press("ArrowDown")
    expect(page.locator("#view:not([aria-busy]):focus-within")).to_be_visible()


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def stop_clock(page):
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 30"))


def expect_saved(page, count):
    expect(page.locator(".saved:not(:empty)")).to_have_text(["Saved"] * count)


def test_labels_from_the_keyboard_are_kept_and_withdrawn(shop, visit):
    query = f"kettle 🫖 {MARKUP}"
    first, second, *_ = shop.index.search(query).ids
    page = visit(shop)
    ask(page, f" {query}  ")
    press(page, "rx")
    expect_saved(page, 2)
    assert shop.index.labels().grades == {query: {first: 1, second: 0}}

    page.reload()
    expect(page.locator("[aria-pressed=true]")).to_have_text(["Relevant", "Not relevant"])
    press(page, "j")
    press(page, ["ArrowUp", "u"])
    expect(page.locator("#unsaved")).to_contain_text("withdraw that first")
    press(page, ["r", "ArrowUp", "u"])
    expect_saved(page, 2)
    expect(page.locator("#unsaved")).to_be_empty()
    assert shop.index.labels().to_dict() == {
        "grades": {query: {second: 0}},
        "unanswerable": [query],
    }


def test_a_label_is_for_the_query_whose_hits_are_shown(shop, visit):
    page, held = visit(shop), []
    ask(page, "walrus")
    page.route("**/search", lambda route: held.append(route))
    with page.expect_request("**/search"):
        page.get_by_label("Query").fill("walrus and carp")
    page.get_by_role("button", name="Relevant", exact=True).click()
    expect_saved(page, 1)
    assert shop.index.labels().grades == {"walrus": {"long": 1}}
    held[0].continue_()
    expect(heading(page)).to_contain_text("walrus and carp")
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)


def test_a_label_that_fails_says_so_and_can_be_sent_again(shop, visit):
    page = visit(shop)
    ask(page, "walrus")
    refuse(page, "labels", "the disk is full", times=1, status=503)
    press(page, "r")
    expect(page.locator(".hit .saved")).to_have_text("Not saved")
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)
    ask(page, "lamp")
    expect(page.locator("#unsaved p")).to_have_text("1 label not saved. The disk is full.")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#unsaved")).to_be_empty()
    assert shop.index.labels().grades == {"walrus": {"long": 1}}


def test_a_word_typed_outside_the_query_box_labels_nothing(shop, visit):
    page, written = visit(shop, "q=lamp", before=lambda page: page.clock.install()), []
    page.on("request", lambda sent: sent.post_data and written.append(sent.url))
    expect(page.locator(".hit")).to_have_count(10)
    stop_clock(page)
    places, typed = (
        [".title", ".segments input", ".hit .yes"],
        ("rust x", "ugly", "axe", "x11", "hr"),
    )
    for place, words in [(None, "u"), *((p, w) for p in places for w in typed)]:
        if place:
            page.locator(place).first.focus()
        for letter in words:
            page.keyboard.press(letter)
            page.clock.run_for(300)
        page.clock.run_for(2000)
    expect(page.locator(".saved:not(:empty)")).to_have_count(0)
    assert [url for url in written if url.endswith(("/labels", "/unanswerable"))] == []
    page.locator(".title").first.focus()
    press(page, "re")
    expect(page.locator(".typing-hint")).to_contain_text("nothing was labelled")


@pytest.mark.parametrize("keys", ["rrxrxxrxxxn", "rro", "wwr", "rn", "rx3"])
def test_a_run_of_labels_is_kept_whatever_command_ends_it(shop, visit, keys):
    page = visit(shop, "q=lamp")
    expect(page.locator(".hit")).to_have_count(10)
    page.locator(".title").first.focus()
    grades = [int(key == "r") for key in keys if key in "rx"]
    wanted = {"lamp": dict(zip(shop.index.search("lamp").ids, grades, strict=False))}
    press(page, keys)
    deadline = time.monotonic() + 30
    while shop.index.labels().grades != wanted and time.monotonic() < deadline:
        page.wait_for_timeout(100)
    assert shop.index.labels().grades == wanted


def test_a_double_click_saves_and_undoing_it_keeps_the_unanswerable_mark(shop, visit):
    shop.index.label_unanswerable("walrus")
    page = visit(shop, "q=Walrus")
    expect(page.locator("[aria-pressed=true]")).to_have_text("Mark unanswerable")
    button(page, "Relevant").dblclick()
    expect(page.locator(".hit .saved")).to_have_text("Saved")
    assert shop.index.labels() == salton.Labels({"walrus": {"long": 1}})
    button(page, "Relevant").click()
    expect(page.locator("[aria-pressed=true]")).to_have_text("Mark unanswerable")
    assert shop.index.labels() == salton.Labels({}, ["walrus"])


def test_two_people_see_each_others_labels_and_overwrite_none_unseen(shop, visit):
    with served(shop.index.path, workers=2) as server:
        ann = visit(server, "q=walrus")
        bob = visit(server, "q=WALRUS", before=lambda page: page.clock.install())
        expect(bob.locator(".hit")).to_have_count(1)
        bob.route("**/labels/get", lambda route: route.abort())
        stop_clock(bob)
        button(ann, "Relevant").click()
        expect_saved(ann, 1)
        bob.unroute("**/labels/get")
        button(bob, "Not relevant").click()
        expect(bob.locator("#unsaved")).to_contain_text("Someone else has labelled 'long' relevant")
        expect(bob.locator("[aria-pressed=true]")).to_have_text("Relevant")
        expect(bob.locator(".hit .saved")).to_have_text("Not saved")
        assert shop.index.labels().grades == {"walrus": {"long": 1}}
        button(bob, "Not relevant").click()
        expect_saved(bob, 1)
        expect(ann.locator("[aria-pressed=true]")).to_have_text("Not relevant")


def test_a_key_means_what_it_meant_when_it_was_pressed(shop, visit):
    page = visit(shop, "q=walrus", before=lambda page: page.clock.install())
    page.locator(".title").focus()
    stop_clock(page)
    press(page, "xr")
    shop.index.label("walrus", "long", 1)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect_saved(page, 1)
    with page.expect_response("**/labels"):
        page.clock.run_for(600)
    assert shop.index.labels().grades == {"walrus": {"long": 1}}


def test_a_label_that_hangs_times_out_and_outlasts_a_reload(shop, visit):
    page, held = visit(shop, "q=walrus", before=lambda page: page.clock.install()), []
    expect(page.locator(".hit")).to_have_count(1)
    page.route("**/labels", lambda route: held.append(route), times=1)
    with page.expect_request("**/labels"):
        button(page, "Relevant").click()
    page.clock.fast_forward(15_000)
    expect(page.locator("#unsaved")).to_contain_text("No answer came within 15 seconds")
    page.reload()
    expect(page.locator(".hit .saved")).to_have_text("Not saved")
    button(page, "Try again").click()
    expect_saved(page, 1)
    assert shop.index.labels().grades == {"walrus": {"long": 1}}
    assert page.evaluate("Object.values(localStorage)").count("[]") == 1


def test_a_long_evaluation_is_waited_for(shop, visit):
    shop.index.label("walrus", "long", 1)
    page, held = visit(shop, "q=walrus", before=lambda page: page.clock.install()), []
    expect_saved(page, 1)
    page.route("**/evaluate", lambda route: held.append(route), times=1)
    with page.expect_request("**/evaluate"):
        press(page, "3")
    page.clock.fast_forward(600_000)
    held[0].continue_()
    expect(heading(page)).to_contain_text("judging by 1 query")


def test_text_that_is_gone_takes_no_label_and_its_labels_can_be_withdrawn(visit, tmp_path):
    (notes := tmp_path / "notes.md").write_text("# Fuses\n\nSwap the cartridge 🦉.\n", "utf-8")
    with salton.create(tmp_path / "index", model=None) as index, served(index.path) as server:
        index.sync(notes)
        (section,) = index.search("cartridge").ids
        index.add([{"id": MARKUP_ID, "text": "Ink"}])
        index.label("cartridge", MARKUP_ID, 2)
        page = visit(server, "q=cartridge")
        button(page, "Relevant").click()
        expect_saved(page, 1)

        page.route("**/search", lambda route: None)  # The old hit stays on screen.
        notes.write_text("# Owls\n\nThey hunt voles by night.\n")
        index.sync(notes)
        index.delete([MARKUP_ID])
        button(page, "Not relevant").click()
        expect(page.locator("#unsaved")).to_contain_text("no longer has the text that was shown")
        assert index.labels().stale == {"cartridge": {section: 1}}

        button(page, "Labels").click()
        rows = page.get_by_role("dialog", name="Labels").get_by_role("listitem")
        expect(rows).to_contain_text([f"{MARKUP_ID}The document is deleted", f"{section}Stale"])
        for row in rows.all():
            button(row, "Withdraw").click()
            expect(row).to_contain_text("Withdrawn")
        assert index.labels() == salton.Labels()


def test_compare_keeps_its_names_in_view_and_its_buttons_in_place(shop, visit):
    fragment = "view=compare&q=lamp&modes=bm25,tfidf,jaccard,boolean"
    page = visit(shop, fragment, viewport={"width": 700, "height": 500})
    expect(page.locator(".hit")).to_have_count(40)
    last = button(page.locator(".column").first, "Relevant").last
    last.scroll_into_view_if_needed()
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    place = last.bounding_box()
    last.click()
    expect(page.locator(".column").first.locator(".saved").last).to_have_text("Saved")
    assert last.bounding_box() == place
    summary, name = page.locator(".summary"), page.locator(".column > h2").first
    expect(summary).to_be_in_viewport(ratio=0.9)
    assert (
        name.bounding_box()["y"] >= summary.bounding_box()["y"] + summary.bounding_box()["height"]
    )
    button(page, "Jaccard, Boolean →").click()
    expect(button(page, "← BM25")).to_be_visible()


def test_modes_stand_side_by_side_and_share_labels(desk, visit):
    query = "printer is idle"
    page = visit(desk)
    ask(page, query)
    press(page, "2")
    for name in ("Hybrid", "BM25", "Dense"):
        column = page.get_by_role("region", name=name)
        expect_hits(column, desk.index.search(query, mode=name.lower()).ids)
    press(page, "ljr")
    expect_saved(page, 3)
    assert desk.index.labels().grades == {query: {desk.index.search(query, mode="bm25").ids[1]: 1}}

    page.get_by_role("checkbox", name="Dense").click()
    page.get_by_role("checkbox", name="Boolean").click()
    ask(page, "printer (")
    expect(page.locator(".column > h2")).to_have_text(["Hybrid", "BM25", "Boolean"])
    expect(page.get_by_role("region", name="Boolean")).to_contain_text("needs a correction")
    expect_hits(page.get_by_role("region", name="BM25"), ["T-106"])
    expect(page.locator(".only")).to_have_count(9)


def test_an_evaluation_of_few_queries_says_so_and_its_export_is_read_back(shop, visit, tmp_path):
    page = visit(shop, "view=evaluate")
    expect(heading(page)).to_have_text("No hit is labelled relevant yet")
    shop.index.label(f'kettle, "🫖" {MARKUP}', MARKUP_ID, 1)
    shop.index.label("kettle", "__proto__", 2)
    shop.index.label("walrus", "long", 0)
    shop.index.label_unanswerable("zeppelin")
    press(page, "/")
    ask(page, "lamp shade")
    press(page, "xr3")
    expect(heading(page)).to_contain_text("judging by 3 queries with a relevant label")
    expect(page.locator(".verdict")).to_contain_text("too few queries")
    expect(page.locator(".verdict")).to_contain_text("Many hits have no label")
    expect(page.locator(".notes")).to_contain_text("Left out: 2 queries with no relevant label")
    report = shop.index.evaluate(answerable_only=True)
    for mode, name in {"bm25": "BM25", "tfidf": "TF-IDF", "jaccard": "Jaccard"}.items():
        low, high = report.intervals[mode]["ndcg@10"]
        mean, unjudged = report.systems[mode]["ndcg@10"], report.details[mode]["unjudged"]
        cells = [f"{mean:.3f}", "", f"{low:.2f}–{high:.2f}", f"{unjudged:.0%}"]
        expect(page.locator(".means tr", has_text=name).locator("td")).to_have_text(cells)

    files = {"--queries": tmp_path / "queries.jsonl", "--qrels": tmp_path / "qrels.json"}
    for file in files.values():
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Save {file.name}").click()
        download.value.save_as(tmp_path / download.value.suggested_filename)
    flags = [f"{flag}={file}" for flag, file in files.items()]
    read_back = cli_json("eval", shop.index.path, *flags, "--answerable-only")
    assert read_back["systems"] == report.systems
    assert read_back["about"]["fingerprint"] == report.about["fingerprint"]


def test_a_mode_wins_only_on_enough_queries_and_beyond_chance(shop, visit):
    best = {mode: shop.index.search("shade", mode=mode).ids for mode in ("bm25", "jaccard")}
    relevant = next(id for id in best["jaccard"] if id not in best["bm25"])
    for number in range(24):
        shop.index.label(f"shade zz{number}", relevant, 1)
    shop.index.label("walrus", "long", 0)
    page = visit(shop, "view=evaluate&modes=bm25,jaccard")
    expect(heading(page)).to_contain_text("Jaccard is ahead so far, judging by 24 queries")

    shop.index.label("shade", relevant, 1)
    page.reload()
    expect(heading(page)).to_contain_text("Jaccard ranks best, judging by 25 queries")
    expect(page.locator(".tests tbody tr")).to_contain_text("BM25worse")
    page.get_by_role("button", name="Show all 26").click()
    page.get_by_role("link", name="shade", exact=True).click()
    expect(page.locator(".column > h2")).to_have_text(["BM25", "Jaccard"])

    for number in range(24):
        shop.index.label(f"shade zz{number}", relevant, None)
        shop.index.label(f"shade zz{number}", "long", 1)
    press(page, "3")
    expect(heading(page)).to_contain_text("Jaccard is ahead so far, judging by 25 queries")
    expect(page.locator(".verdict")).to_contain_text("Its lead over BM25 could be chance.")


def test_the_help_and_the_manual_name_every_key_and_keys_can_be_turned_off(shop, visit):
    page = visit(shop, "q=lamp&page=2")
    expect(page.locator(".hit")).to_have_count(10)
    controls = page.locator("[aria-keyshortcuts]")
    bound = set(controls.evaluate_all("all => all.map((each) => each.ariaKeyShortcuts)"))
    press(page, "?")
    helped = set(page.get_by_role("dialog", name="Keys").locator("dt kbd").all_text_contents())
    assert bound - helped == {"?"}
    manual = (ROOT / "docs" / "page.md").read_text("utf-8")
    assert [key for key in helped if f"`{key}`" not in manual] == []

    page.get_by_label("Use single-key shortcuts").uncheck()
    page.reload()
    page.locator(".title").first.focus()
    press(page, "j")
    expect(page.locator(".title").first).to_be_focused()
