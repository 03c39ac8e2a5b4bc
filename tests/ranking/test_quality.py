"""The quality of every mode on the public collections, as docs/benchmarks.md gives it."""

import json

import pytest
from helpers import SHARED, needs_shared

import salton

KEYWORD_MODES = ["jaccard", "tfidf", "bm25"]
MODEL_MODES = ["dense", "hybrid+fusion=rrf", "hybrid"]
NDCG = {
    "cisi": [0.186, 0.398, 0.409, 0.422, 0.449, 0.489],
    "cranfield": [0.210, 0.363, 0.373, 0.377, 0.415, 0.458],
    "scifact": [0.380, 0.653, 0.691, 0.657, 0.715, 0.747],
    "vaswani": [0.217, 0.320, 0.432, 0.431, 0.487, 0.520],
    "xquad-de": [0.654, 0.919, 0.926, 0.695, 0.855, 0.944],
    "xquad-en": [0.890, 0.961, 0.967, 0.944, 0.971, 0.980],
    "xquad-zh": [0.869, 0.957, 0.965, 0.272, 0.553, 0.961],
}
pytestmark = needs_shared


def measured(name, modes, **settings):
    folder = SHARED / "collections" / name
    rows = map(json.loads, (folder / "corpus.jsonl").read_bytes().splitlines())
    with salton.create(**settings) as index:
        index.add({"id": r["_id"], "title": r.get("title"), "text": r["text"]} for r in rows)
        found = index.evaluate(folder / "queries.jsonl", folder / "qrels" / "test.tsv", modes=modes)
    return [found.systems[mode]["ndcg@10"] for mode in modes]


@pytest.mark.parametrize("name", NDCG)
def test_keyword_modes(name):
    assert measured(name, KEYWORD_MODES, model=None) == pytest.approx(NDCG[name][:3], abs=0.001)


@pytest.mark.slow
@pytest.mark.parametrize("name", NDCG)
def test_modes_with_a_model(name):
    # int8 arithmetic differs a little from one processor to another.
    assert measured(name, MODEL_MODES) == pytest.approx(NDCG[name][3:], abs=0.006)
