import numpy as np

from benchmarks.bench import own, race
from benchmarks.peers import with_draws

QUERIES = 40


def run(bench):
    """No filter is used twice, so neither side can reuse one."""
    index = bench.index_of(with_draws(bench), bench.vectors)
    for share in (0.001, 0.1, 0.9):
        compare(bench, index, bench.lance, share)


def compare(bench, index, table, share):
    rng, size = np.random.default_rng(1), round(share * len(index))
    texts, vectors = bench.queries["sentences"][:QUERIES], bench.query_vectors[:QUERIES]

    def where():
        start = rng.integers(len(bench.vectors) - size)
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
