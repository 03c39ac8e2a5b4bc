"""Updating one field and exporting, beside LanceDB with a B-tree on its ids."""

import itertools
import random
from functools import partial

import numpy as np
import pyarrow as pa

from benchmarks.bench import Timed, race, seconds
from salton.formats.tables.exports.parquet_columns import writer_of
from salton.store import disk

COMMITS = 20


def run(bench):
    import lancedb
    from lancedb.index import BTree

    draw, count = np.random.default_rng(0), len(bench.rows)
    documents = pa.Table.from_pylist(bench.rows)
    for name, values in (
        ("price", draw.integers(100, 100_000, count) / 100),
        ("stock", draw.integers(0, 50, count)),
        ("brand", [f"brand {number}" for number in draw.integers(0, 200, count)]),
    ):
        documents = documents.append_column(name, pa.array(values))
    index = bench.index_of(documents)
    table = lancedb.connect(bench.folder()).create_table("t", documents)
    table.create_index("id", config=BTree())
    exports(bench, index, table)
    updates(bench, index, table)


def exports(bench, index, table):
    """LanceDB has no export, so its scan goes to the fastest writer. Each file is synced."""
    import polars as pl
    import pyarrow.csv

    def scan():
        return table.search().limit(None).to_batches(1 << 15)

    def streamed(open_writer, file):
        batches = scan()
        with open_writer(file, batches.schema) as writer:
            for batch in batches:
                writer.write(batch)

    def by_polars(write, file):
        write(pl.from_arrow(table.to_arrow(), rechunk=False), file)

    peers = {
        "jsonl": {"Polars": partial(by_polars, pl.DataFrame.write_ndjson)},
        "csv": {
            "Polars": partial(by_polars, pl.DataFrame.write_csv),
            "PyArrow": partial(streamed, pyarrow.csv.CSVWriter),
        },
        "parquet": {
            "Polars": partial(by_polars, partial(pl.DataFrame.write_parquet, compression="snappy")),
            "PyArrow": partial(streamed, writer_of),
        },
    }

    def synced(write, path):
        with path.open("wb") as file:
            write(file)
        disk.sync(path)

    def timed(export, path):
        path.unlink(missing_ok=True)
        return Timed(seconds(lambda: export(path)))

    for suffix, writers in peers.items():
        works = {f"LanceDB with {name}": partial(synced, write) for name, write in writers.items()}
        path = bench.folder() / f"export.{suffix}"
        works = {n: partial(timed, w, path) for n, w in ({"salton": index.export} | works).items()}
        race(f"export of {len(index):,} documents, {suffix}", works)


def updates(bench, index, table):
    """Salton syncs each commit to the disk, and LanceDB does not."""
    ids, prices = [row["id"] for row in bench.rows], itertools.count(0.5)

    def merge(changes):
        table.merge_insert("id").when_matched_update_all().execute(changes)

    def by_filter(changes):
        listed = ", ".join(f"'{id}'" for id in changes["id"].to_pylist())
        table.update(f"id IN ({listed})", {"price": changes["price"][0].as_py()})

    def timed(update, size, commits, draw):
        if update != index.update:  # Each round starts with all ids in the B-tree.
            table.optimize()
        changes = [
            pa.table({"id": draw.sample(ids, size), "price": [next(prices)] * size})
            for _ in range(commits)
        ]
        return Timed(seconds(lambda: list(map(update, changes))) / commits)

    for size, commits in (1, COMMITS), (1000, 3), (len(ids), 1):
        ways = {"salton": index.update, "LanceDB merge_insert": merge}
        ways |= {"LanceDB update": by_filter} if size < len(ids) else {}
        works = {n: partial(timed, w, size, commits, random.Random(0)) for n, w in ways.items()}
        race(f"updating one field of {size:,} in {len(ids):,} documents", works, rounds=3)
