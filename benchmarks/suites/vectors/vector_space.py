"""What vectors take in memory, as `memory` measures it, and on disk."""

import faiss

from benchmarks.bench import state
from benchmarks.suites.memory import SALTON, gained

DENSE = SALTON | {"search": "index.search(vector=salton.Vectors(query, 'benchmark'))"}
FAISS = {
    "ready": "import faiss",
    "opening": "index = faiss.read_index(path); queries = queries[:10]",
    "search": "index.search(numpy.float32([query]), 10)",
}


def run(bench):
    flat, path = faiss.IndexFlatIP(bench.vectors.shape[1]), str(bench.folder() / "flat")
    flat.add(bench.vectors)
    faiss.write_index(flat, path)
    work = bench.query_vectors.tolist(), len(bench.vectors)
    own, peer = gained(DENSE, bench.dense_index.path, *work), gained(FAISS, path, *work)
    state("bytes a vector in memory", f"{own} (faiss {peer})")

    rows = [row | {"shelf": n % 100} for n, row in enumerate(bench.rows[: len(bench.vectors)])]
    added = bench.model_index.info()["bytes"] - bench.index_of(rows).info()["bytes"]
    state("bytes a passage of the default model on disk", f"{added // len(rows):,}")
