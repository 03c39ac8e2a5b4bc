from benchmarks.bench import own, race


def run(bench):
    """LanceDB has no vector index, so that both are exact."""
    index, table = bench.dense_index, bench.lance
    count = 10 if bench.size == "huge" else 60
    queries = list(zip(bench.queries["sentences"][:count], bench.query_vectors, strict=False))

    def by_lance(text, vector):
        search = table.search(query_type="hybrid").vector(vector).text(text)
        return search.distance_type("dot").select(["id"]).limit(10).to_arrow()

    works = {
        "salton": lambda: [index.search(text, vector=own(vector)).ids for text, vector in queries],
        "LanceDB": lambda: [by_lance(*query) for query in queries],
    }
    race(f"hybrid, {len(bench.vectors):,} documents, vector given", works, count, rounds=3)
