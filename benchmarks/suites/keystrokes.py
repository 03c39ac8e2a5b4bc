"""Search as you type, over HTTP: one client sends each keystroke and waits for ten hits."""

import random
import time

import numpy as np

from benchmarks.bench import best_seconds, report
from benchmarks.meilisearch import Connection, meilisearch
from benchmarks.slips import mistyped
from benchmarks.suites.server import salton_server

WARM_UP, TIMED, TURN = 100, 400, 20


def keystrokes(queries, chance):
    texts = [mistyped(query, chance) for query in queries]
    return [text[:end] for text in texts for end in range(1, len(text) + 1)]


def latencies(url, path, bodies):
    connection, times = Connection(url), []
    for body in bodies:
        started = time.perf_counter()
        connection.send("POST", path, body)
        times.append(time.perf_counter() - started)
    return times


def run(bench):
    for name in ("headings", "sentences"):
        cost_of_correcting(bench, name)
    chance, headings = random.Random(0), bench.queries["headings"]
    times = {"salton": [], "Meilisearch": []}
    with (
        meilisearch(bench.folder(), bench.rows) as peer,
        salton_server(bench, bench.index) as (own, _),
    ):
        for start in range(0, WARM_UP + TIMED, TURN):  # They take turns, on the same keystrokes.
            typed = keystrokes(headings[start : start + TURN], chance)
            taken = (
                latencies(own, "/search", [{"query": text, "prefix": True} for text in typed]),
                latencies(
                    peer, "/indexes/bench/search", [{"q": text, "limit": 10} for text in typed]
                ),
            )
            for each, some in zip(times.values(), taken, strict=True):
                each += some if start >= WARM_UP else []
    report("a keystroke over HTTP, mean", {name: np.mean(own) for name, own in times.items()})
    report(
        "a keystroke over HTTP, p99", {name: np.percentile(own, 99) for name, own in times.items()}
    )


def cost_of_correcting(bench, name):
    def searching(**options):
        def search(index):
            for query in bench.queries[name]:
                index.search(query, **options)

        return lambda: bench.on_new_index(search)

    ways = {
        "default": searching(),
        "typos off": searching(typos=False),
        "bm25": searching(mode="bm25"),
        "bm25, typos on": searching(mode="bm25", typos=True),
    }
    times = best_seconds(ways, bench.rounds(4))
    for own, other in ("default", "typos off"), ("bm25, typos on", "bm25"), ("default", "bm25"):
        pair = {"salton": times[own], f"itself, {other}": times[other]}
        report(f"right spelling, {name}, {own}", pair, len(bench.queries[name]))
