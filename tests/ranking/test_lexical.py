import random

import numpy as np
import pytest
import slow_twins
from helpers import index_of, scores_of
from hypothesis import given, settings
from hypothesis import strategies as st

import salton

OPTIONS = [
    ("bm25", {}),
    ("bm25", {"k1": 0, "b": 0}),
    ("bm25", {"k1": 4, "b": 1}),
    ("jaccard", {}),
    *(("tfidf", {"weighting": name}) for name in ("sublinear", "raw", "binary", "textbook")),
    ("tfidf", {"max_features": 3}),
    ("tfidf", {"query_terms_only": True}),
    ("tfidf", {"query_terms_only": True, "max_features": 4, "weighting": "textbook"}),
]


def zipf_words(rng, count, vocabulary=3000):
    return [f"w{int(vocabulary ** rng.random())}" for _ in range(count)]


@pytest.fixture(scope="module")
def large():
    """Several windows and segments, with deletions, many ties, and ids out of order."""
    rng = random.Random(1)
    ids = rng.sample(range(10**6), 45_000)
    documents = {str(id): zipf_words(rng, rng.choice([1, 2, 3, 8, 20])) for id in ids}
    index = salton.create(model=None, language="none")
    rows = [
        {"id": id, "text": " ".join(terms), "n": int(id) % 50} for id, terms in documents.items()
    ]
    for start in range(0, len(rows), 20_000):
        index.add(rows[start : start + 20_000])
    index.delete(doomed := rng.sample(sorted(documents), 4000))
    for id in doomed:
        del documents[id]
    return index, documents


@pytest.mark.parametrize(("mode", "options"), OPTIONS)
def test_pruning_changes_nothing(large, mode, options):
    index, documents = large
    rng = random.Random(2)
    queries = [" ".join(zipf_words(rng, size, 4000)) for size in (1, 2, 3, 5, 10, 60) * 4]
    for where in (None, "n = 7"):
        search = {"mode": mode, "where": where, **options}
        everything = index.search_many(queries, k=len(documents), **search)
        for k in (1, 10, 150):
            found = index.search_many(queries, k=k, **search)
            assert [(r.ids, r.scores) for r in found] == [
                (r.ids[:k], r.scores[:k]) for r in everything
            ]
    expected = getattr(slow_twins, mode)(documents, queries[4].split(), **options)
    slow_twins.assert_top(index.search(queries[4], mode=mode, k=50, **options), expected, 50)


WORDS = st.lists(st.sampled_from("abcdefg"), max_size=8)


@settings(max_examples=150)
@given(
    st.dictionaries(st.text(min_size=1, max_size=2), WORDS, max_size=12), WORDS, st.integers(1, 14)
)
def test_every_formula_against_its_twin(documents, query, k):
    with index_of(
        {id: " ".join(terms) for id, terms in documents.items()}, language="none"
    ) as index:
        for mode, options in OPTIONS:
            expected = getattr(slow_twins, mode)(documents, [*query, "unknown"], **options)
            results = index.search(" ".join([*query, "unknown"]), mode=mode, k=k, **options)
            slow_twins.assert_top(results, expected, k)


@pytest.fixture(scope="module")
def corpus():
    rng = random.Random(3)
    texts = [
        " ".join(zipf_words(rng, rng.randint(1, 60), 500)) + " Running x-ray" for _ in range(400)
    ]
    queries = [" ".join(zipf_words(rng, 6, 700)) + " runs" for _ in range(20)]
    return index_of(texts), texts, queries


def as_row(results, size):
    row = np.zeros(size)
    row[list(map(int, results.ids))] = results.scores
    return row


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {"sublinear_tf": True}),
        ({"max_features": 12}, {"sublinear_tf": True, "max_features": 12}),
        ({"weighting": "raw"}, {"use_idf": False}),
        ({"weighting": "binary"}, {"use_idf": False, "binary": True}),
    ],
)
def test_tfidf_equals_scikit_learn(corpus, ours, theirs):
    from sklearn.feature_extraction.text import TfidfVectorizer

    index, texts, queries = corpus
    vectorizer = TfidfVectorizer(analyzer=index.analyze, **theirs).fit(texts)
    expected = (vectorizer.transform(queries) @ vectorizer.transform(texts).T).toarray()
    found = index.search_many(queries, mode="tfidf", k=1000, **ours)
    np.testing.assert_allclose([as_row(r, len(texts)) for r in found], expected, atol=1e-12)


@pytest.mark.parametrize("options", [{"k1": 1.5, "b": 0.75}, {"k1": 0.9, "b": 0.4}])
def test_bm25_equals_bm25s(corpus, options):
    import bm25s

    index, texts, queries = corpus
    peer = bm25s.BM25(**options)
    peer.index(list(map(index.analyze, texts)), show_progress=False)
    for query in queries:
        found = as_row(index.search(query, k=1000, **options), len(texts))
        np.testing.assert_allclose(found, peer.get_scores(index.analyze(query)), rtol=1e-5)


@pytest.mark.parametrize("count", [4094, 4095, 4096, 8190, 70_000])
def test_counts_past_what_one_posting_holds(count):
    documents = {"0": ["a"] * count + ["b"], "1": ["a", "b", "b"]}
    index = index_of({id: " ".join(terms) for id, terms in documents.items()}, language="none")
    for mode in ("bm25", "tfidf", "jaccard"):
        expected = getattr(slow_twins, mode)(documents, ["a"])
        assert scores_of(index.search("a", mode=mode)) == pytest.approx(expected, rel=1e-12)


IDS = st.builds(
    str.__add__,
    st.sampled_from(["", "notes/a", "notes/ab", "notes/a long shared prefix "]),
    st.text("\0aé\U0001f600", min_size=1, max_size=4),
)


@settings(max_examples=60)
@given(st.lists(IDS, min_size=1, max_size=60, unique=True), st.integers(1, 70))
def test_ties_go_by_id_whatever_ids_share_or_hold(ids, k):
    with index_of(dict.fromkeys(ids[::2], "twin")) as index:
        index.add([{"id": id, "text": "twin"} for id in ids[1::2]])
        assert index.search("twin", k=k).ids == sorted(ids)[:k]
