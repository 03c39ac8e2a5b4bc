"""What goes into an index, and what a search gives back."""

import datetime as dt
import json
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from helpers import index_of, python
from hypothesis import example, given
from hypothesis import strategies as st

import salton
from salton.index import merging
from salton.types.request import MODES

VALUES = [
    *("007", "", 7, 2**70, 7.0, True, b"\xff", Decimal("1.10"), dt.date(2024, 2, 29)),
    *(dt.datetime(2024, 1, 1, 12), dt.datetime(2024, 1, 1, tzinfo=dt.UTC), dt.time(9, 30)),
    *(dt.timedelta(1), [], ["a", None], [1, 2], [1, "a"], [[1]], {"a": {"b": [1]}}, {}),
]


def test_fields_come_back_as_they_went_in(index):
    rows = [{"id": str(n), "title": "t", "text": "x", "v": value} for n, value in enumerate(VALUES)]
    index.add(rows[:9])
    index.add(rows[9:])
    index.compact()
    reopened = salton.open(index.path)
    for row in rows:
        assert reopened.get(row["id"]) == row
        assert type(reopened.get(row["id"])["v"]) is type(row["v"])
    assert reopened.get("absent") is None
    assert (
        len(json.loads(json.dumps(index.search("x", k=99).to_dict(), allow_nan=False))["hits"])
        == 20
    )


def test_missing_and_numpy_values(index):
    index.add(
        [{"id": np.int64(1), "a": None, "b": float("nan"), "c": np.float32(2), "d": np.arange(2)}]
    )
    assert index.get("1") == {"id": "1", "title": "", "text": "", "c": 2.0, "d": [0, 1]}


@pytest.mark.parametrize(
    "table", [pd.DataFrame, pl.DataFrame, pa.table, lambda c: pd.DataFrame(c).set_index("id")]
)
def test_tables(index, table):
    when = dt.datetime(2020, 1, 2)
    columns = {"id": [1, 2], "text": ["cat", None], "x": [0.5, None], "tags": [["a"], None]}
    assert index.add(table(columns | {"when": [when, None]})) == 2
    assert index.search("cat")[0].fields == {"x": 0.5, "tags": ["a"], "when": when}
    assert index.get("2") == {"id": "2", "title": "", "text": ""}


def test_a_generator_may_reuse_its_mapping(index):
    row = {}
    index.add(row.update(id=str(n), text="x") or row for n in range(3))
    assert len(index) == 3


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([{"id": "a"}, {"id": "b"}, {"id": "a"}, {"id": "b"}], "duplicate ids.*'a', 'b'"),
        ([{"id": 1}, {"id": "1"}], "duplicate ids.*'1'"),
        ([{"_id": "a"}], 'needs an "id"'),
        ([{"id": "a"}, {"text": "x"}], "number 2 has no usable id"),
        ([{"id": 1.5}], "not 1.5"),
        ([{"id": ""}], "number 1 needs an id"),
        ([{"id": "a", "text": 5}], "text of document 'a'"),
        ([{"id": "a", "title": "\ud800"}], "title of document 'a'"),
        ([{"id": "a", "x": 1}, {"id": "b", "x": object()}], "field 'x' of document 'b'"),
        ([{"id": "a", "x": "\ud800"}], "field 'x' of document 'a'"),
        ([{"id": "a", "_file": "x"}], "rename yours"),
        ([{"id": "a", 5: "x"}], "field names are strings"),
        ([{"id": str(n), f"f{n}": 1} for n in range(1005)], "at most 1,000 fields"),
        ({"id": "a"}, "not one dict"),
        (["text"], "not a str"),
    ],
)
def test_bad_documents_add_nothing(index, documents, message):
    with pytest.raises(salton.InputError, match=message):
        index.add(documents)
    assert len(index) == 0


