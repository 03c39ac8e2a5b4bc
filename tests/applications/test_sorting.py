"""Sorting, browsing, and range facets."""

import datetime as dt
from decimal import Decimal

import pytest
from helpers import cli, cli_json, index_of, scores_of, served
from hypothesis import given, settings
from hypothesis import strategies as st
from shop import in_order, stocked

import salton

SORTS = [["price"], ["-price"], ["-rating", "price"], ["tenant", "-added"], ["-id"], ["text"]]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return stocked(tmp_path_factory.mktemp("shop") / "shop.salton")


def sorted_values(values, sort="v"):
    with salton.create(None, model=None) as index:
        rows = [{"id": f"{n:03}", "text": "x", "v": value} for n, value in enumerate(values)]
        index.add(rows[::2])
        index.add(rows[1::2])
        return [hit.fields.get("v") for hit in index.search(sort=sort, k=99)]


@pytest.mark.parametrize("sort", SORTS)
def test_pages_of_a_sort_hold_each_document_once_with_missing_values_last(shop, sort):
    index, rows = shop
    pages = [index.search(sort=sort, k=7, offset=at).ids for at in range(0, len(rows) + 7, 7)]
    assert [id for page in pages for id in page] == in_order(rows.values(), sort)


@pytest.mark.parametrize("mode", [None, "bm25", "tfidf", "jaccard", "boolean"])
def test_a_sorted_query_has_its_matches_and_their_scores(shop, mode):
    index, rows = shop
    query = "laptop OR red" if mode == "boolean" else 'laptop "red cable"'
    options = {"mode": mode, "where": "rating > 1", "k": 500}
    ranked = index.search(query, **options)
    found = index.search(query, sort="-price", explain=True, **options)
    assert found.ids == in_order(map(rows.get, ranked.ids), ["-price"])
    assert scores_of(found) == pytest.approx(scores_of(ranked)) and found.total == len(ranked) > 20
    for hit in found:
        assert sum(part.value for part in hit.explanation.parts) == pytest.approx(hit.score)
    least = ranked.scores[10]
    good = [hit.id for hit in ranked if hit.score >= least]
    found = index.search(query, sort="price", min_score=least, **options)
    assert found.ids == in_order(map(rows.get, good), ["price"]) and found.total == len(good)


@pytest.mark.parametrize("mode", ["hybrid", "dense"])
def test_sorting_by_meaning_lists_only_what_is_near(mode):
    texts = ["a notebook computer", "laptop with a bright screen", "fresh carrots", "garden hose"]
    with salton.create(None) as index:
        index.add({"id": str(n), "text": text, "price": -n} for n, text in enumerate(texts))
        found = index.search("laptop", sort="price", mode=mode, facets=["price"])
        assert found.ids == ["1", "0"] and found.total == 2
        assert scores_of(found) == scores_of(index.search("laptop", mode=mode, k=2))
        assert (
            "only matches are sorted"
            in index.explain("laptop", "2", sort="price", mode=mode).reason
        )
        assert index.similar("0", sort="price").ids == ["1"]


def test_browsing_lists_what_passes_by_id(shop):
    index, rows = shop
    found = index.search(where="rating = 5", k=500, facets=["tenant"], explain=True)
    assert found.ids == sorted(id for id, row in rows.items() if row.get("rating") == 5)
    assert (found.mode, found.total) == ("browse", len(found))
    assert sum(found.facets["tenant"].values()) == found.total and found[0].snippet.text
    assert index.search(where="rating > 9").reason == "no document passes the filter"
    assert "offset" in index.search(sort="price", offset=900).reason
    cheapest = index.search(sort="price", distinct="tenant")
    assert sorted(hit.fields["tenant"] for hit in cheapest) == ["a", "b"]
    assert index.explain(None, cheapest.ids[0], sort="price").rank == 1
    assert index_of([]).search(sort="price").reason == "the index has no documents"


@settings(max_examples=15)
@given(
    st.lists(st.integers(-(2**63) + 1, 2**63 - 1) | st.floats(allow_nan=False), min_size=2)
    | st.lists(st.integers(2**60, 2**60 + 9), min_size=2)
    | st.lists(st.datetimes(), min_size=2)
    | st.lists(st.timedeltas(dt.timedelta(-999), dt.timedelta(999)), min_size=2)
    | st.lists(st.times(), min_size=2)
    | st.lists(st.text("ab 一", max_size=12), min_size=2)
)
def test_values_sort_as_python_sorts_them(values):
    assert sorted_values(values) == sorted(values)
    assert sorted_values(values, "-v") == sorted(values, reverse=True)


