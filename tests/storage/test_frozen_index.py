"""An index that an earlier Salton wrote still opens, ranks and takes edits.

Never write `frozen/format-1` or `frozen/format-2` again: if these tests fail, users' indexes are
broken too. Each was made by `build`.
"""

import datetime as dt
import math
import shutil
from decimal import Decimal

import pytest
from helpers import FROZEN, own, scores_of

import salton

# Each document, with its vector.
FIRST = [
    (
        {"id": "a", "title": "Cats", "text": "The cat chased the running dogs.", "year": 2020}
        | {"tags": ["pet", "chase"], "seen": dt.date(2024, 1, 2), "is_tame": True},
        [1, 0, 0],
    ),
    (
        {"id": "b", "title": "", "text": "A dog, a dog and os.path.join", "year": 2021}
        | {"weight": 2.5, "extra": {"legs": [4, None]}, "price": Decimal("9.90")},
        [3, 4, 0],
    ),
    ({"id": "gone", "title": "", "text": "cat cat dog", "year": 2022}, [1, 0, 0]),
    (
        {"id": "ü", "title": "Café", "text": "To be or not to be in 東京", "raw": b"\0\xff"},
        [0, 0, 1],
    ),
]
SECOND = [
    (
        {"id": "c", "title": "Fish", "text": "A cat eats fish.", "year": 2023, "owner": "Zoë"}
        | {"tags": ["pet"], "fed": dt.datetime(2024, 5, 6, 7, 8, tzinfo=dt.UTC)},
        [4, 0, 3],
    ),
    ({"id": "d", "title": "", "text": "Birds run.", "is_tame": False, "big": 2**70}, [-1, 0, 0]),
]
LIVE = [pair for pair in FIRST + SECOND if pair[0]["id"] != "gone"]
QUERY, VECTOR = "cats and dogs", own([1, 0, 0])


def add(index, pairs):
    index.add([document for document, _ in pairs], own([vector for _, vector in pairs]))


def build(path):
    with salton.create(path, model=None) as index:
        add(index, FIRST)
        add(index, SECOND)
        index.delete(["gone"])


def assert_ranks_as_fresh(index, pairs):
    with salton.create(model=None) as fresh:
        add(fresh, pairs)
        searches = [{"mode": mode} for mode in ("bm25", "tfidf", "jaccard", "boolean")]
        searches += [{"mode": mode, "vector": VECTOR} for mode in ("dense", "hybrid")]
        for search in searches:
            found, expected = (each.search("cats OR dogs", **search) for each in (index, fresh))
            assert found.ids == expected.ids != []
            assert found.scores == pytest.approx(expected.scores)


@pytest.fixture(params=["format-1", "format-2"])
def frozen(tmp_path, request):
    with salton.open(shutil.copytree(FROZEN / request.param, tmp_path / "copy")) as index:
        yield index


def test_it_is_intact(frozen):
    info = frozen.info()
    assert frozen.verify() == info["bytes"]
    counts = [info[name] for name in ("documents", "deleted", "segments", "corpus_version")]
    assert counts == [5, 1, 2, 3]
    assert frozen.space == salton.VectorSpace("own", 3)
    assert frozen.analyze("The running Cafés") == ["run", "cafe"]


def test_documents_and_fields(frozen):
    for document, _ in LIVE:
        assert dict(frozen.get(document["id"])) == document
    assert frozen.get("gone") is None


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        (QUERY, {"mode": "bm25"}, {"a": 0.793947, "b": 0.439697, "c": 0.357856}),
        (QUERY, {"mode": "tfidf"}, {"a": 0.752579, "b": 0.398814, "c": 0.268405}),
        (QUERY, {"mode": "jaccard"}, {"a": 0.5, "c": 0.25, "b": 0.166667}),
        ("os.path.join 東京", {"mode": "bm25"}, {"b": 1.859461, "ü": 1.699981}),
        ("cat NOT fish", {"mode": "boolean"}, {"a": 0.471406}),
        ('"to be or not to be" OR bir*', {"mode": "boolean"}, {"d": 0.725537, "ü": 0}),
        (None, {"vector": VECTOR}, {"a": 1, "c": 0.8, "b": 0.6, "ü": 0, "d": -1}),
    ],
)
def test_scores(frozen, query, options, expected):
    hits = frozen.search(query, **options)
    assert hits.ids == list(expected)
    assert scores_of(hits) == pytest.approx(expected, abs=1e-6)


