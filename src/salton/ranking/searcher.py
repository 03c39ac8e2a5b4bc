"""Searches of one snapshot: filter, retrieve, page, describe."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, TypeVar
from weakref import WeakSet

import numpy as np

from salton.arrays import Array
from salton.ranking import retrievers
from salton.ranking.boolean import BooleanQuery
from salton.ranking.contents import Contents
from salton.ranking.dense import Dense
from salton.ranking.formulas import BM25, Jaccard, TfIdf
from salton.ranking.groups import facet_counts
from salton.ranking.hybrid import Hybrid
from salton.ranking.lexical import Lexical
from salton.ranking.paging import Paging, at_least, has_sections
from salton.ranking.retrievers import Retriever
from salton.ranking.top import Rankings, id_table, ids_of
from salton.request import SearchRequest
from salton.results import Results
from salton.store.snapshot import EVERYTHING, Snapshot
from salton.text.analyzer import Analyzer
from salton.workers import Workers

Value = TypeVar("Value")

_MOST_FORMULAS = 4
_MOST_FILTERS = 16
_ALL = slice(None)


class Searcher:
    def __init__(
        self, snapshot: Snapshot, analyzer: Analyzer, workers: Workers, readers: WeakSet[Contents]
    ) -> None:
        self.snapshot = snapshot
        self._analyzer = analyzer
        self._workers = workers
        self._readers = readers
        self._ids = id_table(snapshot)
        self._lexicals: dict[Hashable, Lexical] = {}
        self._filters: dict[Hashable, Array] = {}

    def search(
        self, queries: Sequence[str], vectors: Array | None, mode: str, request: SearchRequest
    ) -> list[Results]:
        """`vectors` has each query's, in the modes that use them."""
        allowed = self.allowed(request)
        retriever = self._retriever(queries, vectors, mode, request)
        depth = min(request.offset + request.k, self.snapshot.count)
        paging = Paging(self.snapshot, mode, request) if self._is_paged(request) else None
        rankings = (
            paging.pages(retriever, allowed) if paging else retriever.top(_ALL, depth, allowed)
        )
        found = self.results(queries, mode, rankings)
        for number, results in enumerate(found):
            if vectors is not None and results.ids:
                start, stop = [0, *rankings[2]][number : number + 2]
                best = self._dense.best_passages(vectors[number], rankings[0][start:stop])
                results.spans = best.spans.tolist()
            if request.facets or mode == "boolean":
                self._count(results, retriever, number, allowed, request)
            if paging and number in paging.crowded:
                results.notes += (paging.crowding_note,)
            if not results.ids:
                results.reason = self._why_none(results, retriever, number, allowed, request)
        return found

    def results(self, queries: Sequence[str], mode: str, rankings: Rankings) -> list[Results]:
        ids, docs, scores = (
            ids_of(self._ids, rankings[0]),
            rankings[0].tolist(),
            rankings[1].tolist(),
        )
        contents = Contents(self.snapshot, docs, self._analyzer)
        self._readers.add(contents)
        if len(queries) == 1:
            return [Results(queries[0], mode, ids, scores, docs, contents)]
        ends = rankings[2].tolist()
        return [
            Results(query, mode, ids[a:b], scores[a:b], docs[a:b], contents)
            for query, a, b in zip(queries, [0, *ends], ends, strict=False)
        ]

    def allowed(self, request: SearchRequest) -> Array:
        if request.where is None:
            return EVERYTHING
        from salton.ranking.filters import filter_mask  # its parser is slow to import

        where, params = request.where, request.params
        if params is not None:  # may be changed in place, so it is no key
            return filter_mask(self.snapshot, where, params)
        return _remembered(
            self._filters, _MOST_FILTERS, where, lambda: filter_mask(self.snapshot, where, None)
        )

    def _is_paged(self, request: SearchRequest) -> bool:
        has_sections = self._has_sections and request.per_file != 0
        return bool(
            request.offset or request.distinct or request.min_score is not None or has_sections
        )

    @cached_property
    def _has_sections(self) -> bool:
        return has_sections(self.snapshot)

    @cached_property
    def _dense(self) -> Dense:
        return Dense(self.snapshot, self._ids, self._workers)

    def _lexical(self, *formula: Any) -> Lexical:
        """For a kind of formula and its parameters."""
        return self._lexicals.get(formula) or _remembered(
            self._lexicals,
            _MOST_FORMULAS,
            formula,
            lambda: Lexical(self.snapshot, self._ids, formula[0](*formula[1:])),
        )

    def _retriever(
        self, queries: Sequence[str], vectors: Array | None, mode: str, request: SearchRequest
    ) -> Retriever:
        if mode == "dense" and vectors is not None:
            return retrievers.ByVectors(self._dense, vectors)
        if mode == "boolean":
            bm25 = self._lexical(BM25, request.k1, request.b)
            parsed = [BooleanQuery(query, self.snapshot, self._analyzer, bm25) for query in queries]
            return retrievers.Boolean(bm25, parsed, self._ids, self.snapshot.bases[-1])
        terms = list(map(self._analyzer.terms, queries))
        if mode == "jaccard":
            return retrievers.ByTerms(self._lexical(Jaccard), terms)
        if mode == "tfidf":
            settings = request.weighting, request.max_features
            if request.query_terms_only:
                (only,) = terms
                lexical = Lexical(self.snapshot, self._ids, TfIdf(*settings), only)
                return retrievers.ByTerms(lexical, terms)
            return retrievers.ByTerms(self._lexical(TfIdf, *settings), terms)
        bm25 = self._lexical(BM25, request.k1, request.b)
        if mode == "hybrid" and vectors is not None:
            return Hybrid(bm25, terms, self._dense, vectors, self._ids, request)
        return retrievers.ByTerms(bm25, terms)

    def _count(
        self,
        results: Results,
        retriever: Retriever,
        query: int,
        allowed: Array,
        request: SearchRequest,
    ) -> None:
        if request.min_score is not None:
            ranking = retriever.top(slice(query, query + 1), self.snapshot.count, allowed)[:2]
            matches = np.zeros(self.snapshot.bases[-1], np.bool_)
            matches[at_least(ranking, request.min_score)[0]] = True
        elif isinstance(retriever, retrievers.Boolean) and not request.facets:
            results.total = len(retriever.queries[query].among(allowed))
            return
        else:
            matches = (
                retriever.matches(query) & allowed if len(allowed) else retriever.matches(query)
            )
        results.total = int(np.count_nonzero(matches))
        if request.facets:
            results.facets = {f: facet_counts(self.snapshot, f, matches) for f in request.facets}

    def _why_none(
        self,
        results: Results,
        retriever: Retriever,
        query: int,
        allowed: Array,
        request: SearchRequest,
    ) -> str:
        def has_hits(mask: Array) -> bool:
            return bool(len(retriever.top(slice(query, query + 1), 1, mask)[0]))

        if (request.offset or request.min_score is not None) and has_hits(allowed):
            limits = {"offset": request.offset or None, "min_score": request.min_score}
            named = " and ".join(f"{k} {v}" for k, v in limits.items() if v is not None)
            return f"there are matches, but none is left after {named}"
        if len(allowed) and not allowed.any():
            return "no document passes the filter"
        if len(allowed) and has_hits(EVERYTHING):
            return "documents match the query, but none of them passes the filter"
        if results.mode == "boolean":
            return "no document satisfies the query"
        if results.mode == "dense":
            return "no document has text to embed"
        if not self._analyzer.terms(results.query):
            return "the query has no terms: it is only stop words or punctuation"
        if results.mode == "tfidf" and (request.max_features or request.weighting == "textbook"):
            return "no term of the query has any weight under these TF-IDF settings"
        return "no document has any term of the query"


def _remembered(
    memory: dict[Hashable, Value], most: int, key: Hashable, compute: Callable[[], Value]
) -> Value:
    if (value := memory.get(key)) is None:
        value = compute()
        for oldest in list(memory)[: max(0, len(memory) + 1 - most)]:
            memory.pop(oldest, None)
        memory[key] = value
    return value
