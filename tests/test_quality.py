"""Ranking quality on SciFact. docs/benchmarks.md has every mode on every collection."""

import json

import pytest
from helpers import SHARED, needs_shared

import salton

SCIFACT = SHARED / "collections" / "scifact"


@needs_shared
def test_bm25_on_scifact():
    rows = map(json.loads, (SCIFACT / "corpus.jsonl").read_text("utf-8").splitlines())
    index = salton.create(model=None)
    index.add({"id": row["_id"], "title": row["title"], "text": row["text"]} for row in rows)
    found = index.evaluate(
        SCIFACT / "queries.jsonl", SCIFACT / "qrels" / "test.tsv", modes=["bm25"]
    )
    assert found.systems["bm25"]["ndcg@10"] == pytest.approx(0.6905, abs=0.002)
