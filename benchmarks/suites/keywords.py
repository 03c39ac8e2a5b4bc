from concurrent.futures import ThreadPoolExecutor

import salton
from benchmarks.bench import race
from benchmarks.peers import Bm25s, Pisa


def run(bench):
    peers = Bm25s(bench, bench.texts()), Pisa(bench)
    peers[0].search(["warm up"])
    # bm25s cannot take a query of only stop words.
    files = {n: [q for q in own if peers[0].tokens([q])[0]] for n, own in bench.queries.items()}
    for name, queries in files.items():
        compare(bench, *peers, name, queries[: 200 if bench.size == "huge" else None], 10)
    for k in (100, 1000) if bench.size == "large" else ():
        for name, queries in files.items():
            compare(bench, *peers, f"{name}, k = {k:,}", queries[:300], k)
    if bench.size == "large":
        alone, queries = salton.open(bench.index.path, threads=1), bench.queries["passages"]
        works = {"salton": bench.index, "itself on one": alone}
        works = {name: lambda i=index: i.search_many(queries) for name, index in works.items()}
        race("BM25 batch, threads", works, len(queries))


def compare(bench, bm25s, pisa, name, queries, k):
    tantivy, plain = bench.tantivy, list(map(bench.tantivy.plain, queries))
    by_pisa = pisa.searcher(plain, k)
    singly = {
        "salton": lambda: bench.on_new_index(lambda i: [i.search(q, k=k).ids for q in queries]),
        "tantivy": lambda: [tantivy.search(query, k) for query in plain],
        "bm25s": lambda: [bm25s.search([query], k) for query in queries],
        "PISA": lambda: [by_pisa([query], 1) for query in plain],
    }
    race(f"BM25, {name}, singly", singly, len(queries), rounds=bench.rounds(4))

    def by_tantivy(start):
        return [tantivy.search(query, k) for query in plain[start :: bench.threads]]

    with ThreadPoolExecutor(bench.threads) as pool:
        batch = {
            "salton": lambda: bench.on_new_index(
                lambda i: [r.ids for r in i.search_many(queries, k=k)]
            ),
            "tantivy": lambda: list(pool.map(by_tantivy, range(bench.threads))),
            "bm25s": lambda: bm25s.search(queries, k, bench.threads),
            "PISA": lambda: by_pisa(plain, bench.threads),
        }
        race(f"BM25, {name}, batch", batch, len(queries), rounds=bench.rounds(4))
