"""The default ranking against its slow twin."""

import numpy as np
import pytest
import slow_twins
from helpers import own, scores_of

import salton

WORDS = [f"word{letter}" for letter in "ab3defg7ijklmnopq1stuvwxyz"]


@pytest.fixture(scope="module")
def collection():
    chance = np.random.default_rng(0)
    frequencies = 1 / np.arange(2, 2 + len(WORDS))
    documents = {
        f"d{n:03}": chance.choice(WORDS, 3 + n % 37, p=frequencies / frequencies.sum()).tolist()
        for n in range(300)
    }
    topics = chance.normal(size=(6, 24))
    vectors = {id: topics[n % 6] + chance.normal(size=24) for n, id in enumerate(documents)}
    with salton.create(model=None, language="none") as index:
        rows = [{"id": id, "text": " ".join(terms)} for id, terms in documents.items()]
        index.add(rows, own(list(vectors.values())))
        queries = [
            (chance.choice(WORDS, size, replace=False).tolist(), topic + chance.normal(size=24))
            for size, topic in zip((2, 2, 3, 4, 6, 9), topics, strict=True)
        ]
        yield index, documents, vectors, queries


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"feedback": 0},
        {"feedback": 0.5, "dense_weight": 0.2},
        {"feedback": 2, "dense_weight": 0.8},
        {"dense_weight": 0},
        {"dense_weight": 1},
    ],
    ids=str,
)
def test_every_hybrid_score(collection, options):
    index, documents, vectors, queries = collection
    for terms, vector in queries:
        found = index.search(" ".join(terms), vector=own(vector), k=300, **options)
        expected = slow_twins.hybrid(documents, vectors, terms, vector, **options)
        # The kernel rounds the candidates' vectors to 16 bits.
        assert scores_of(found) == pytest.approx(expected, abs=5e-3)


def test_reciprocal_rank_fusion(collection):
    index, documents, vectors, queries = collection
    for terms, vector in queries:
        found = index.search(" ".join(terms), vector=own(vector), fusion="rrf")
        slow_twins.assert_top(
            found, slow_twins.reciprocal_ranks(documents, vectors, terms, vector), 10
        )
