"""The same documents and edits, in one index and in a sharded one."""

import datetime as dt

import numpy as np
from helpers import own

import salton

WORDS = [
    "running",
    "runner",
    "run",
    "cat",
    "dog",
    "eel",
    "the",
    "err_x",
    "ant",
    "bee",
    "fox",
    "gnu",
]
QUERIES = ["cat dog cat", "running err_x", "zebra", "the", "gnu unseen ant bee fox"]
QUERIES += ["runnign catdog", '"fox ant" kitten', "bee runn", "g"]
BOOLEAN = ['"cat dog" OR runni*', "fox AND NOT (ant OR b*)", 'NOT cat OR tags:"eel"', "zebra"]
SEARCHES = [
    *({"mode": mode} for mode in salton.types.request.MODES),
    {"mode": "tfidf", "max_features": 4, "weighting": "textbook"},
    {"mode": "tfidf", "query_terms_only": True, "k": 500},
    {"mode": "bm25", "where": "n < ?", "params": [3], "facets": ["n", "day"], "offset": 2},
    {"mode": "bm25", "where": "n > 99"},
    {"mode": "bm25", "weights": {"text": 0.3}, "explain": True, "k": 2},
    {"mode": "tfidf", "weights": {"tags": 0}},
    {"mode": "bm25", "where": "odd < 9 OR odd = 'unknown'"},
    {"mode": "jaccard", "distinct": "n", "min_score": 0.2, "facets": ["n"]},
    {"mode": "boolean", "facets": ["day"], "where": "day IS NOT NULL", "explain": True, "k": 2},
    {"mode": "hybrid", "where": "n != 1", "facets": ["n"], "explain": True, "k": 2},
    {"mode": "hybrid", "fusion": "rrf", "k": 500},
    {"mode": "hybrid", "diversity": 0.3},
    {"mode": None, "explain": True, "facets": ["n"], "k": 3},
    {"mode": None, "prefix": True, "where": "n > 1", "explain": True, "k": 3},
    {"mode": "hybrid", "prefix": True, "facets": ["n"]},
    {"mode": "boolean", "synonyms": True},
    {"mode": None, "sort": ["-n", "day"], "ranges": {"n": [1, 3]}, "offset": 3, "explain": True},
    {"mode": "hybrid", "sort": "text", "scope": "n > 0", "where": "n < 4", "boost": {"n": 1}},
    {"mode": "dense", "sort": "-id", "facets": ["n"], "facet_limit": 2},
    {"mode": "bm25", "boost": {"n": 2, "day": -1}, "explain": True, "k": 3},
]


def pair_in(folder):
    settings = {"model": None, "searchable": {"text": 1, "tags": 2.5}}
    return salton.create(None, **settings), salton.create(folder / "sharded", shards=4, **settings)


def edit(indexes, seed, count=160):
    rng = np.random.default_rng(seed)
    rows = [
        {"id": f"d{n}", "text": " ".join(rng.choice(WORDS, rng.integers(9))), "n": int(n % 5)}
        | ({"tags": list(rng.choice(WORDS, 2))} if n % 3 == 0 else {})
        | ({"day": dt.date(2024, 1, 1 + seed)} if n % 50 == 0 else {})
        for n in rng.permutation(240)[:count]
    ]
    vectors, doomed = rng.integers(1, 5, (count, 4)), [f"d{n}" for n in rng.integers(240, size=20)]
    for index in indexes:
        index.add([*rows, {"id": f"z{seed}", "day": dt.date(2020, 1, 1)}], own([*vectors, [1] * 4]))
        # Each is alone in its shard, which cannot tell by itself whether a comparison is an error.
        odd = [{"id": "x", "text": "cat", "odd": 1}, {"id": "v", "text": "cat", "odd": "unknown"}]
        index.add(odd, own([[1] * 4] * 2))
        index.delete(doomed)
        index.set_synonyms([["kitten", "cat"], ["fox", "eel gnu"]])


def assert_alike(single, sharded):
    for options in SEARCHES:
        queries = BOOLEAN if options["mode"] == "boolean" else QUERIES
        vectors = (
            own(np.eye(len(QUERIES), 4) + 0.1) if options["mode"] in ("dense", "hybrid") else None
        )
        found = [
            [
                results.to_dict()
                for results in index.search_many(queries, vectors=vectors, **options)
            ]
            for index in (single, sharded)
        ]
        assert found[0] == found[1], options
    assert single.suggest("cat r", where="n = 1") == sharded.suggest("cat r", where="n = 1") != []
    for options in ({"where": "n > 1"}, {"sort": ["odd", "-day"], "facets": ["n"], "offset": 1}):
        assert single.search(**options).to_dict() == sharded.search(**options).to_dict()
    last = single.search("cat", k=500)[-1].id
    assert single.explain("cat dog", last, mode="tfidf") == sharded.explain(
        "cat dog", last, mode="tfidf"
    )
    for mode in ("dense", "tfidf"):
        assert single.similar(last, mode=mode) == sharded.similar(last, mode=mode)
        assert single.pairs(k=2, mode=mode) == sharded.pairs(k=2, mode=mode)
