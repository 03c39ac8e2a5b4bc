import itertools
import random
from pathlib import Path

from benchmarks.bench import race, state


def run(bench):
    commit_cost(bench)
    aging(bench)
    memory(bench)


def commit_cost(bench):
    """Each commit replaces a document of the first build, so it also writes a deletion."""

    def committer(rows):
        index, ids = bench.index_of(rows), (row["id"] for row in rows[:: len(rows) // 1000])
        return lambda: [index.add([bench.rows[n] | {"id": next(ids)}]) for n in range(128)]

    small = len(bench.rows) // 100
    works = {"salton": committer(bench.rows), f"itself on {small:,}": committer(bench.rows[:small])}
    race(f"one-document commits on {len(bench.rows):,}", works, 128, "commits/s")


def aging(bench):
    rows, late = bench.rows, 10_000
    aged = bench.index_of(rows[:-late])
    doomed = random.Random(0).sample([row["id"] for row in rows[:-late]], len(rows) // 10)
    for commit in range(1000):
        with aged.batch():
            aged.add(rows[-late:][commit::1000])
            aged.delete(doomed[commit::1000])
    doomed = set(doomed)
    fresh = bench.index_of(row for row in rows if row["id"] not in doomed)
    queries = bench.queries["sentences"]
    works = {
        "salton": lambda: [aged.search(query).ids for query in queries],
        "a fresh build": lambda: [fresh.search(query).ids for query in queries],
    }
    work = "BM25 after 1,000 commits and 10% deletes"
    race(work, works, len(queries), rounds=1)
    assert aged.search_many(queries) == fresh.search_many(queries)


def memory(bench):
    """Linux only. Upserts among 2,000 documents, with a search after each."""
    index, readings = bench.index_of(bench.rows[:2000]), []
    for commit, query in zip(range(1, 10_001), itertools.cycle(bench.queries["headings"])):
        index.add([bench.rows[commit] | {"id": bench.rows[commit % 2000]["id"]}])
        index.search(query)
        if commit % 2500 == 0:
            status = Path("/proc/self/status").read_text()
            readings.append(int(status.partition("RssAnon:")[2].split()[0]) / 1024)
    growth = ", ".join(f"{reading - readings[0]:+.0f}" for reading in readings[1:])
    state("memory at 5,000, 7,500 and 10,000 commits, against 2,500", f"{growth} MB")
