import faiss
import numpy as np

from benchmarks.bench import VECTORS, own, race


def run(bench):
    vectors, queries = bench.vectors, bench.query_vectors
    index = bench.index_of(bench.rows[:VECTORS], vectors)
    flat = faiss.IndexFlatIP(vectors.shape[1])
    flat.add(vectors)
    found = [results.scores for results in index.search_many(vectors=own(queries))]
    np.testing.assert_allclose(found, flat.search(queries, 10)[0], atol=1e-5)

    some = queries[:200]
    singly = {
        "salton": lambda: [index.search(vector=own(query)).ids for query in some],
        "faiss": lambda: [flat.search(query[None], 10) for query in some],
    }
    race(f"exact dense, {VECTORS:,} vectors, singly", singly, len(some))
    batch = {
        "salton": lambda: index.search_many(vectors=own(queries)),
        "faiss": lambda: flat.search(queries, 10),
        "NumPy": lambda: np.argpartition(queries @ vectors.T, -10)[:, -10:],
    }
    race(f"exact dense, {VECTORS:,} vectors, batch", batch, len(queries), rounds=3)
