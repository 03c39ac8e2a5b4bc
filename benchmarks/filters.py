import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import FTS, BTree

from benchmarks.bench import VECTORS, own, race

QUERIES = 40


def run(bench):
    """No filter is used twice, so neither side can reuse one."""
    vectors, draws = bench.vectors, np.random.default_rng(0).permutation(VECTORS)
    columns = {"id": [row["id"] for row in bench.rows[:VECTORS]], "text": bench.texts[:VECTORS]}
    documents = pa.table(columns | {"draw": draws})
    index = bench.index_of(documents, vectors)
    lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    table = lancedb.connect(bench.folder()).create_table(
        "t", documents.append_column("vector", lists)
    )
    table.create_index("text", config=FTS())
    table.create_index("draw", config=BTree())
    for share in (0.001, 0.1, 0.9):
        compare(bench, index, table, share)


def compare(bench, index, table, share):
    rng, size = np.random.default_rng(1), round(share * VECTORS)
    texts, vectors = bench.queries["sentences"][:QUERIES], bench.query_vectors[:QUERIES]

    def where():
        start = rng.integers(VECTORS - size)
        return f"draw >= {start} AND draw < {start + size}"

    def lance(search, score):
        return search.where(where(), prefilter=True).select(["id", score]).limit(10).to_arrow()

    dense = {
        "salton": lambda: [index.search(vector=own(v), where=where()).ids for v in vectors],
        "LanceDB": lambda: [
            lance(table.search(v).distance_type("dot"), "_distance") for v in vectors
        ],
    }
    race(f"dense, filter keeps {share:.1%}", dense, QUERIES, rounds=3)
    keywords = {
        "salton": lambda: [index.search(text, where=where()).ids for text in texts],
        "LanceDB": lambda: [lance(table.search(t, query_type="fts"), "_score") for t in texts],
    }
    race(f"BM25, filter keeps {share:.1%}", keywords, QUERIES)
