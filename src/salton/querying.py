"""From what a caller gave to the searcher's input: the mode, the vectors, and groups to run."""

from collections.abc import Sequence

import numpy as np

from salton.arrays import Array
from salton.embedding.embedder import Embedder
from salton.errors import InputError
from salton.ranking.searcher import Searcher
from salton.request import MOST_QUERY_CHARACTERS, SearchRequest
from salton.results import Results
from salton.space import Vectors, VectorSpace
from salton.unit_vectors import given_rows, in_space
from salton.workers import Workers

_GROUP = 32  # queries in one call of a kernel
_MOST_HITS_IN_GROUP = 1 << 20
_NO_HITS = np.empty(0, np.int64), np.empty(0), np.zeros(1, np.int64)


def run_queries(
    queries: Sequence[str] | None,
    given: Vectors | None,
    request: SearchRequest,
    searcher: Searcher,
    embedder: Embedder,
    workers: Workers,
) -> list[Results]:
    snapshot = searcher.snapshot
    mode = request.mode or _default_mode(snapshot.space, queries, given)
    vectors = None
    if given is not None:
        vectors = _given_vectors(given, snapshot.space, mode, queries)
        queries = [""] * len(vectors) if queries is None else queries
    elif queries is None:
        raise InputError("give a query, a vector, or both")

    # The reason for each query that needs no search.
    idle: dict[int, str] = {}
    for number, query in enumerate(queries):
        if not isinstance(query, str):
            raise InputError(f"a query is a string, not a {type(query).__name__}")
        if not snapshot.count:
            idle[number] = "the index has no documents"
        elif len(query) > MOST_QUERY_CHARACTERS:
            idle[number] = f"the query is over the limit of {MOST_QUERY_CHARACTERS:,} characters"
        elif given is None and (not query or query.isspace()):
            idle[number] = "the query is empty"

    cut: list[int] = []
    if given is None and mode in ("dense", "hybrid") and len(idle) < len(queries):
        texts = ["" if number in idle else query for number, query in enumerate(queries)]
        vectors, blank, cut = embedder.texts(snapshot.space, texts, "query")
        idle = dict.fromkeys(blank, "the query has nothing that the model can read") | idle

    if len(queries) == 1 and not idle:
        found = searcher.search(queries, vectors, mode, request)
    else:
        found = _in_groups(queries, vectors, idle, mode, request, searcher, workers)
    for number in cut:
        limit = embedder.model(snapshot.space).space.max_tokens
        found[number].query_truncated = True
        found[number].notes += (f"the query was cut: the model read its first {limit} tokens",)
    return found


def _in_groups(
    queries: Sequence[str],
    vectors: Array | None,
    idle: dict[int, str],
    mode: str,
    request: SearchRequest,
    searcher: Searcher,
    workers: Workers,
) -> list[Results]:
    def search(group: list[int]) -> list[Results]:
        texts = [queries[number] for number in group]
        return searcher.search(texts, None if vectors is None else vectors[group], mode, request)

    def unanswered(number: int) -> Results:
        (results,) = searcher.results([queries[number]], mode, _NO_HITS)
        results.reason, results.total = idle[number], 0 if mode == "boolean" else None
        results.facets = {field: {} for field in request.facets} or None
        return results

    active = [number for number in range(len(queries)) if number not in idle]
    depth = max(1, min(request.offset + request.k, searcher.snapshot.count))
    size = min(_GROUP, -(-len(active) // workers.threads), _MOST_HITS_IN_GROUP // depth)
    size = 1 if request.query_terms_only else max(1, size)
    groups = [active[start : start + size] for start in range(0, len(active), size)]
    answers = (results for found in workers.map(search, groups) for results in found)
    return [unanswered(n) if n in idle else next(answers) for n in range(len(queries))]


def _default_mode(
    space: VectorSpace | None, queries: Sequence[str] | None, given: Vectors | None
) -> str:
    if given is not None:
        return "dense" if queries is None else "hybrid"
    return "hybrid" if space and space.built_in else "bm25"


def _given_vectors(
    given: Vectors, space: VectorSpace | None, mode: str, queries: Sequence[str] | None
) -> Array:
    def name(row: int) -> str:
        return f"query vector {row}" if row else "the query vector"

    matrix = given_rows(given)
    if mode not in ("dense", "hybrid"):
        raise InputError(f"mode {mode!r} uses no vector; search by dense or hybrid")
    if space is None:
        raise InputError("this index has no vectors; add documents with theirs first")
    space.require(given)
    if queries is not None and len(queries) != len(matrix):
        raise InputError(f"{len(matrix):,} vectors came for {len(queries):,} queries")
    return in_space(matrix, space.dimensions, name)
