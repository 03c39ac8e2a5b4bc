"""Keyword search as it is met: on an index that is being edited, and on one that is newly opened.

Each pass opens the index anew and uses no query twice. Commits come from a writer of their own, so
the reader has to reopen; that is timed, and the commit is not.
"""

import itertools
import shutil
import time
from functools import partial

import salton
from benchmarks.bench import Timed, race, report, seconds

SEARCHES_BETWEEN_COMMITS = 10


def run(bench):
    passes, count = (2, 300) if bench.size == "huge" else (bench.rounds(3), None)
    files = {name: queries[:count] for name, queries in bench.queries.items()}
    for name, queries in files.items():
        works = {"salton": read_by_salton, "tantivy": read_by_tantivy}
        works = {engine: partial(work, bench, queries) for engine, work in works.items()}
        race(f"BM25, {name}, newly opened, text read", works, len(queries), rounds=passes)

    path = shutil.copytree(bench.index.path, bench.folder() / "edited")
    writer, peer = salton.open(path, threads=1), bench.tantivy.copy(bench.folder())
    # Each commit replaces a document of the first build, so it also deletes one.
    ids = itertools.cycle(row["id"] for row in bench.rows[:: max(1, len(bench.rows) // 4999)])
    rows = (row | {"id": id} for row, id in zip(itertools.cycle(bench.rows[::-1]), ids))
    modes = "bm25", "tfidf", "jaccard"
    for name, queries in files.items():
        works = {mode: partial(edited, writer, rows, mode, queries) for mode in modes}
        works["tantivy"] = partial(edited_peer, peer, rows, queries)
        rounds = [{name: work() for name, work in works.items()} for _ in range(passes)]
        times = {name: min(each[name] for each in rounds) for name in works}
        for mode in modes:
            own = {"salton": times[mode], "tantivy": times["tantivy"]}
            report(f"{mode.replace('bm25', 'BM25')}, {name}, between commits", own, len(queries))


def read_by_salton(bench, queries):
    def work():
        for query in queries:
            [hit.text for hit in index.search(query)]

    with salton.open(bench.index.path, threads=1) as index:
        return Timed(seconds(work))


def read_by_tantivy(bench, queries):
    def work():
        for query in plain:
            [peer.searcher.doc(address)["body"][0] for _, address in peer.search(query)]

    peer, plain = bench.tantivy.reopened(), list(map(bench.tantivy.plain, queries))
    return Timed(seconds(work))


def between_commits(queries, commit, reopen, search):
    spent = 0
    for start in range(0, len(queries), SEARCHES_BETWEEN_COMMITS):
        commit()
        started = time.perf_counter()
        reopen()
        for query in queries[start : start + SEARCHES_BETWEEN_COMMITS]:
            search(query)
        spent += time.perf_counter() - started
    return spent


def edited(writer, rows, mode, queries):
    with salton.open(writer.path, threads=1) as index:
        index.search("warm up", mode=mode)  # TF-IDF reads the whole index once in each process.
        return between_commits(
            queries,
            lambda: writer.add([next(rows)]),
            lambda: None,
            lambda query: index.search(query, mode=mode).ids,
        )


def edited_peer(writer, rows, queries):
    reader = writer.reopened()
    reader.search("warm up")
    plain = list(map(reader.plain, queries))
    return between_commits(plain, lambda: writer.replace(next(rows)), reader.reload, reader.search)
