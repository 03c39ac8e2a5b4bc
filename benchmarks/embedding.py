from sentence_transformers import SentenceTransformer

from benchmarks.bench import race
from salton.space import DEFAULT_MODEL


def run(bench):
    """Salton does more: it embeds all of a long text, and writes the index."""
    peer, index = (
        SentenceTransformer(DEFAULT_MODEL, device="cpu"),
        bench.create(model=DEFAULT_MODEL),
    )
    rows, queries = bench.rows[:2000], bench.queries["sentences"][:200]
    documents = {
        "salton": lambda: bench.create(model=DEFAULT_MODEL).add(rows),
        "sentence-transformers": lambda: peer.encode(bench.texts[: len(rows)]),
    }
    race("embedding documents", documents, len(rows), "documents/s", rounds=2)
    singly = {
        "salton": lambda: [index.embed([query], "query") for query in queries],
        "sentence-transformers": lambda: [peer.encode(query) for query in queries],
    }
    race("embedding one query", singly, len(queries), rounds=3)
