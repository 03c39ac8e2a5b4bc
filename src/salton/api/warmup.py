"""Compiles the kernels, loads the models and checks the index's arrays, ahead of searches."""

import numpy as np

from salton.api.index import Index
from salton.api.opening import create
from salton.types.request import MODES, VECTOR_MODES
from salton.types.space import Vectors


def warm_up(index: Index, rerank: bool) -> None:
    run_every_kernel()
    space = index.space
    index.search("warm up", mode="bm25", prefix=True).to_dict()
    if space and space.built_in:
        index.embed(["warm up"], "query")
    if space:
        index.search("warm up", vector=Vectors(np.ones(space.dimensions), space.model)).to_dict()
    index.search("warm up", mode="bm25", rerank=rerank, depth=1)


def run_every_kernel() -> None:
    """Searches an index of its own, since the real one may still be empty."""
    with create(None, model=None, threads=1) as index:
        rows = [{"id": str(n), "text": f"warm-up round {n}", "n": n} for n in range(3)]
        index.add(rows, Vectors(np.eye(3), "none"))
        for mode in MODES:
            vector = Vectors([1, 2, 3], "none") if mode in VECTOR_MODES else None
            for where in (None, "n > 0"):
                options = {"mode": mode, "where": where, "facets": ["n"], "explain": True}
                index.search('"warm-up" AND (round OR r*)', vector=vector, **options).to_dict()
        index.similar("0")
        index.search("round", sort="n", ranges={"n": [1]})
        for typed in ("round", "warmup ruond roundup", '"warm up" round wa', "round warn-u", "the"):
            index.search(typed, prefix=True, facets=["n"])
        index.search("round")
        index.add(rows[:1], Vectors(np.eye(3)[:1], "none"))  # TF-IDF follows a commit.
        index.search("round", mode="tfidf")
