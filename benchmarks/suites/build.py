import math
import shutil
import subprocess
import sys

from benchmarks.bench import report, seconds, state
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
    builds = {
        "salton": lambda: bench.index_of(bench.rows),
        "tantivy": lambda: Tantivy.of(bench, bench.rows),
        "itself on one": lambda: bench.index_of(bench.rows, threads=1),
    }
    if bench.threads == 1:
        del builds["itself on one"]
    times, sizes, built = dict.fromkeys(builds, math.inf), {}, []
    for _ in range(1 if bench.size == "huge" else 5):
        for name, build in builds.items():
            times[name] = min(times[name], seconds(lambda build=build: built.append(build().path)))
            sizes[name] = bytes_in(built[0]) // len(bench.rows)
            shutil.rmtree(built.pop())  # so that none of them writes into a fuller page cache
    alone = {"salton": times["salton"], "itself on one": times.pop("itself on one", None)}
    report("keyword build, to disk", times)
    state("bytes a document on disk", f"{sizes['salton']} (tantivy {sizes['tantivy']})")
    if bench.size != "small":
        if bench.threads > 1:
            report("keyword build, threads", alone)
        copies, folder = 10 if bench.size == "huge" else 1, bench.folder()
        arguments = bench.corpus / "corpus.jsonl", folder, copies, bench.threads
        peak = subprocess.check_output([sys.executable, "-c", STREAMED, *map(str, arguments)])
        state("keyword build, peak memory", f"{int(peak) / 1024:,.0f} MB")
        shutil.rmtree(folder)
