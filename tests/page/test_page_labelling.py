"""Comparing, labelling and evaluating in the page."""

import pytest
from helpers import ROOT, cli_json
from page_corpus import MARKUP, MARKUP_ID
from page_steps import ask, expect, expect_hits, heading, press, refuse

pytestmark = pytest.mark.slow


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
    press(page, "u")
    expect(page.locator("#unsaved")).to_contain_text("withdraw that first")
    press(page, "jru")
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
    expect(heading(page)).to_contain_text("on 4 queries")
    expect(page.locator(".verdict")).to_contain_text("too few queries")
    expect(page.locator(".verdict")).to_contain_text("Many hits have no label")
    expect(page.locator(".notes")).to_contain_text("Left out: 1 query marked unanswerable")
    report = shop.index.evaluate()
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
    read_back = cli_json("eval", shop.index.path, *(f"{flag}={f}" for flag, f in files.items()))
    assert read_back["systems"] == report.systems
    assert read_back["about"]["fingerprint"] == report.about["fingerprint"]


def test_a_mode_wins_only_on_enough_queries_and_beyond_chance(shop, visit):
    best = {mode: shop.index.search("shade", mode=mode).ids for mode in ("bm25", "jaccard")}
    relevant = next(id for id in best["jaccard"] if id not in best["bm25"])
    for number in range(24):
        shop.index.label(f"shade zz{number}", relevant, 1)
    page = visit(shop, "view=evaluate&modes=bm25,jaccard")
    expect(heading(page)).to_have_text("Jaccard is ahead so far, on 24 queries")

    shop.index.label("shade", relevant, 1)
    page.reload()
    expect(heading(page)).to_have_text("Jaccard wins on 25 queries")
    expect(page.locator(".tests tbody tr")).to_contain_text("BM25worse")
    page.get_by_role("button", name="Show all 25").click()
    page.get_by_role("link", name="shade", exact=True).click()
    expect(page.locator(".column > h2")).to_have_text(["BM25", "Jaccard"])

    for number in range(24):
        shop.index.label(f"shade zz{number}", relevant, 0)
    press(page, "3")
    expect(heading(page)).to_have_text("Jaccard is ahead so far, on 25 queries")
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