def test_text_sorts_without_case_or_accents_and_after_numbers():
    values = ["zebra", None, "Éclair", 3, "apple", Decimal("2.5"), "Fig", True, 10**30]
    assert sorted_values(values) == [2.5, 3, 10**30, True, "apple", "Éclair", "Fig", "zebra", None]
    assert sorted_values(values, "-v")[:4] == [10**30, 3, 2.5, True]
    day = dt.date(2024, 1, 2)
    moments = [dt.datetime(2024, 1, 1, 23), day, dt.datetime(2024, 1, 2, 1, tzinfo=dt.UTC)]
    assert sorted_values(moments[::-1]) == moments


@pytest.mark.parametrize("query", [None, "laptop blue"])
def test_ranges_count_what_the_same_filters_pass(shop, query):
    index, _ = shop
    ranges = {"price": [2, 7.5, 15], "added": ["2024-01-01", dt.date(2024, 5, 1)]}
    found = index.search(query, ranges=ranges, where="tenant = 'b'")
    for field, edges in ranges.items():
        assert [own[:2] for own in found.ranges[field]] == [
            *zip([None, *edges], [*edges, None], strict=True)
        ]
        for low, high, count in found.ranges[field]:
            tests = [f"{field} >= :low"] * bool(low) + [f"{field} < :high"] * bool(high)
            where, params = " AND ".join([*tests, "tenant = 'b'"]), {"low": low, "high": high}
            assert count == len(index.search(query, where=where, params=params, k=500)) > 0


def test_a_facet_lists_its_commonest_values_and_says_so():
    with salton.create(None, model=None) as index:
        index.add({"id": str(n), "text": "x", "price": min(n, 149)} for n in range(160))
        found = index.search("x", facets=["price"])
        assert len(found.facets["price"]) == 100 and found.facets["price"][149] == 11
        assert "100 commonest of 150 values" in found.notes[0]
        found = index.search("x", facets=["price"], facet_limit=150)
        assert len(found.facets["price"]) == 150 and not found.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "or to browse, where or sort"),
        ({"sort": "prize"}, "did you mean 'price'"),
        ({"sort": "tags"}, r"cannot sort by 'tags', which holds string\[\]"),
        ({"sort": ["price"] * 17}, "at most 16 fields"),
        ({"query": "x", "sort": "price", "diversity": 0.5}, "not for sort"),
        ({"where": "price > 0", "abstain": True}, "not for a search without a query"),
        ({"ranges": {"price": [5, 1]}}, "rising edges"),
        ({"ranges": {"price": []}}, "rising edges"),
        ({"ranges": {"price": [1, "2024-01-01"]}}, "all numbers or all dates"),
        ({"ranges": {"price": ["2024-01-01"]}}, "holds integer values"),
        ({"ranges": {"price": 5}}, "ranges must be a mapping of names to lists"),
    ],
)
def test_a_refusal_names_its_cause(index, options, message):
    index.add([{"id": "a", "text": "x", "price": 1, "tags": ["new"]}])
    with pytest.raises(salton.InputError, match=message):
        index.search(**options)


def test_the_command_line_and_a_server_give_the_same(shop):
    index, _ = shop
    ranges = {"price": [5, 7.5], "added": ["2024-01-01"]}
    options = {"sort": ["-rating", "price"], "scope": "tenant = ?", "scope_params": ["a"]}
    flags = ["--sort", "-rating", "--sort", "price", "--scope", "tenant = ?", "--scope-param", "a"]
    flags += ["--ranges", "price=5,7.5", "--ranges", "added=2024-01-01"]
    expected = index.search(ranges=ranges, **options)
    assert cli_json("search", index.path, *flags) == expected.to_dict()
    table = cli("search", index.path, "laptop", *flags).stdout
    assert "rating: 5" in table and "price: under 5 (" in table and "from 2024-01-01 (" in table
    boosted = index.search("red", boost={"price": -1, "rating": 2}).to_dict()
    assert cli_json("search", index.path, "red", "--boost", "price=-1,rating=2") == boosted
    with served(index.path) as server, salton.open(server.url) as client:
        found = client.search(ranges=ranges, **options)
        assert found.to_dict() == expected.to_dict() and found.ranges == expected.ranges
        assert client.search("red", boost={"price": -1, "rating": 2}).to_dict() == boosted


def test_a_list_among_numbers_counts_as_missing():
    assert sorted_values([[0, 9], 2, 1]) == [1, 2, [0, 9]]


def test_where_a_word_matches_only_what_is_much_like_it_is_sorted_in():
    names = "Banana Carrots Hammer Teapot Pillow Bicycle Guitar Candle Soap Tent Pencil Ladder"
    names += " Cheese Drill Mirror Kettle Novel Helmet Vase Socks"
    with salton.create(None) as index:
        index.add({"id": own, "title": own, "price": n} for n, own in enumerate(names.split()))
        assert index.search("socks", sort="price").ids == ["Socks"]