def test_building_streams_by_segment(index, monkeypatch):
    monkeypatch.setattr(merging, "SEGMENT_WEIGHT", 1 << 20)
    monkeypatch.setattr(merging, "MAX_MERGED_WEIGHT", 7 << 20)

    def peak(count):
        tracemalloc.start()
        index.add({"id": str(n), "text": f"w{n % 99} " * 2000} for n in range(count))
        bytes_used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return bytes_used

    peak(1)
    assert peak(8000) < 1.5 * peak(1600)
    assert index.info()["segments"] >= 8
    with pytest.raises(salton.InputError, match=r"duplicate ids.*'0'"):
        index.add({"id": str(n % 300), "text": "word " * 2000} for n in range(301))


@pytest.fixture(scope="module")
def pets():
    return index_of(["the cat sat", "a dog", "cat and dog"], model=salton.types.space.DEFAULT_MODEL)


@given(st.text(st.characters()))
@example('"( AND * \0 \ud800 [SEP] \\')
@example("a" + "\u0301\u0316" * 50_000)
@example("cat " * 100_000)
def test_free_text_never_raises(pets, query):
    for mode in set(MODES) - {"boolean"}:
        results = pets.search(query, mode=mode, k=10**30)
        assert bool(results) != bool(results.reason)
        assert all(hit.snippet.text for hit in results)


@pytest.mark.parametrize(
    ("query", "options", "reason"),
    [
        *((" ", {"mode": mode}, "the query is empty") for mode in MODES),
        ("the of", {"mode": "tfidf"}, "only stop words"),
        ("zebra", {"mode": "jaccard"}, "no document has any term"),
        ("cat", {"where": "id = 'x'"}, "no document passes"),
        ("cat", {"mode": "bm25", "where": "id = '1'"}, "none of them passes"),
        ("cat", {"min_score": 99}, "min_score 99"),
        ("cat", {"offset": 3}, "offset 3"),
    ],
)
def test_no_hits_come_with_the_reason(pets, query, options, reason):
    results = pets.search(query, **options)
    assert results == []
    assert reason in results.reason


def test_an_empty_index(index):
    assert index.search("cat").reason == "the index has no documents"
    assert index.add([]) == 0
    assert index.search_many([]) == []


@pytest.mark.parametrize("mode", MODES)
def test_search_many_gives_what_search_does(pets, mode):
    queries = ["cat", "", "zebra", "dog cat"] * 20
    batch = pets.search_many(iter(queries), mode=mode)
    assert [r.to_dict() for r in batch] == [pets.search(q, mode=mode).to_dict() for q in queries]


def test_results_name_their_score(pets):
    assert pets.search("cat").mode == "hybrid"
    results = pets.search("cat", mode="dense")
    assert (results.score_name, results.score_range) == ("cosine", (-1, 1))


def test_a_snippet_shows_the_match():
    text = "filler words " * 500 + "one cat. " + "filler " * 90 + "Two Cats chase (dogs) here"
    snippet = index_of([text]).search("cat dog")[0].snippet
    assert [snippet.text[a:b] for a, b in snippet.matches] == ["Cats", "dogs"]
    assert text[snippet.start :] == snippet.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 0}, "k must be a whole number from 1"),
        ({"k": 2.5}, "k must be"),
        ({"k": True}, "k must be"),
        ({"b": 2}, "from 0 to 1"),
        ({"k1": float("nan")}, "k1 must be"),
        ({"mode": "bm52"}, "did you mean 'bm25'"),
        ({"mode": ["bm25"]}, "unknown mode"),
        ({"min_scor": 1}, "did you mean 'min_score'"),
        ({"where": 5}, "where must be a str"),
    ],
)
def test_bad_options(pets, options, message):
    with pytest.raises(salton.InputError, match=message):
        pets.search("cat", **options)


def test_importing_loads_no_numeric_library():
    code = "import sys, salton.cli; print({'numpy', 'numba', 'pyarrow'} & sys.modules.keys())"
    assert python(code).communicate()[0] == "set()\n"
