import warnings

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

import salton
from benchmarks.bench import race, read_rows, state
from salton.types.space import DEFAULT_MODEL, DEFAULT_RERANKER

MODERNBERT = "ibm-granite/granite-embedding-small-english-r2"


def run(bench):
    warnings.simplefilter("ignore", salton.TruncationWarning)
    torch.set_num_threads(bench.threads)
    embedding(bench)
    modernbert(bench)
    reranking(bench)


def embedding(bench):
    """Salton does more: it embeds all of a long text, and writes the index."""
    peer, index = (
        SentenceTransformer(DEFAULT_MODEL, device="cpu"),
        bench.create(model=DEFAULT_MODEL),
    )
    rows, texts, queries = bench.rows[:1000], bench.texts(1000), bench.queries["sentences"][:200]
    documents = {
        "salton": lambda: bench.create(model=DEFAULT_MODEL).add(rows),
        "sentence-transformers": lambda: peer.encode(texts),
    }
    race("embedding documents", documents, len(rows), "documents/s", rounds=2)
    singly = {
        "salton": lambda: [index.embed([query], "query") for query in queries],
        "sentence-transformers": lambda: [peer.encode(query) for query in queries],
    }
    race("embedding one query", singly, len(queries), rounds=3)
    alone, some = bench.create(model=DEFAULT_MODEL, threads=1), bench.queries["passages"][:300]
    threads = {"salton": lambda: index.embed(some), "itself on one": lambda: alone.embed(some)}
    race("embedding, threads", threads, len(some), "documents/s", rounds=2)


def modernbert(bench):
    """On the short functions of cosqa-dev, if the corpus's folder has that collection in it."""
    functions = bench.corpus / "cosqa-dev"
    rows = (read_rows(functions) if functions.is_dir() else bench.rows)[:1000]
    texts = [f"{row['title']} {row['text']}".strip() for row in rows]
    peer = SentenceTransformer(MODERNBERT, device="cpu", model_kwargs={"dtype": "float32"})
    works = {
        "salton": lambda: bench.create(model=MODERNBERT).add(rows),
        "sentence-transformers, float32": lambda: peer.encode(texts),
    }
    kind = "functions" if functions.is_dir() else "documents"
    race(f"embedding {kind} with ModernBERT", works, len(rows), "documents/s", rounds=2)
    exact = bench.create(model=MODERNBERT, precision="float32").embed(texts[:100])
    gap = abs(exact - peer.encode(texts[:100], normalize_embeddings=True)).max()
    state("ModernBERT in float32, largest difference from sentence-transformers", f"{gap:.0e}")


def reranking(bench):
    """The same 30 candidates. Salton's time includes finding them."""
    peer, index = CrossEncoder(DEFAULT_RERANKER, device="cpu"), bench.index
    queries = bench.queries["sentences"][:12]
    texts = [
        [f"{hit.title} {hit.text}" for hit in found] for found in index.search_many(queries, k=30)
    ]
    works = {
        "salton": lambda: [index.search(query, rerank=True).ids for query in queries],
        "CrossEncoder": lambda: [peer.rank(*each) for each in zip(queries, texts, strict=True)],
    }
    race("reranking 30 hits", works, 30 * len(queries), "pairs/s", rounds=2)
