from benchmarks.bench import race


def run(bench):
    """The headings that have no stop word, since tantivy's phrases do not match those."""
    stop_words = set(bench.stop_words)
    headings = [query.lower().split() for query in bench.queries["headings"]]
    headings = [words for words in headings if stop_words.isdisjoint(words)]
    compare(bench, "phrase queries", [f'"{" ".join(words)}"' for words in headings])
    compare(bench, "AND queries", [" AND ".join(words) for words in headings])


def compare(bench, work, queries):
    tantivy = bench.tantivy
    works = {
        "salton": lambda: bench.on_new_index(
            lambda index: [index.search(query, mode="boolean").total for query in queries]
        ),
        "tantivy": lambda: [tantivy.search(query, count=True) for query in queries],
    }
    race(f"{work}, with the count", works, len(queries), rounds=bench.rounds(5))
