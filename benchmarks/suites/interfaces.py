"""Each feature through each interface, on one index with the default model. There is no peer."""

import salton
from benchmarks.bench import best_seconds, seconds
from benchmarks.suites.command import python
from benchmarks.suites.server import salton_server

QUERIES = 30
FEATURES = {
    **{mode: {"mode": mode} for mode in ("bm25", "tfidf", "jaccard", "boolean", "dense", "hybrid")},
    "bm25, filtered": {"mode": "bm25", "where": "shelf < 10"},
    "bm25, facets": {"mode": "bm25", "facets": "shelf"},
    "bm25, highlighted": {"mode": "bm25", "highlight": True},
    "bm25, sorted": {"mode": "bm25", "sort": "shelf"},
    "hybrid, explained": {"explain": True},
    "hybrid, diversified": {"diversity": 0.5},
    "hybrid, reranked": {"rerank": True},
    "similar": {},
    "context": {},
}


def verb_of(feature):
    return feature if feature in ("similar", "context") else "search"


def run(bench):
    """No query is used twice, and every hit's text is read."""
    local, texts = bench.model_index, iter(bench.queries["sentences"])
    ids = (row["id"] for row in bench.rows)

    def argument(feature):
        if feature == "similar":
            return next(ids)
        return " ".join(next(texts).lower().split()[-2:]) if feature == "boolean" else next(texts)

    def through(index, feature):
        ask = getattr(index, verb_of(feature))
        given = [argument(feature) for _ in range(QUERIES + 1)]
        ask(given.pop(), **FEATURES[feature])
        took = seconds(lambda: [ask(each, **FEATURES[feature]).to_dict() for each in given])
        return f"{1000 * took / QUERIES:,.2f} ms"

    def by_command(feature):
        flags = [f"--{n}" if v is True else f"--{n}={v}" for n, v in FEATURES[feature].items()]
        words = verb_of(feature), local.path, argument(feature)
        command = python("-m", "salton", *words, "--json", *flags)
        return f"{best_seconds({'salton': command}, 2)['salton']:.2f} s"

    print(f"\n| {len(local):,} documents | Python | HTTP client | a process |\n|---|---|---|---|")
    with salton_server(bench, local, "--rerank") as (url, _), salton.open(url) as client:
        for feature in FEATURES:
            figures = through(local, feature), through(client, feature), by_command(feature)
            print(f"| {feature} | {' | '.join(figures)} |", flush=True)
    print()
