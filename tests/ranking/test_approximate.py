import numpy as np
import pytest
import slow_twins
from helpers import cli, cli_json, own
from threadpoolctl import threadpool_info

import salton
from salton.index import graph_policy
from salton.vectors import graph_search, scorer

COUNT = 6000


def clustered(rng, count):
    """Like embeddings: in clusters, with most of their variance in a few directions."""
    shapes = np.random.default_rng(0).normal(size=(40, 96))
    return (
        shapes[rng.integers(40, size=count)] + rng.normal(size=(count, 96))
    ) * 0.96 ** np.arange(96)


@pytest.fixture(autouse=True)
def small_graphs(monkeypatch):
    monkeypatch.setattr(graph_policy, "MIN_PASSAGES", 1000)
    monkeypatch.setattr(graph_search, "_PASSAGES_PER_STEP", 3)


def add(index, numbers, seed=1):
    vectors = clustered(np.random.default_rng(seed), len(numbers))
    sides = (vectors[:, 0] > 0).tolist()
    rows = [
        {"id": str(n), "text": "a b", "n": n % 100, "side": s}
        for n, s in zip(numbers, sides, strict=True)
    ]
    index.add(rows, own(vectors))
    return dict(zip(map(str, numbers), vectors, strict=True))


def recall_of(index, queries=None, **options):
    queries = own(clustered(np.random.default_rng(2), 150) if queries is None else queries)
    found, true = (index.search_many(vectors=queries, exact=e, **options) for e in (False, True))
    assert (found[0].approximate, true[0].approximate) == (True, False)
    assert list(map(len, found)) == list(map(len, true))
    # A hit is equal only with its true score.
    return np.mean([len(set(a) & set(b)) / len(b) for a, b in zip(found, true, strict=True)])


@pytest.mark.parametrize("shards", [None, 2])
@pytest.mark.slow
def test_recall_holds_under_filters_deletes_and_merges(tmp_path, shards):
    index = salton.create(tmp_path / "i", model=None, approximate=0.9, shards=shards)
    add(index, range(COUNT))
    facts = index.info()["approximate"]
    assert (facts["target_recall"], facts["passages"]) == (0.9, COUNT)
    assert 0.9 <= facts["recall"] < 1
    assert 0.88 <= recall_of(index) < 1
    for options in (
        {"k": 1},
        {"k": 60},
        {"where": "n < 50"},
        {"where": "n < 10"},
        {"where": "side"},
    ):
        assert recall_of(index, **options) >= 0.88, options
    assert recall_of(index, where="n = 1") == 1

    index.delete(where="n >= 75")
    assert recall_of(salton.open(index.path)) >= 0.88
    for batch in range(10):
        add(index, range(300 * batch, 300 * (batch + 1)), seed=3 + batch)
        assert recall_of(index) >= 0.88
    index.compact()
    assert recall_of(index) >= 0.88
    assert len(list(index.path.rglob("*.graph"))) == index.info()["approximate"]["graphs"]
    assert index.explain("b", "7", vector=own(np.ones(96))).rank

    index.approximate(None)
    assert not index.search(vector=own(np.ones(96))).approximate
    assert not list(index.path.rglob("*.graph"))


def test_a_damaged_or_missing_graph_is_named(index):
    add(index, range(1200))
    assert "recall: 0.9" in cli("approximate", index.path).stdout
    index.approximate(0.9)
    (graph,) = index.path.glob("*.graph")
    assert cli_json("info", index.path)["approximate"]["graphs"] == 1
    content = bytearray(graph.read_bytes())
    content[5000] ^= 1
    graph.write_bytes(content)
    reopened = salton.open(index.path)
    for read in (reopened.verify, lambda: reopened.search(vector=own(np.ones(96)))):
        with pytest.raises(salton.DamagedIndexError, match=graph.name):
            read()
    graph.unlink()
    with pytest.raises(salton.DamagedIndexError, match=graph.name):
        salton.open(index.path)


@pytest.mark.slow
def test_copies_and_few_dimensions(index):
    index.approximate()
    index.add(({"id": f"{n:04}"} for n in range(1500)), own([[1, n % 3] for n in range(1500)]))
    assert index.search(vector=own([1, 0])).scores == [1] * 10
    with pytest.raises(salton.InputError, match="recall is from"):
        index.approximate(95)


@pytest.mark.parametrize("shift", [0, 6])
def test_the_exact_scan_is_exact_when_it_prunes(index, shift, monkeypatch):
    monkeypatch.setattr(scorer, "_MIN_PRUNED_BYTES", 0)
    rng = np.random.default_rng(0)
    vectors = np.repeat(clustered(rng, COUNT // 2), 2, axis=0) + shift / 10
    ids = [f"{n:04}" for n in range(COUNT)]
    index.add([{"id": id} for id in ids], own(vectors))
    assert "head_codes" in index._directory.latest().readers[0].segment.file.names()
    queries = [*clustered(rng, 4), *rng.normal(size=(2, 96)), -vectors[0], np.eye(96)[-1]]
    index.delete(ids[::7])
    vectors, ids = np.delete(vectors, np.s_[::7], axis=0), [id for id in ids if int(id) % 7]
    # So many queries go by tiles, and the last run of them is short.
    batch = index.search_many(vectors=own(queries * 9), k=25)
    for query, found in zip(queries * 9, batch, strict=True):
        assert found == index.search(vector=own(query), k=25)
        slow_twins.assert_top(
            found, slow_twins.cosines(dict(zip(ids, vectors, strict=True)), query), 25, 1e-6
        )


def test_pairs_leave_the_callers_thread_limits_as_they_were(index):
    add(index, range(COUNT))
    before = threadpool_info()
    index.pairs(0.99)
    assert [each for each in threadpool_info() if each in before] == before


@pytest.mark.slow
def test_near_copies_do_not_flatter_the_sample(index):
    """A stored vector's ten nearest are then its copies, and far easier to find than a query's."""
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.normal(size=(1000, 96)), 10, axis=0)
    vectors += rng.normal(size=vectors.shape) * 0.5
    index.add(({"id": n} for n in range(len(vectors))), own(vectors))
    index.approximate(0.9)
    assert recall_of(index, rng.normal(size=(150, 96))) >= 0.8
