"""What a process gains by opening an index and answering 1,000 queries. Linux only."""

import json
import subprocess
import sys

import numpy as np

from benchmarks.bench import state

MEASURED = """
import json, sys, numpy
def resident():
    lines = dict(line.split(":") for line in open("/proc/self/status"))
    return numpy.array([1024 * int(lines[kind].split()[0]) for kind in ("RssAnon", "RssFile")])
path, queries = sys.argv[1], json.load(sys.stdin)
{ready}
before = resident()
{opening}
for query in queries:
    {search}
print(*resident() - before)
"""
SALTON = {
    "ready": "import salton.api.warmup; salton.api.warmup.run_every_kernel()",
    "opening": "index = salton.open(path)",
}
KEYWORDS = SALTON | {"search": "index.search(query)"}
TFIDF = SALTON | {"search": "index.search(query, mode='tfidf')"}
TANTIVY = {
    "ready": "import tantivy",
    "opening": "index = tantivy.Index.open(path); searcher = index.searcher(); "
    "words = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()); "
    "index.register_tokenizer('english', words.filter(tantivy.Filter.stemmer('english')).build())",
    "search": "searcher.search(index.parse_query_lenient(query, ['body'])[0], 10, count=False)",
}


def gained(parts, path, queries, count):
    command = [sys.executable, "-c", MEASURED.format(**parts), path]
    told = subprocess.check_output(command, input=json.dumps(queries), text=True)
    own, mapped = np.array(told.split(), int) // count
    return f"{own:,} own and {mapped:,} mapped"


def run(bench):
    work = list(map(bench.tantivy.plain, bench.queries["sentences"])), len(bench.rows)
    own, peer = (
        gained(KEYWORDS, bench.index.path, *work),
        gained(TANTIVY, bench.tantivy.path, *work),
    )
    state("bytes a document in memory", f"{own} (tantivy {peer})")
    state("bytes a document in memory, by TF-IDF", gained(TFIDF, bench.index.path, *work))
