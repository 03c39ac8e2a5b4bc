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
from salton.types.space import DEFAULT_MODEL

QUERY_FILES = ("headings", "sentences", "passages")
EMBEDDED = 100_000
SMALL = 5000


class Timed(float):
    """A work gives this if it has timed itself."""


def seconds(work):
    gc.collect()
    started = time.perf_counter()
    outcome = work()
    return outcome if isinstance(outcome, Timed) else time.perf_counter() - started


def best_seconds(works, rounds=5):
    """Each one's best time. They take turns, so that a slow spell of the machine hits all."""
    best = {name: seconds(work) for name, work in works.items()}
    for _ in range(rounds - 1):
        fastest = min((time for name, time in best.items() if name != "salton"), default=0)
        for name, work in works.items():
            if (
                "salton" not in works
                or name == "salton"
                or len(works) < 3
                or best[name] < 2 * fastest
            ):  # else no rival
                best[name] = min(best[name], seconds(work))
    return best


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


def tenfold(rows):
    """Each row, and nine more that join its first half to the second half of another."""
    halves = []
    for row in rows:
        middle = row["text"].find(" ", len(row["text"]) // 2)
        halves.append((row["text"][:middle], row["text"][middle:]))
    for copy in range(10):
        others = halves[copy * 1009 :] + halves[: copy * 1009]
        for row, (first, _), (_, second) in zip(rows, halves, others, strict=True):
            yield {"id": f"{row['id']}.{copy}", "title": row["title"], "text": first + second}


def read_rows(corpus):
    with (corpus / "corpus.jsonl").open(encoding="utf-8") as lines:
        return [
            {"id": row["_id"], "title": row["title"], "text": row["text"]}
            for row in map(json.loads, lines)
        ]


def text_of(row):
    return f"{row['title']} {row['text']}"


class Bench:
    def __init__(self, corpus, scratch, threads, size):
        self.corpus, self.scratch, self.threads, self.size = corpus, scratch, threads, size
        self.queries = {
            name: (corpus / f"{name}.txt").read_text("utf-8").splitlines() for name in QUERY_FILES
        }
        rows = self._real_rows = read_rows(corpus)
        self.rows = (
            rows[:SMALL] if size == "small" else list(tenfold(rows)) if size == "huge" else rows
        )
        gc.freeze()  # or every collection would walk the corpus

    def rounds(self, count):
        """More at the small size, where a slow spell of the machine outlasts a few."""
        return count * 5 if self.size == "small" else count

    def texts(self, count=None):
        return list(map(text_of, self.rows[:count]))

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def create(self, **settings):
        return salton.create(self.folder(), **{"model": None, "threads": self.threads} | settings)

    def index_of(self, rows, vectors=None, **settings):
        index = self.create(**settings)
        index.add(rows, None if vectors is None else own(vectors))
        return index

    @cached_property
    def index(self):
        return self.index_of(self.rows)

    def on_new_index(self, work, mode="bm25"):
        """Times work on `index` as newly opened, so that it has seen none of the queries."""
        with salton.open(self.index.path, threads=self.threads) as index:
            index.search("warm up", mode=mode)
            return Timed(seconds(lambda: work(index)))

    @cached_property
    def stop_words(self):
        """The peers get Salton's list, which is longer than their own and so makes them faster."""
        return list(self.create().info()["analyzer"]["stop_words"])

    @cached_property
    def tantivy(self):
        from benchmarks.peers import Tantivy

        return Tantivy.of(self, self.rows)

    @cached_property
    def vectors(self):
        """Those of the first rows. Ten times as many are each a blend of two real ones."""
        real = self._embedded("documents", list(map(text_of, self._real_rows[:EMBEDDED])))
        if self.size != "huge":
            return real[: len(self.rows)]
        blends = [real + np.roll(real, copy * 1009, axis=0) * 0.7 for copy in range(10)]
        return np.concatenate([each / np.linalg.norm(each, axis=1)[:, None] for each in blends])

    @cached_property
    def dense_index(self):
        return self.index_of(self.rows[: len(self.vectors)], self.vectors)

    @cached_property
    def model_index(self):
        """As `dense_index`, but it can embed a query, and it has a field."""
        index, rows = self.create(model=DEFAULT_MODEL), self.rows[: len(self.vectors)]
        rows = (row | {"shelf": number % 100} for number, row in enumerate(rows))
        index.add(rows, salton.Vectors(self.vectors, DEFAULT_MODEL))
        return index

    @cached_property
    def lance(self):
        from benchmarks.peers import lance_table

        return lance_table(self)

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
