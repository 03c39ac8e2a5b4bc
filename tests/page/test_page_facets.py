"""The filters beside the hits: which are offered, their counts, and their clicks."""

import datetime as dt

import pytest
from helpers import served
from page_steps import expect, expect_hits

import salton

GOODS = [
    {
        "id": f"g{number:03}",
        "text": "A lamp" if number % 2 else "A chair",
        "added": dt.date(2023, 1, 1) + dt.timedelta(days=7 * (number // 2)),
        "maker": f"maker {number % 40}",
        "-price": round(1.04**number, 2),
        "order_no": number,
        "room": ("hall", "study")[number % 3 == 0],
    }
    for number in range(200)
]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with salton.create(tmp_path_factory.mktemp("page") / "store.salton", model=None) as index:
        index.add(GOODS)
        with served(index.path, workers=2) as server:
            server.index = index
            yield server


def facet(page, name):
    return page.get_by_role("group", name=name)


def test_short_lists_come_first_then_ranges_then_long_lists(store, visit):
    page = visit(store, "q=lamp")
    expect(page.locator(".facet legend")).to_have_text(["room", "-price", "added", "maker"])
    for name in ("added", "-price"):
        counts = list(map(int, facet(page, name).locator(".count").all_inner_texts()))
        assert (len(counts), sum(counts)) == (5, 100)
        assert min(counts) >= 10
    expect(facet(page, "added")).to_contain_text("2023-05-01 to 2023-09-30 21")


def test_ranges_of_a_field_add_up_and_survive_a_reload(store, visit):
    page = visit(store, "q=lamp")
    for name in ("under 5 ", "500 or more"):
        facet(page, "-price").get_by_role("checkbox", name=name).first.check()
    page.reload()
    expect(facet(page, "-price").get_by_role("checkbox", checked=True)).to_have_count(2)
    dear_or_cheap = [g for g in GOODS[1::2] if not 5 <= g["-price"] < 500]
    expect(page.locator(".tally")).to_have_text(f"{len(dear_or_cheap)} documents match")
    facet(page, "added").get_by_role("checkbox", name="or later").check()
    expect_hits(page, store.index.search("lamp", where="order_no > 158").ids)


def test_the_first_click_after_typing_a_filter_counts(store, visit):
    page = visit(store, "q=lamp")
    where = page.get_by_role("textbox", name="Where")
    where.fill("order_no < 10")
    page.get_by_role("checkbox", name="study").click(delay=400)
    expect_hits(page, ["g003", "g009"])
    where.fill("order_no < 5")
    page.locator(".hit .title").first.click(delay=400)
    expect_hits(page, ["g003"])
    expect(page.locator("#reader")).to_contain_text("g003")


def test_counts_and_fields_follow_a_commit(store, visit):
    page = visit(store, "q=lamp")
    expect(page.locator(".tally")).to_have_text("100 documents match")
    store.index.add([{"id": id, "text": "lamp", "offer": "sale"} for id in "ab"])
    try:
        expect(page.locator(".tally")).to_have_text("102 documents match")
        expect(page.get_by_role("checkbox", name="sale 2")).to_be_visible()
    finally:
        store.index.delete(["a", "b"])


def test_counts_are_of_the_hits_of_an_unfinished_word(store, visit):
    page = visit(store, "q=cha")
    expect(page.locator(".tally")).to_have_text("100 documents match")
