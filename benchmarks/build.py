import shutil
import subprocess
import sys

from benchmarks.bench import race, state
from benchmarks.peers import Tantivy

# In a process of its own, from rows that are not kept, so that the memory is the build's.
STREAMED = """
import json, sys, salton
def rows():
    for copy in range(int(sys.argv[3])):
        for row in map(json.loads, open(sys.argv[1], encoding="utf-8")):
            yield {"id": f"{row['_id']}.{copy}", "title": row["title"], "text": row["text"]}
salton.create(sys.argv[2], model=None, threads=int(sys.argv[4])).add(rows())
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def run(bench):
    bench.index_of(bench.rows[:9])
    built = {}

    def builder(name, build):
        return lambda: built.setdefault(name, []).append(build().path)

    ours = builder("salton", lambda: bench.index_of(bench.rows))
    rounds = 2 if bench.size == "huge" else 4
    works = {"salton": ours, "tantivy": builder("tantivy", lambda: Tantivy(bench, bench.rows))}
    race("keyword build, to disk", works, rounds=rounds)
    own, peer = (bytes_in(built[name][0]) // len(bench.rows) for name in works)
    state("bytes a document on disk", f"{own} (tantivy {peer})")
    if bench.size != "small":
        alone = builder("salton", lambda: bench.index_of(bench.rows, threads=1))
        race("keyword build, threads", {"salton": ours, "itself on one": alone}, rounds=rounds)
        built["streamed"] = [bench.folder()]
        copies = 10 if bench.size == "huge" else 1
        arguments = bench.corpus / "corpus.jsonl", *built["streamed"], copies, bench.threads
        peak = subprocess.check_output([sys.executable, "-c", STREAMED, *map(str, arguments)])
        state("keyword build, peak memory", f"{int(peak) / 1024:,.0f} MB")
    for paths in built.values():
        for path in paths:
            shutil.rmtree(path)
