"""The quality of every mode on the public collections, as docs/benchmarks.md gives it."""

import json

import pytest
from helpers import SHARED, needs_shared

import salton

KEYWORD_MODES = ["jaccard", "tfidf", "bm25"]
MODEL_MODES = ["dense", "hybrid+fusion=rrf", "hybrid"]
NDCG = {
    "abt-buy": [0.858, 0.955, 0.950, 0.832, 0.907, 0.963],
    "cisi": [0.188, 0.394, 0.406, 0.422, 0.447, 0.512],
    "cosqa-dev": [0.246, 0.353, 0.386, 0.597, 0.532, 0.611],
    "cranfield": [0.211, 0.364, 0.375, 0.379, 0.416, 0.449],
    "scifact": [0.422, 0.662, 0.705, 0.658, 0.721, 0.753],
    "vaswani": [0.216, 0.320, 0.432, 0.431, 0.487, 0.527],
    "xquad-de": [0.654, 0.919, 0.926, 0.696, 0.854, 0.958],
    "xquad-en": [0.891, 0.961, 0.967, 0.944, 0.972, 0.982],
    "xquad-zh": [0.871, 0.957, 0.966, 0.272, 0.556, 0.967],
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
