"""Each mode behind one interface, for a group of queries under one filter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np

from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, read_only
from salton.kernels.sorted_sets import set_of_mask
from salton.kernels.top_k import Ranking, Rankings
from salton.lexical.scorer import LexicalIndex
from salton.runtime.budget import spend
from salton.search.boolean import BooleanMatcher
from salton.types.explanation import ScorePart, TermShare, counts_of
from salton.vectors.scorer import VectorIndex
from salton.vectors.stored_vectors import COSINES

ALL = slice(None)
_FIRST_DEPTH, _DEEPER = 128, 16
_BYTES_PER_SHARE = 200  # Each term of an explanation takes about this much in JSON.


class ScoreBreakdown(NamedTuple):
    """A document's score, taken apart."""

    formula: str
    parts: list[ScorePart]
    terms: list[TermShare]
    passes: bool  # the filter
    absence: str | None = None  # why no k would return it, the filter aside

    @property
    def score(self) -> float:
        return sum(part.value for part in self.parts)


class Retriever(Protocol):
    def top(self, queries: slice, k: int) -> Rankings:
        """Returns the best k for some of the queries.

        A shorter list is a prefix of a longer one.
        """

    def matches(self, query: int) -> Array:
        """Returns the query's matches that pass the filter, as a sorted set."""

    def breakdown(self, query: int, doc: int) -> ScoreBreakdown: ...


class Sortable(Retriever, Protocol):
    def scores(self, query: int, docs: Array) -> Array:
        """Scores documents, whatever the filter."""


class Scorer(Sortable, Protocol):
    """A retriever that scores each document by itself."""

    def shares(self, query: int, docs: Array, presence: float) -> Array:
        """Returns a row of BM25 scores for each term, which adds `presence` · idf more."""

    def ceiling(self, query: int) -> float:
        """Returns a bound that no document's score can pass."""


def ranking_of(retriever: Retriever, query: int, k: int) -> Ranking:
    return retriever.top(slice(query, query + 1), k).split()[0]


def place_in(retriever: Retriever, query: int, doc: int, documents: int) -> tuple[int, float]:
    """Returns the place from 0, and the score, of a document that some k would return."""
    depth = _FIRST_DEPTH
    while doc not in (ranking := ranking_of(retriever, query, min(depth, documents))).docs:
        depth *= _DEEPER
    place = int(np.flatnonzero(ranking.docs == doc)[0])
    return place, float(ranking.scores[place])


@dataclass(slots=True)
class Scope:
    """The documents that a retriever chooses among."""

    snapshot: Snapshot
    allowed: Array
    vector_index: Callable[[], VectorIndex]

    def passes(self, doc: int) -> bool:
        return not len(self.allowed) or bool(self.allowed[doc])

    def passing(self, docs: Array) -> Array:
        return read_only(docs[self.allowed[docs]]) if len(self.allowed) else docs


def mask_of(snapshot: Snapshot, docs: Array) -> Array:
    mask = np.zeros(snapshot.bases[-1], np.bool_)
    mask[docs] = True
    return mask


def _parts_of(terms: list[TermShare]) -> list[ScorePart]:
    return [ScorePart(term.term, term.share, counts_of(term)) for term in terms]


class TermScorer:
    def __init__(self, scope: Scope, lexical: LexicalIndex, terms: list[list[str]]) -> None:
        self._scope, self._lexical, self._terms = scope, lexical, terms

    def top(self, queries: slice, k: int) -> Rankings:
        return self._lexical.top(self._terms[queries], k, self._scope.allowed)

    def matches(self, query: int) -> Array:
        return self._lexical.matches(self._terms[query], self._scope.allowed)

    def scores(self, query: int, docs: Array) -> Array:
        return self._lexical.scores(self._terms[query], docs)

    def shares(self, query: int, docs: Array, presence: float) -> Array:
        return self._lexical.scores_by_term(self._terms[query], docs, presence)

    def ceiling(self, query: int) -> float:
        return self._lexical.ceiling(self._terms[query])

    def breakdown(self, query: int, doc: int) -> ScoreBreakdown:
        scope, terms = self._scope, self._terms[query]
        formula, shares = self._lexical.shares(terms, doc)
        spend(_BYTES_PER_SHARE * len(shares))
        absence = None
        if not any(term.share for term in shares):
            has_any = any(term.tf for term in shares)
            absence = "no shared term has any weight" if has_any else "no shared term"
        return ScoreBreakdown(formula, _parts_of(shares), shares, scope.passes(doc), absence)


