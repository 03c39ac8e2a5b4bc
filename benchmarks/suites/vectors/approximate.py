"""Both sides at the least effort that gives recall@10 of 0.95: Salton's is its own choice."""

import faiss
import numpy as np

from benchmarks.bench import own, race, seconds, state


def run(bench):
    if bench.size == "small":
        return  # too few for a graph
    faiss.omp_set_num_threads(bench.threads)
    vectors, queries = bench.vectors, bench.query_vectors
    index = bench.index_of(bench.rows[: len(vectors)], vectors)
    built = seconds(index.approximate)
    true = index.search_many(vectors=own(queries), exact=True)
    floors = np.array([results.scores[-1] for results in true])[:, None] - 1e-6

    def recall(scores):
        return float((np.asarray(scores) >= floors).mean())

    def tuned(links):
        graph = faiss.IndexHNSWFlat(vectors.shape[1], links, faiss.METRIC_INNER_PRODUCT)
        graph.hnsw.efConstruction, graph.hnsw.efSearch = 200, 16
        graph.add(vectors)
        while recall(graph.search(queries, 10)[0]) < 0.95:
            graph.hnsw.efSearch += graph.hnsw.efSearch // 10
        return graph

    links = (32,) if bench.size == "huge" else (16, 32)  # each takes many minutes there
    peer = min(map(tuned, links), key=lambda graph: seconds(lambda: graph.search(queries, 10)))
    found = recall([results.scores for results in index.search_many(vectors=own(queries))])
    stated = index.info()["approximate"]["recall"]
    state("approximate: recall@10, and build", f"{found:.3f} ({stated:.3f} stated), {built:.0f} s")
    singly = {
        "salton": lambda: [index.search(vector=own(query)).ids for query in queries],
        "faiss HNSW": lambda: [peer.search(query[None], 10) for query in queries],
    }
    race(f"approximate, {len(vectors):,} vectors, singly", singly, len(queries))
    batch = {
        "salton": lambda: index.search_many(vectors=own(queries)),
        "faiss HNSW": lambda: peer.search(queries, 10),
    }
    race(f"approximate, {len(vectors):,} vectors, batch", batch, len(queries))
