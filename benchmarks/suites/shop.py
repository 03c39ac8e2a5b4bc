"""Sorted queries and range facets against tantivy, and browsing against LanceDB."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import tantivy

import salton
from benchmarks.bench import Timed, race, seconds, text_of
from benchmarks.peers import Tantivy

EDGES = [10, 25, 50, 100, 250]
BROWSED = 50


def run(bench):
    rng, count = np.random.default_rng(0), len(bench.rows)
    fields = {
        "price": rng.lognormal(3.5, 1, count).round(2),
        "rating": rng.integers(10, 51, count) / 10,
        "stock": rng.integers(0, 1000, count),
    }
    table = pa.Table.from_pylist(bench.rows)
    for name, values in fields.items():
        table = table.append_column(name, pa.array(values))
    path = bench.index_of(table).path

    def on_new_index(work):
        """Sorting a segment is done once, like the peers' indexing, and is timed apart."""
        with salton.open(path, threads=bench.threads) as index:
            index.search("warm up", sort="price", ranges={"price": EDGES})
            index.search(where="stock > 0", sort=["-rating", "price"])
            return Timed(seconds(lambda: work(index)))

    queries(bench, fields["price"], on_new_index)
    browsing(bench, table, on_new_index)
    with salton.open(path) as index:
        first = seconds(lambda: index.search("first", sort="price"))
    print(f"| the first sort by a field in a process | {first * 1000:.0f} ms | | | |")


def queries(bench, prices, on_new_index):
    peer = Tantivy(bench.folder(), bench.stop_words, fast=["price"])
    writer = peer.index.writer(1_000_000_000, bench.threads)
    for row, price in zip(bench.rows, prices.tolist(), strict=True):
        writer.add_document(tantivy.Document(id=row["id"], body=text_of(row), price=price))
    writer.commit()
    writer.wait_merging_threads()
    peer.reload()
    ranges = [{"to": EDGES[0]}, *({"from": a, "to": b} for a, b in pairwise(EDGES))]
    ranges = {"prices": {"range": {"field": "price", "ranges": [*ranges, {"from": EDGES[-1]}]}}}

    def parsed(query):
        return peer.index.parse_query_lenient(query, ["body"])[0]

    def by_price(query):
        order = {"order_by_field": "price", "order": tantivy.Order.Asc}
        return peer.searcher.search(parsed(query), 10, count=True, **order).hits

    def with_ranges(query):
        query = parsed(query)
        return peer.searcher.search(query, 10, count=False), peer.searcher.aggregate(query, ranges)

    for name in ("headings", "sentences"):
        own, plain = bench.queries[name], list(map(peer.plain, bench.queries[name]))
        for work, options, search in (
            ("sorted by a field", {"sort": "price"}, by_price),
            ("with range facets", {"ranges": {"price": EDGES}}, with_ranges),
        ):
            works = {
                "salton": lambda own=own, options=options: on_new_index(
                    lambda index: [index.search(q, mode="bm25", **options).ids for q in own]
                ),
                "tantivy": lambda plain=plain, search=search: list(map(search, plain)),
            }
            race(f"BM25, {name}, {work}", works, len(own), rounds=bench.rounds(3))


def browsing(bench, table, on_new_index):
    """Each request has a filter of its own, and the hits' text is read."""
    import lancedb
    from lancedb.index import BTree

    lance = lancedb.connect(bench.folder()).create_table("shop", table)
    lance.create_index("stock", config=BTree())
    order = [("rating", False), ("price", True)]
    order = [{"column_name": name, "ascending": is_up} for name, is_up in order]
    for share in (0.01, 0.5):
        width = int(1000 * share)
        filters = [f"stock >= {n} AND stock < {n + width}" for n in range(BROWSED)]

        def own(index, filters=filters):
            for where in filters:
                assert [h.text for h in index.search(where=where, sort=["-rating", "price"], k=20)]

        def peer(filters=filters):
            for where in filters:
                assert lance.search().where(where).order_by(order).limit(20).to_list()

        works = {"salton": lambda own=own: on_new_index(own), "LanceDB": peer}
        race(f"browsing, sorted, filter keeps {share:.0%}", works, BROWSED, rounds=3)
