from benchmarks.bench import race, state
from benchmarks.peers import Tantivy


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def run(bench):
    bench.index_of(bench.rows[:9])
    works = {
        "salton": lambda: bench.index_of(bench.rows),
        "tantivy": lambda: Tantivy(bench, bench.rows),
    }
    race("keyword build, to disk", works, rounds=3)
    own, peer = (bytes_in(each.path) // len(bench.rows) for each in (bench.index, bench.tantivy))
    state("bytes a document on disk", f"{own} (tantivy {peer})")
