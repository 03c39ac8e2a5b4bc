"""The data, the clock and the report that the suites share."""

import gc
import json
import tempfile
import time
import warnings
from functools import cached_property
from pathlib import Path

import numpy as np

import salton

QUERY_FILES = ("headings", "sentences", "passages")
VECTORS = 100_000


def seconds(work):
    gc.collect()
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def best_seconds(works, rounds=5):
    """Each one's best time. They take turns, so that a slow spell of the machine hits all."""
    times = [{name: seconds(work) for name, work in works.items()} for _ in range(rounds)]
    return {name: min(each[name] for each in times) for name in works}


def report(work, times, count=None, unit="queries/s"):
    """A row of Salton against the fastest other. With `count`, as a rate."""
    own = times["salton"]
    peer = min(times.keys() - {"salton"}, key=times.get)

    def shown(time):
        if count:
            return f"{count / time:,.0f} {unit}"
        return f"{time:.2f} s" if time >= 0.1 else f"{time * 1000:.3g} ms"

    ratio = times[peer] / own
    print(f"| {work} | {shown(own)} | {peer} | {shown(times[peer])} | {ratio:.2f}x |", flush=True)


def race(work, works, count=None, unit="queries/s", rounds=5):
    report(work, best_seconds(works, rounds), count, unit)


def state(work, figure):
    print(f"| {work} | {figure} | | | |", flush=True)


def own(values):
    return salton.Vectors(values, model="benchmark")


class Bench:
    def __init__(self, corpus, scratch, threads):
        self.corpus, self.scratch, self.threads = corpus, scratch, threads
        self.queries = {
            name: (corpus / f"{name}.txt").read_text("utf-8").splitlines() for name in QUERY_FILES
        }
        with (corpus / "corpus.jsonl").open(encoding="utf-8") as lines:
            self.rows = [
                {"id": row["_id"], "title": row["title"], "text": row["text"]}
                for row in map(json.loads, lines)
            ]
        self.texts = [f"{row['title']} {row['text']}" for row in self.rows]
        gc.freeze()  # or every collection would walk the corpus

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def create(self, **settings):
        return salton.create(self.folder(), **{"model": None, "threads": self.threads} | settings)

    def index_of(self, rows, vectors=None):
        index = self.create()
        index.add(rows, None if vectors is None else own(vectors))
        return index

    @cached_property
    def index(self):
        return self.index_of(self.rows)

    @cached_property
    def stop_words(self):
        """The peers get Salton's list, which is longer than their own and so makes them faster."""
        return list(self.create().info()["analyzer"]["stop_words"])

    @cached_property
    def tantivy(self):
        from benchmarks.peers import Tantivy

        return Tantivy(self, self.rows)

    @cached_property
    def vectors(self):
        return self._embedded("documents", self.texts[:VECTORS])

    @cached_property
    def query_vectors(self):
        return self._embedded("queries", self.queries["sentences"])

    def _embedded(self, name, texts):
        """By the default model, kept beside the corpus."""
        path = self.corpus / f"{name}.npy"
        if not path.exists():
            with warnings.catch_warnings(action="ignore", category=salton.TruncationWarning):
                np.save(path, salton.create().embed(texts))
        return np.load(path)