def test_hybrid(frozen):
    """Its formula is no part of the format, so its scores are those of a fresh build."""
    assert frozen.search(QUERY, vector=VECTOR).ids[0] == "a"
    assert_ranks_as_fresh(frozen, LIVE)


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("year >= 2021", ["c", "b"]),
        ("'pet' IN tags AND seen IS NULL", ["c"]),
        ("NOT is_tame OR weight > 2 OR seen = '2024-01-02'", ["a", "b", "d"]),
        ("owner = 'Zoë' AND fed > '2024-05-06 07:00'", ["c"]),
    ],
)
def test_filters(frozen, where, ids):
    assert frozen.search(vector=VECTOR, where=where).ids == ids


def test_edits(frozen):
    new = [({"id": "b", "text": "cat food"}, [0, 1, 0]), ({"id": "e", "text": "dog"}, [1, 1, 1])]
    add(frozen, new)
    assert frozen.delete(["d"]) == 1
    expected = [pair for pair in LIVE if pair[0]["id"] not in ("b", "d")] + new
    assert_ranks_as_fresh(frozen, expected)
    frozen.compact()
    with salton.open(frozen.path) as reopened:
        reopened.verify()
        assert dict(reopened.get("a")) == FIRST[0][0]
        assert_ranks_as_fresh(reopened, expected)


def test_shards_labels_and_what_was_learnt(tmp_path):
    """Twelve documents `d0`, … of "cat" and n times "dog", tuned to b = 0, and calibrated."""
    index = salton.open(shutil.copytree(FROZEN / "format-1-shards", tmp_path / "copy"))
    assert (len(index), index.info()["shards"], index.verify() > 0) == (12, 2, True)
    assert index.labels() == salton.Labels({"cat": {"d0": 2, "d1": 0}}, ["zebra"])
    found = index.search("cat", k=12)
    assert found.scores == pytest.approx([math.log(1 + 0.5 / 12.5) / 2.5] * 12)
    assert found.probabilities == pytest.approx([1 / (1 + math.exp(1 - 2 * 0.4))] * 12)
    assert index.search("cat", abstain=True).abstained


SHOP = [
    {"id": f"p{n}", "title": f"lamp {n % 7}", "text": "a warm light " * (n % 40) + f"for room w{n}"}
    | {"tags": ["brass", f"size {n % 3}"]}
    for n in range(1200)
]


def build_shop(path):
    """It is large enough to have skip pointers and a trained dictionary, and has 8-bit vectors."""
    with salton.create(path, model=None, searchable=SHOP_WEIGHTS, quantize=True) as index:
        index.add(SHOP, own([[n % 11 - 5, n % 13 - 6, 1] for n in range(len(SHOP))]))


SHOP_WEIGHTS = {"title": 3, "text": 1, "tags": 0.5}


def test_format_2_with_fields_and_every_kind_of_compression(tmp_path):
    build_shop(tmp_path / "fresh")
    index, fresh = salton.open(FROZEN / "format-2-shop"), salton.open(tmp_path / "fresh")
    assert index.verify() == index.info()["bytes"]
    assert [dict(index.get(row["id"])) for row in SHOP[::97]] == SHOP[::97]
    assert index.search('tags:"size 1" AND "room w1198"', mode="boolean").ids == ["p1198"]
    for mode in ("bm25", "tfidf", "jaccard", "hybrid"):
        search = {"mode": mode, "vector": own([3, 1, 2]) if mode == "hybrid" else None}
        assert index.search("warm lamp 3 w77", **search) == fresh.search(
            "warm lamp 3 w77", **search
        )
