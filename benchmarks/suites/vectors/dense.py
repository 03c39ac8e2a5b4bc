import faiss
import numpy as np

from benchmarks.bench import own, race, state


def run(bench):
    index, vectors, queries = bench.dense_index, bench.vectors, bench.query_vectors
    faiss.omp_set_num_threads(1)  # with more, it is slower on single queries
    flat = faiss.IndexFlatIP(vectors.shape[1])
    flat.add(vectors)
    some = queries[: 30 if bench.size == "huge" else 200]
    found = [results.scores for results in index.search_many(vectors=own(some))]
    np.testing.assert_allclose(found, flat.search(some, 10)[0], atol=1e-5)

    singly = {
        "salton": lambda: [index.search(vector=own(query)).ids for query in some],
        "faiss": lambda: [flat.search(query[None], 10) for query in some],
    }
    race(
        f"exact dense, {len(vectors):,} vectors, singly", singly, len(some), rounds=bench.rounds(3)
    )
    faiss.omp_set_num_threads(bench.threads)
    blocks = np.split(queries, 10)
    batch = {
        "salton": lambda: index.search_many(vectors=own(queries)),
        "faiss": lambda: flat.search(queries, 10),
        "NumPy": lambda: [np.argpartition(block @ vectors.T, -10)[:, -10:] for block in blocks],
    }
    race(
        f"exact dense, {len(vectors):,} vectors, batch", batch, len(queries), rounds=bench.rounds(2)
    )
    if bench.size == "large":
        bare = bench.index_of([{"id": row["id"]} for row in bench.rows[: len(vectors)]], vectors)
        size = bare.info()["bytes"] // len(vectors)
        state("bytes a vector on disk, with an id", f"{size:,} (faiss {vectors[0].nbytes:,})")
