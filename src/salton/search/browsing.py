"""Stages that need no ranking: every document for no query, and matches in the order of fields."""

from collections.abc import Callable

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.sorted_sets import set_of_mask
from salton.kernels.top_k import Ranking, Rankings
from salton.query.sorting import FieldOrder
from salton.search.retrievers import Scope, ScoreBreakdown, Sortable
from salton.types.explanation import ScorePart


class AllDocuments:
    """Each document that passes the filter scores 1, as in Lucene's MatchAllDocsQuery."""

    def __init__(self, scope: Scope, ids: Array) -> None:
        self._scope, self._ids = scope, ids
        self._docs = set_of_mask(
            scope.allowed if len(scope.allowed) else scope.snapshot.live_mask()
        )

    def top(self, queries: slice, k: int) -> Rankings:
        docs = FieldOrder(self._scope.snapshot, self._ids, ()).first(self._docs, k)
        return Rankings.join([Ranking(docs, np.ones(len(docs)))])

    def matches(self, query: int) -> Array:
        return self._docs

    def scores(self, query: int, docs: Array) -> Array:
        return np.ones(len(docs))

    def shares(self, query: int, docs: Array, presence: float) -> Array:
        return np.empty((0, len(docs)))

    def ceiling(self, query: int) -> float:
        return 1.0

    def breakdown(self, query: int, doc: int) -> ScoreBreakdown:
        formula = "without a query, every document scores 1"
        return ScoreBreakdown(formula, [ScorePart("match", 1.0)], [], self._scope.passes(doc))


class Sorted:
    """Lists all of a query's matches by their fields. They keep their scores."""

    def __init__(
        self, first: Sortable, matches: Callable[[int], Array], order: FieldOrder, queries: int
    ) -> None:
        self._first, self.matches, self._order = first, matches, order
        self._numbers = range(queries)

    def top(self, queries: slice, k: int) -> Rankings:
        rankings = []
        for query in self._numbers[queries]:
            docs = self._order.first(self.matches(query), k)
            scores = self._first.scores(query, docs) if len(docs) else np.empty(0)
            rankings.append(Ranking(docs, scores))
        return Rankings.join(rankings)

    def breakdown(self, query: int, doc: int) -> ScoreBreakdown:
        own = self._first.breakdown(query, doc)
        if own.passes and not own.absence and doc not in self.matches(query):
            own = own._replace(absence="only matches are sorted, and it scores too little for one")
        return own._replace(formula=f"{own.formula}; the order is by fields, not by this score")
