"""Each mode behind one interface, for a group of queries."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from salton.arrays import Array
from salton.ranking.boolean import BooleanQuery
from salton.ranking.dense import Dense
from salton.ranking.lexical import Lexical
from salton.ranking.top import Rankings, best_of, joined


class Retriever(Protocol):
    def top(self, queries: slice, k: int, allowed: Array) -> Rankings:
        """The best k of the allowed documents, for some of the queries."""

    def matches(self, query: int) -> Array:
        """A mask of every document that `top` could return, with no filter."""


class ByTerms:
    def __init__(self, lexical: Lexical, terms: list[list[str]]) -> None:
        self._lexical, self._terms = lexical, terms

    def top(self, queries: slice, k: int, allowed: Array) -> Rankings:
        return self._lexical.top(self._terms[queries], k, allowed)

    def matches(self, query: int) -> Array:
        return self._lexical.matches(self._terms[query])


class ByVectors:
    def __init__(self, dense: Dense, vectors: Array) -> None:
        self._dense, self._vectors = dense, vectors

    def top(self, queries: slice, k: int, allowed: Array) -> Rankings:
        return self._dense.top(self._vectors[queries], k, allowed)

    def matches(self, query: int) -> Array:
        return self._dense.matches()


class Boolean:
    def __init__(
        self, bm25: Lexical, queries: Sequence[BooleanQuery], ids: Array, size: int
    ) -> None:
        self._bm25, self.queries, self._ids, self._size = bm25, queries, ids, size

    def top(self, queries: slice, k: int, allowed: Array) -> Rankings:
        rankings = []
        for query in self.queries[queries]:
            docs = query.among(allowed)
            rankings.append(best_of(self._ids, docs, self._bm25.score(query.terms, docs), k))
        return joined(rankings)

    def matches(self, query: int) -> Array:
        mask = np.zeros(self._size, np.bool_)
        mask[self.queries[query].docs] = True
        return mask
