import numpy as np
import pytest
import slow_twins
from helpers import own
from hypothesis import given, settings
from hypothesis import strategies as st

import salton


def index_with(matrix, **settings):
    index = salton.create(model=None, **settings)
    index.add(({"id": str(n), "n": n} for n in range(len(matrix))), own(matrix))
    return index


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from([1, 2, 7, 64, 385, 2000]), st.integers(1, 40))
def test_the_scan_against_its_twin(seed, dimensions, k):
    """Vectors crowd together more closely than int8 can tell apart, and some repeat."""
    rng = np.random.default_rng(seed)
    matrix = 1 + rng.normal(size=(300, dimensions)) * rng.choice([1e-3, 0.05, 10])
    matrix = matrix[rng.integers(0, 300, 300)]
    query = matrix[0] + rng.normal(size=dimensions) * 0.1
    with index_with(matrix) as index:
        results = index.search(vector=own(query), k=k)
        assert results == index.search(vector=own(query), k=300)[:k]
    expected = slow_twins.cosines({str(n): row for n, row in enumerate(matrix)}, query)
    slow_twins.assert_top(results, expected, k, 3e-7)


def test_threads_batches_and_filters_agree():
    rng = np.random.default_rng(0)
    matrix, queries = rng.normal(size=(40_000, 128)), rng.normal(size=(40, 128))
    index = index_with(matrix, threads=3)
    cosines = salton.cosine(queries, matrix)
    for where, allowed in ((None, 40_000), ("n < 25", 25)):
        batch = index.search_many(vectors=own(queries), where=where)
        assert batch == [index.search(vector=own(query), where=where) for query in queries]
        expected = np.argsort(-cosines[:, :allowed])[:, :10]
        assert [list(map(int, results.ids)) for results in batch] == expected.tolist()


def test_huge_and_tiny_vectors():
    index = index_with([[1e308, 1e308], [1e-320, 1e-320], [-1e300, 0]])
    assert index.search(vector=own([1e-310, 1e-310])).scores == pytest.approx([1, 1, -(0.5**0.5)])


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        (own([[1, 0], [0, 0]]), "document 'b' is zero"),
        (own([[1, 0], [np.nan, 1]]), "document 'b' holds NaN"),
        (own([[np.inf, 0], [1, 1]]), "document 'a' holds NaN or infinity"),
        (own([[1, 0, 0], [1, 1, 1]]), "document 'a' has 3 dimensions"),
        (own([[1, 0], [1, 1, 1]]), "document 'b' has 3 dimensions"),
        (own([[1], [1, 1]]), "document 'a' has 1 dimensions"),
        (own([[1, 0]]), "document 'b' has no vector"),
        (own([[1, 0]] * 3), "3 vectors came for 2"),
        (salton.Vectors([[1, 0], [0, 1]], "other"), "from 'other'.*from 'own'"),
        ([[1, 0], [0, 1]], "salton.Vectors"),
        (None, "own vectors from 'own'"),
    ],
)
def test_bad_vectors_write_nothing(vectors, message):
    index = index_with([[1, 2]])
    files = sorted(index.path.iterdir())
    with pytest.raises(salton.InputError, match=message):
        index.add([{"id": "a", "text": "x"}, {"id": "b", "text": "y"}], vectors)
    assert len(index) == 1
    assert sorted(index.path.iterdir()) == files


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ({"vector": salton.Vectors([1, 0], "other")}, "from 'other'.*from 'own'"),
        ({"query": "x", "vector": salton.Vectors([1, 0], "other")}, "from 'other'.*from 'own'"),
        ({"vector": own([0, 0])}, "query vector is zero"),
        ({"vector": own([1, 0, 0])}, "3 dimensions"),
        ({"vector": own([[1, 0], [0, 1]])}, "search_many"),
        ({"vector": own([1, 0]), "mode": "bm25"}, "uses no vector"),
        ({"query": "x", "mode": "dense"}, "cannot embed text"),
        ({}, "give a query"),
    ],
)
def test_bad_queries(search, message):
    with pytest.raises(salton.InputError, match=message):
        index_with([[1, 2]]).search(**search)


def test_the_first_add_fixes_the_space(index):
    with pytest.raises(salton.InputError):
        index.add([{"id": "a"}], salton.Vectors([[0, 0, 0]], "failed"))
    index.add([{"id": "a", "text": "cat"}], own([1, 0]))
    assert salton.open(index.path).space == salton.VectorSpace("own", 2)
    assert index.search("cat").mode == "bm25"
    assert index.search("cat", vector=own([1, 0])).mode == "hybrid"


def test_vectors_cannot_join_documents_that_have_none(index):
    index.add([{"id": "a", "text": "cat"}])
    with pytest.raises(salton.VectorSpaceError, match="have no vectors"):
        index.add([{"id": "b"}], own([1, 0]))


@pytest.mark.parametrize("dense_weight", [0, 0.5, 1])
def test_a_shorter_hybrid_list_is_a_prefix_of_a_longer(dense_weight):
    rng = np.random.default_rng(1)
    index = salton.create(model=None)
    texts = [" ".join(f"w{n}" for n in rng.integers(0, 30, 6)) for _ in range(200)] * 2
    matrix = np.tile(rng.normal(size=(200, 8)), (2, 1))
    index.add(({"id": str(n), "text": text} for n, text in enumerate(texts)), own(matrix))
    search = {"query": "w1 w2 w3", "vector": own(rng.normal(size=8)), "dense_weight": dense_weight}
    everything = index.search(**search, k=1000)
    assert len(everything) == (400 if dense_weight else len(index.search("w1 w2 w3", k=1000)))
    assert min(everything.scores) > 0
    assert everything.scores[0] == everything.scores[1]
    for k in (1, 10, 50, 51, 99, 250):
        assert index.search(**search, k=k) == everything[:k]


def test_a_vector_finds_the_passage_that_its_text_does():
    with salton.create(passage_tokens=16) as index:
        topics = "The cat sleeps on the warm sofa all day. ", "Interest rates rose again in May. "
        index.add([{"id": "both", "text": "".join(t * 3 for t in topics)}, {"id": "blank"}])
        index.add([{"id": "short", "text": "A bank loan."}])
        for text, word in (("kitten", "cat"), ("central bank", "rates")):
            vector = salton.Vectors(index.embed([text], "query"), index.space.model)
            found, (batched,) = index.search(vector=vector), index.search_many(vectors=vector)
            expected = [(hit.id, hit.passage) for hit in index.search(text, mode="dense")]
            assert [(hit.id, hit.passage) for hit in found] == expected
            assert found.to_dict() == batched.to_dict()
            hit = found[found.ids.index("both")]
            assert word in hit.text[hit.passage.start : hit.passage.end]
