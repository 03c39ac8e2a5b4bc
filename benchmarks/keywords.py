from concurrent.futures import ThreadPoolExecutor

import salton
from benchmarks.bench import best_seconds, race, report
from benchmarks.peers import Bm25s


def run(bench):
    peer = Bm25s(bench, bench.texts)
    peer.search(["warm up"])
    for name, queries in bench.queries.items():
        compare(bench, peer, name, queries)


def compare(bench, bm25s, name, queries):
    tantivy, plain = bench.tantivy, list(map(bench.tantivy.plain, queries))
    index = salton.open(bench.index.path, threads=bench.threads)
    index.search("warm up")
    singly = {
        "salton": lambda: [index.search(query).ids for query in queries],
        "tantivy": lambda: [tantivy.search(query) for query in plain],
        "bm25s": lambda: [bm25s.search([query]) for query in queries],
    }
    # Salton weighs a term's postings when it first meets it, so a first pass is slower.
    report(f"BM25, {name}, singly, first pass", best_seconds(singly, 1), len(queries))
    race(f"BM25, {name}, singly", singly, len(queries))
    with ThreadPoolExecutor(bench.threads) as pool:
        shares = [plain[start :: bench.threads] for start in range(bench.threads)]
        batch = {
            "salton": lambda: [results.ids for results in index.search_many(queries)],
            "tantivy": lambda: list(pool.map(lambda own: list(map(tantivy.search, own)), shares)),
            "bm25s": lambda: bm25s.search(queries, threads=bench.threads),
        }
        race(f"BM25, {name}, batch", batch, len(queries))
