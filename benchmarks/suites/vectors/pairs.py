import tracemalloc

import torch
from sentence_transformers.util import paraphrase_mining_embeddings

from benchmarks.bench import best_seconds, report, seconds, state


def run(bench):
    """The peer keeps each document's 10 nearest, which is a tenth of its default work."""
    torch.set_num_threads(bench.threads)
    index, vectors = bench.dense_index, torch.from_numpy(bench.vectors)
    bench.index_of(bench.rows[:9], bench.vectors[:9]).pairs(k=1)
    peer = {
        "sentence-transformers": seconds(lambda: paraphrase_mining_embeddings(vectors, top_k=10))
    }
    tracemalloc.start()  # which counts NumPy's arrays too, and slows Salton a little
    for name, options in (("over 0.9", {"min_score": 0.9}), ("10 nearest", {"k": 10})):
        own = best_seconds({"salton": lambda options=options: index.pairs(**options)}, 1)
        report(f"pairs of {len(vectors):,} vectors, {name}", own | peer)
    state("pairs, peak memory above the index", f"{tracemalloc.get_traced_memory()[1] >> 20} MB")
    tracemalloc.stop()
