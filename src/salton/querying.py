"""From what a caller gave to the searcher's input: the mode, the vectors, and groups to run."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from salton.arrays import Array
from salton.embedding.embedder import Embedder
from salton.errors import InputError
from salton.explanation import Explanation
from salton.options import options_from
from salton.ranking.lanes import Lane, lane_for
from salton.ranking.search import Queries
from salton.ranking.searcher import Searcher
from salton.request import MOST_QUERY_CHARACTERS, VECTOR_MODES, SearchRequest
from salton.results import Results
from salton.space import Vectors, VectorSpace
from salton.store.snapshot import Snapshot
from salton.unit_vectors import given_rows, in_space

_GROUP = 128  # queries in one call of a kernel
_VECTOR_GROUP = 512  # and in one scan of the vectors
_MOST_HITS_IN_GROUP = 1 << 20
_MOST_LANES = 4


class Querying:
    """Of one snapshot."""

    def __init__(self, searcher: Searcher, embedder: Embedder) -> None:
        self.snapshot = searcher.snapshot
        self.searcher = searcher
        self._embedder = embedder
        self._lanes: dict[tuple[int, str], tuple[SearchRequest, Lane | None]] = {}

    def by_lane(
        self, text: str | None, given: Vectors | None, options: Mapping[str, Any]
    ) -> Results | None:
        """The answer to a text or to a vector, if a lane can give it."""
        if "where" in options or (type(text) is not str if given is None else text is not None):
            return None
        request, space, vector = checked_request(options), self.snapshot.space, None
        mode = request.mode or (_default_mode(space) if given is None else "dense")
        if (mode == "dense") != (given is not None):
            return None
        # By identity, which is quicker than a hash of every option. The entry keeps it alive.
        if (known := self._lanes.get(key := (id(request), mode))) is None:
            known = request, lane_for(self.searcher.shard, self.searcher.readers, mode, request)
            self._lanes = dict(list(self._lanes.items())[-_MOST_LANES:]) | {key: known}
        if known[1] is None:
            return None
        if given is not None and len(vector := _given_vectors(given, space, mode, None)) != 1:
            return None
        return known[1](text or "", vector)

    def search(
        self,
        texts: Sequence[str] | None,
        given: Vectors | None,
        options: Mapping[str, Any],
        with_evidence: bool = False,
    ) -> list[Results]:
        queries, idle, cut = self.queries(texts, given, options)
        if len(queries.texts) == 1 and not idle:
            found = self.searcher.search(queries, with_evidence)
        else:
            found = self._in_groups(queries, idle, with_evidence)
        for number, note in cut:
            found[number].query_truncated = True
            found[number].notes += (note,)
        return found

    def explain(
        self, text: str | None, given: Vectors | None, id: str, options: Mapping[str, Any]
    ) -> Explanation:
        doc = self._find(id)
        queries, idle, _ = self.queries(None if text is None else [text], given, options)
        if idle or len(queries.texts) != 1:
            raise InputError(f"cannot explain this: {idle.get(0, 'it takes one vector')}")
        return self.searcher.explain(queries, doc)

    def similar(self, id: str, options: Mapping[str, Any]) -> Results:
        """The document is the query: its terms, and the mean of its passages' vectors."""
        doc, space = self._find(id), self.snapshot.space
        mode, request = self.request(options, "dense" if space else "tfidf")
        if mode == "boolean" or request.rerank or request.abstain:
            raise InputError("similar takes neither the Boolean mode, nor rerank, nor abstain")
        queries, vectors = Queries([self.snapshot.text(doc)], None, mode, request, None, doc), None
        if mode in VECTOR_MODES:
            if space is None:
                raise InputError("this index has no vectors; use a keyword mode, or reembed it")
            vectors = self.searcher.shard.dense().document_vectors(np.array([doc]))
        if vectors is not None and not vectors.any():
            results = self.searcher.unanswered(queries, "the document has no text to embed")
        else:
            (results,) = self.searcher.search(queries._replace(vectors=vectors))
        results.query = ""
        return results

    def request(self, options: Mapping[str, Any], default_mode: str) -> tuple[str, SearchRequest]:
        """The mode, and the options over those that `tune` saved for it."""
        request = checked_request(options)
        mode = request.mode or default_mode
        if self.snapshot.learned and (tuned := tuned_in(self.snapshot, mode)):
            request = checked_request(tuned | {k: v for k, v in options.items() if v is not None})
        return mode, request

    def queries(
        self, texts: Sequence[str] | None, given: Vectors | None, options: Mapping[str, Any]
    ) -> tuple[Queries, dict[int, str], list[tuple[int, str]]]:
        """Also the reason for each query that needs no search, and a note on each that is cut."""
        snapshot, space = self.snapshot, self.snapshot.space
        if given is not None:
            default = "dense" if texts is None else "hybrid"
        else:
            default = _default_mode(space)
        mode, request = self.request(options, default)
        vectors = None
        if given is not None:
            if texts is None and request.rerank:
                raise InputError("rerank reads the query's text; give that with the vector")
            vectors = _given_vectors(given, space, mode, texts)
            texts = [""] * len(vectors) if texts is None else texts
        elif texts is None:
            raise InputError("give a query, a vector, or both")

        idle: dict[int, str] = {}
        for number, text in enumerate(texts):
            if not isinstance(text, str):
                raise InputError(f"expected a string, not a {type(text).__name__}")
            if not snapshot.count:
                idle[number] = "the index has no documents"
            elif len(text) > MOST_QUERY_CHARACTERS:
                limit = f"{MOST_QUERY_CHARACTERS:,}"
                idle[number] = f"the query is over the limit of {limit} characters"
            elif given is None and (not text or text.isspace()):
                idle[number] = "the query is empty"

        cut: list[tuple[int, str]] = []
        if given is None and mode in VECTOR_MODES and len(idle) < len(texts):
            readable = ["" if number in idle else text for number, text in enumerate(texts)]
            vectors, blank, long = self._embedder.texts(space, readable, "query")
            idle = dict.fromkeys(blank, "the query has nothing that the model can read") | idle
            most = self._embedder.model(space).max_tokens("query")
            note = f"the query was cut: the model read its first {most} tokens"
            cut = [(number, note) for number in long]
        judge = None
        if request.rerank:
            judge = self._embedder.reranker(self.searcher.shard.analyzer)
            note = f"the query was cut: the reranker read its first {judge.query_tokens} tokens"
            cut += [(n, note) for n, text in enumerate(texts) if n not in idle and judge.cuts(text)]
        return Queries(texts, vectors, mode, request, judge), idle, cut

    def _find(self, id: str) -> int:
        if (doc := self.snapshot.find(id)) is None:
            raise InputError(f"the index has no document with the id {id!r}")
        return doc

    def _in_groups(
        self, queries: Queries, idle: dict[int, str], with_evidence: bool
    ) -> list[Results]:
        texts, vectors, _, request, _, _ = queries
        searcher, workers = self.searcher, self.searcher.shard.workers

        def search(group: list[int]) -> list[Results]:
            own = None if vectors is None else vectors[group]
            some = queries._replace(texts=[texts[number] for number in group], vectors=own)
            return searcher.search(some, with_evidence)

        def unanswered(number: int) -> Results:
            return searcher.unanswered(queries._replace(texts=[texts[number]]), idle[number])

        active = [number for number in range(len(texts)) if number not in idle]
        depth = max(1, min(request.offset + request.k, self.snapshot.count))
        # Several groups for each thread even out their work, but each scans the vectors anew.
        size, turns = (_GROUP, 4) if vectors is None or request.rerank else (_VECTOR_GROUP, 1)
        size = min(size, -(-len(active) // (turns * workers.threads)), _MOST_HITS_IN_GROUP // depth)
        size = 1 if request.query_terms_only else max(1, size)
        groups = [active[start : start + size] for start in range(0, len(active), size)]
        answers = (results for found in workers.map(search, groups) for results in found)
        return [unanswered(n) if n in idle else next(answers) for n in range(len(texts))]


def _default_mode(space: VectorSpace | None) -> str:
    return "hybrid" if space and space.built_in else "bm25"


def tuned_in(snapshot: Snapshot, mode: str) -> dict[str, Any]:
    """Settings that were tuned with one model say nothing of another."""
    tuned = snapshot.learned.get(f"tuning of {mode}", {})
    fits = mode != "hybrid" or tuned.get("space") == (snapshot.space and vars(snapshot.space))
    return dict(tuned.get("settings", {})) if fits else {}


def checked_request(options: Mapping[str, Any]) -> SearchRequest:
    try:
        return _remembered_request(**options)
    except TypeError:  # an option that cannot be hashed
        return options_from(SearchRequest, options)


@lru_cache(maxsize=64, typed=True)
def _remembered_request(**options: Any) -> SearchRequest:
    """Checking the options anew would take a tenth of a short search."""
    if "params" in options:
        raise TypeError  # (1,) and (True,) are equal keys
    return options_from(SearchRequest, options)


def _given_vectors(
    given: Vectors, space: VectorSpace | None, mode: str, queries: Sequence[str] | None
) -> Array:
    def name(row: int) -> str:
        return f"query vector {row}" if row else "the query vector"

    matrix = given_rows(given)
    if mode not in VECTOR_MODES:
        raise InputError(f"mode {mode!r} uses no vector; search by dense or hybrid")
    if space is None:
        raise InputError("this index has no vectors; add documents with theirs first")
    space.require(given)
    if queries is not None and len(queries) != len(matrix):
        raise InputError(f"{len(matrix):,} vectors came for {len(queries):,} queries")
    return in_space(matrix, space.dimensions, name)
