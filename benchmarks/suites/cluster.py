import json
import time

from benchmarks.bench import best_seconds, own, report, state
from salton.cluster.serving import ClusterIndex, deployed
from salton.runtime.ray_cluster import import_ray, kept_to_this_machine
from salton.types.space import DEFAULT_MODEL

DOCUMENTS = 4000


def run(bench):
    table, ray, times = bench.folder() / "rows.jsonl", import_ray(), {}
    table.write_text("".join(f"{json.dumps(row)}\n" for row in bench.rows[:DOCUMENTS]))
    for name, cores in (("itself on one", 1), ("salton", 2)):
        with kept_to_this_machine():
            ray.init("local", num_cpus=cores, include_dashboard=False, log_to_driver=False)
        try:
            times[name] = seconds_a_document(bench, table)
            if cores == 2:
                report("embedding on two Ray workers of one core", times, 1, "documents/s")
                fan_out(bench)
        finally:
            ray.shutdown()


def seconds_a_document(bench, table):
    """From when a fifth are done, by which time every worker has started."""
    marks = []
    index = bench.create(model=DEFAULT_MODEL, shards=4)
    index.sync(table, ray="auto", progress=lambda done, _: marks.append((done, time.monotonic())))
    first = next(mark for mark in marks if mark[0] > DOCUMENTS / 5)
    return (marks[-1][1] - first[1]) / (marks[-1][0] - first[0])


def fan_out(bench):
    vectors = bench.vectors
    local = bench.index_of(bench.rows[: len(vectors)], vectors, shards=4)
    texts, queries = bench.queries["sentences"][:100], list(map(own, bench.query_vectors[:100]))
    searches = {
        "BM25": lambda index: [index.search(text, mode="bm25") for text in texts],
        "dense": lambda index: [index.search(vector=query) for query in queries],
        "hybrid": lambda index: [
            index.search(t, vector=q) for t, q in zip(texts, queries, strict=True)
        ],
    }
    with deployed(local.path, "auto", replicas=1) as names:
        indexes = {"salton": ClusterIndex(local.path, names), "local": local}
        for mode, search in searches.items():
            works = {
                name: lambda i=index, search=search: search(i) for name, index in indexes.items()
            }
            first, times = best_seconds(works, 1), best_seconds(works, 2)
            added = [10 * (each["salton"] - each["local"]) for each in (times, first)]
            state(
                f"{mode} over 4 shards: latency added", "{:.1f} ms; {:.1f} at first".format(*added)
            )
