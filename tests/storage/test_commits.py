"""After a commit, a search does no work in proportion to the index, and scores as a fresh build."""

import random

import numpy as np
import pytest
from helpers import own

import salton
from salton.index import merging, segment
from salton.lexical import norms, scorer
from salton.query import filters
from salton.runtime import cache

SEARCHES = [
    {"mode": "bm25", "where": "n < 3"},
    {"mode": "jaccard"},
    {"mode": "boolean"},
    {"mode": "tfidf"},
    {"mode": "tfidf", "max_features": 40, "weights": {"title": 0}},
    {"mode": "tfidf", "weighting": "textbook", "weights": {"title": 3}},
]


def row(rng, id):
    words = [f"w{int(2000 ** rng.random())}" for _ in range(rng.randint(2, 25))]
    return {"id": str(id), "title": words[0], "text": " ".join(words[1:]), "n": id % 5}


def built(rows, **settings):
    index = salton.create(model=None, language="none", **settings)
    index.add(rows)
    return index


def counted(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *own: calls.append(own) or function(*own))
    return calls


@pytest.mark.parametrize("is_own_commit", [True, False])
def test_small_commits_reuse_what_was_derived(monkeypatch, is_own_commit):
    rng = random.Random(0)
    rows = {id: row(rng, id) for id in range(4000)}
    index, queries = built(rows.values()), ["w1 w2", "w1 w40 w700", "w3", "w1999 w5"]
    writer = index if is_own_commit else salton.open(index.path)

    def answers(of):
        return [of.search_many(queries, **search) for search in SEARCHES]

    answers(index)
    for commit in range(60):
        # A rare term becomes common, which shrinks the norms of the documents that had it.
        changed = [row(rng, id) for id in rng.sample(range(4100), 2)]
        changed[0]["text"] += " w1999 w700"
        with writer.batch():
            writer.add(changed)
            writer.delete([doomed := rng.choice(sorted(rows))])
        rows |= {int(each["id"]): each for each in changed}
        del rows[doomed]
        with monkeypatch.context() as patch:
            rebuilt = counted(patch, norms.Vocabulary, "of")
            weighted = counted(patch, scorer, "weighting_of")
            tested = counted(patch, filters, "Columns")
            found = answers(index)
        assert not rebuilt
        assert all(call[0].size < 1000 for call in weighted)
        assert all(own.size < 1000 for _, segments in tested for own in segments)
        if commit % 10 == 9:
            with built(rows.values()) as fresh:
                assert found == answers(fresh)


def test_a_search_of_an_earlier_commit_keeps_its_scores():
    rng = random.Random(1)
    index = built([row(rng, id) for id in range(2000)])
    index.delete(["1"])
    earlier = index._searcher()
    searches = [{"mode": mode} for mode in ("bm25", "tfidf")]
    before = [earlier.search(["w1 w9"], None, search) for search in searches]
    index.add(row(rng, id) for id in range(0, 40, 2))
    after = [index.search_many(["w1 w9"], **search) for search in searches]
    assert [earlier.search(["w1 w9"], None, search) for search in searches] == before != after
    assert [index.search_many(["w1 w9"], **search) for search in searches] == after


def test_two_threads_that_learn_of_deletions_in_different_orders():
    index = built({"id": n, "text": "cat" if n < 900 else "dog"} for n in range(1000))
    index.delete(["500"])
    first, writer = index._directory.latest(), salton.open(index.path)
    writer.delete(["950"])
    index.search("cat")
    writer.delete(["7"])
    index._directory._snapshot = first  # A slow thread has not seen the commit in between.
    assert index.search("cat", k=1, explain=True)[0].explanation.terms[0].df == 898


def test_large_segments_merge_without_analysing_text(monkeypatch):
    monkeypatch.setattr(merging, "SEGMENT_WEIGHT", 1 << 16)
    monkeypatch.setattr(merging, "MAX_MERGED_WEIGHT", 9 << 16)
    rng, inverted = random.Random(2), counted(monkeypatch, segment, "invert")
    rows = [row(rng, id) for id in range(12_000)]
    index = built(rows, threads=2)
    assert sum(batch.documents for call in inverted for batch in call[0]) == len(rows)
    assert index.info()["segments"] <= len(inverted) / 2
    monkeypatch.undo()
    fresh, query = built(rows), '"w1 w2" OR w3 OR w17*'
    for search in SEARCHES:
        assert index.search(query, k=50, **search) == fresh.search(query, k=50, **search)


def test_caches_share_one_budget_and_have_no_cliff(monkeypatch):
    monkeypatch.setattr(cache, "budget", cache.Budget(100 * 1200))
    computed = []
    caches = [cache.Cache(len, lambda key: computed.append(key) or bytes(1000)) for _ in range(2)]
    for _ in range(20):  # Each round needs a tenth more than there is room for.
        computed.clear()
        for key in range(110):
            caches[key % 2][key]
            assert sum(map(len, caches)) <= 100
    assert 10 <= len(computed) < 40
    caches[0].keep("too large", bytes(200_000))
    assert "too large" not in caches[0]


def test_searches_need_no_cache(monkeypatch):
    rng = random.Random(3)
    index = built([row(rng, id) for id in range(1500)])
    expected = [index.search("w1 w5", **search) for search in SEARCHES]
    monkeypatch.setattr(cache, "budget", cache.Budget(0))
    cramped = salton.open(index.path)
    assert [cramped.search("w1 w5", **search) for search in SEARCHES] == expected
    assert cache.budget.used == 0


@pytest.mark.parametrize("dimensions", [3, 128])
def test_8_bit_vectors_are_searched_exactly_and_survive_merges(dimensions):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(9000, dimensions)) * 0.9 ** np.arange(dimensions)
    index, queries = salton.create(model=None, quantize=True), vectors[:40] + 0.1
    for start in (0, 4500):
        index.add([{"id": n} for n in range(start, start + 4500)], own(vectors[start:][:4500]))
    index.delete(range(0, 9000, 9))
    units = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    codes = np.rint(units / (np.abs(units).max(axis=1, keepdims=True) / np.float32(127)))
    cosines = (
        queries @ codes.T / np.outer(*(np.linalg.norm(own, axis=1) for own in (queries, codes)))
    )
    cosines[:, ::9] = -1
    found = index.search_many(vectors=own(queries))
    np.testing.assert_allclose([own.scores for own in found], -np.sort(-cosines)[:, :10], atol=3e-7)
    index.compact()
    assert index.search_many(vectors=own(queries)) == found
    assert index.info()["bytes"] < 8000 * (1.45 * dimensions + 70)


@pytest.mark.parametrize("most", [3, 30, 10_000])
def test_terms_enter_and_leave_the_features(most):
    rng = random.Random(4)
    rows = {id: row(rng, id) for id in range(1500)}
    index, search = built(rows.values()), {"mode": "tfidf", "max_features": most}
    for commit, word in enumerate(["w4", "w33", "w500", "unseen", None, None, None, None]):
        index.search("w1", **search)
        rows[commit % 4] = {"id": commit % 4, "text": f"{word} " * 3000 if word else "w1"}
        index.add([rows[commit % 4]])
        with built(rows.values()) as fresh:
            for query in ("w1 w3 w4", "w30 w31 w33 w500 unseen"):
                assert index.search(query, **search) == fresh.search(query, **search)