class VectorScorer:
    def __init__(self, scope: Scope, vectors: Array, exact: bool) -> None:
        self._exact = exact
        self._scope, self._dense, self._vectors = scope, scope.vector_index(), vectors

    def top(self, queries: slice, k: int) -> Rankings:
        return self._dense.top(self._vectors[queries], k, self._scope.allowed, self._exact)

    def matches(self, query: int) -> Array:
        return self._scope.passing(set_of_mask(self._dense.matches()))

    def scores(self, query: int, docs: Array) -> Array:
        return self._dense.best_passages(self._vectors[query], docs, COSINES).cosines

    def shares(self, query: int, docs: Array, presence: float) -> Array:
        return np.empty((0, len(docs)))

    def ceiling(self, query: int) -> float:
        return 1.0

    def breakdown(self, query: int, doc: int) -> ScoreBreakdown:
        formula = "the cosine of the query's vector and the best passage's"
        (cosine,) = self.scores(query, np.array([doc])).tolist()
        if cosine == -np.inf:
            return ScoreBreakdown(
                formula, [], [], self._scope.passes(doc), "it has no text to embed"
            )
        return ScoreBreakdown(formula, [ScorePart("cosine", cosine)], [], self._scope.passes(doc))


class BooleanScorer(TermScorer):
    def __init__(self, scope: Scope, bm25: LexicalIndex, queries: Sequence[BooleanMatcher]) -> None:
        self._scope, self._lexical, self._queries = scope, bm25, queries
        self._terms, self._matches = [], []
        for query in queries:
            self._terms.append(query.terms)
            self._matches.append(scope.passing(query.docs))

    def top(self, queries: slice, k: int) -> Rankings:
        matches = self._matches[queries]
        docs, ends = (
            np.concatenate(matches, dtype=np.int64),
            np.array([*accumulate(map(len, matches))]),
        )
        return self._lexical.best_among(self._terms[queries], docs, ends, k)

    def matches(self, query: int) -> Array:
        return self._matches[query]

    def breakdown(self, query: int, doc: int) -> ScoreBreakdown:
        is_match = doc in self._queries[query].docs
        absence = None if is_match else "it does not satisfy the Boolean query"
        own, expansions = super().breakdown(query, doc), set(self._queries[query].expansions)
        # The other words that a prefix starts may be those of documents outside the scope.
        terms = [term for term in own.terms if term.tf or term.term not in expansions]
        return own._replace(parts=_parts_of(terms), terms=terms, absence=absence)


class MemoizedScorer:
    """Remembers a ranking that several stages of one search read."""

    def __init__(self, scorer: Scorer, queries: int) -> None:
        self._top, self._numbers = scorer.top, range(queries)
        self.matches, self.breakdown = scorer.matches, scorer.breakdown
        self.scores, self.shares, self.ceiling = scorer.scores, scorer.shares, scorer.ceiling
        self._depths: dict[int, int] = {}
        self._rankings: dict[int, Ranking] = {}

    def top(self, queries: slice, k: int) -> Rankings:
        numbers = self._numbers[queries]
        if all(self._depths.get(number, -1) >= k for number in numbers):
            return Rankings.join([self._rankings[number].head(k) for number in numbers])
        rankings = self._top(queries, k)
        self._depths.update(dict.fromkeys(numbers, k))
        self._rankings.update(zip(numbers, rankings.split(), strict=True))
        return rankings
