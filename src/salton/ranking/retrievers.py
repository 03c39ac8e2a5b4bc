"""Each mode behind one interface, for a group of queries under one filter."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from salton.arrays import Array
from salton.budget import spend
from salton.explanation import Part, TermShare, counts_of
from salton.ranking.boolean import BooleanQuery
from salton.ranking.dense import Dense
from salton.ranking.groups import facet_counts
from salton.ranking.lexical import Lexical
from salton.ranking.stored_vectors import COSINES
from salton.ranking.top import Ranking, Rankings, joined
from salton.store.snapshot import Snapshot

ALL = slice(None)
_BYTES_PER_SHARE = 200  # of an explanation in JSON, for each term


class Tally(NamedTuple):
    total: int
    facets: dict[str, dict[Any, int]]


class Account(NamedTuple):
    """A document's score, taken apart."""

    formula: str
    parts: list[Part]
    terms: list[TermShare]
    passes: bool  # the filter
    absence: str | None = None  # why no k would return it, the filter aside

    @property
    def score(self) -> float:
        return sum(part.value for part in self.parts)


class Retriever(Protocol):
    def top(self, queries: slice, k: int) -> Rankings:
        """The best k for some of the queries. A shorter list is a prefix of a longer one."""

    def tally(self, query: int, fields: Sequence[str], or_embedded: bool = False) -> Tally:
        """Count what `top` could return; with `or_embedded`, every document with a vector too."""

    def account(self, query: int, doc: int) -> Account: ...


class Scorer(Retriever, Protocol):
    """One that scores each document by itself."""

    def scores(self, query: int, docs: Array, presence: float = 0.0) -> Array:
        """Whether or not they pass the filter. In BM25, each term adds `presence` · idf more."""

    def ceiling(self, query: int) -> float:
        """What no document's score can pass."""


def ranking_of(retriever: Retriever, query: int, k: int) -> Ranking:
    return retriever.top(slice(query, query + 1), k)[:2]


class Scope(NamedTuple):
    """The documents that a retriever chooses among."""

    snapshot: Snapshot
    allowed: Array
    terms_of: Callable[[str], list[str]]
    dense: Callable[[], Dense]

    def passes(self, doc: int) -> bool:
        return not len(self.allowed) or bool(self.allowed[doc])

    def tally(self, matches: Array, fields: Sequence[str], or_embedded: bool) -> Tally:
        matches = matches | self.dense().matches() if or_embedded else matches
        return tally_of(
            self.snapshot, matches & self.allowed if len(self.allowed) else matches, fields
        )


def tally_of(snapshot: Snapshot, matches: Array, fields: Sequence[str]) -> Tally:
    facets = {field: facet_counts(snapshot, field, matches) for field in fields}
    return Tally(int(np.count_nonzero(matches)), facets)


def mask_of(snapshot: Snapshot, docs: Array) -> Array:
    mask = np.zeros(snapshot.bases[-1], np.bool_)
    mask[docs] = True
    return mask


class ByTerms:
    def __init__(self, scope: Scope, lexical: Lexical, terms: list[list[str]]) -> None:
        self._scope, self._lexical, self._terms = scope, lexical, terms

    def top(self, queries: slice, k: int) -> Rankings:
        return self._lexical.top(self._terms[queries], k, self._scope.allowed)

    def tally(self, query: int, fields: Sequence[str], or_embedded: bool = False) -> Tally:
        return self._scope.tally(self._lexical.matches(self._terms[query]), fields, or_embedded)

    def scores(self, query: int, docs: Array, presence: float = 0.0) -> Array:
        return self._lexical.scores(self._terms[query], docs, presence)

    def ceiling(self, query: int) -> float:
        return self._lexical.ceiling(self._terms[query])

    def account(self, query: int, doc: int) -> Account:
        scope, terms = self._scope, self._terms[query]
        counts = Counter(scope.terms_of(scope.snapshot.text(doc)))
        formula, shares = self._lexical.shares(terms, doc, counts)
        spend(_BYTES_PER_SHARE * len(shares))
        parts = [Part(term.term, term.share, counts_of(term)) for term in shares]
        absence = None
        if not any(term.share for term in shares):
            has_any = any(term.tf for term in shares)
            absence = "no shared term has any weight" if has_any else "no shared term"
        return Account(formula, parts, shares, scope.passes(doc), absence)


class ByVectors:
    def __init__(self, scope: Scope, vectors: Array, exact: bool) -> None:
        self._exact = exact
        self._scope, self._dense, self._vectors = scope, scope.dense(), vectors

    def top(self, queries: slice, k: int) -> Rankings:
        return self._dense.top(self._vectors[queries], k, self._scope.allowed, self._exact)

    def tally(self, query: int, fields: Sequence[str], or_embedded: bool = False) -> Tally:
        return self._scope.tally(self._dense.matches(), fields, False)

    def scores(self, query: int, docs: Array, presence: float = 0.0) -> Array:
        return self._dense.best_passages(self._vectors[query], docs, COSINES).cosines

    def ceiling(self, query: int) -> float:
        return 1.0

    def account(self, query: int, doc: int) -> Account:
        formula = "the cosine of the query's vector and the best passage's"
        (cosine,) = self.scores(query, np.array([doc])).tolist()
        if cosine == -np.inf:
            return Account(formula, [], [], self._scope.passes(doc), "it has no text to embed")
        return Account(formula, [Part("cosine", cosine)], [], self._scope.passes(doc))


class Boolean(ByTerms):
    def __init__(self, scope: Scope, bm25: Lexical, queries: Sequence[BooleanQuery]) -> None:
        super().__init__(scope, bm25, [query.terms for query in queries])
        self._queries = queries

    def top(self, queries: slice, k: int) -> Rankings:
        rankings = []
        for query in self._queries[queries]:
            docs = query.among(self._scope.allowed)
            rankings.append(self._lexical.best_among(query.terms, docs, k)[:2])
        return joined(rankings)

    def tally(self, query: int, fields: Sequence[str], or_embedded: bool = False) -> Tally:
        docs, snapshot = self._queries[query].among(self._scope.allowed), self._scope.snapshot
        if not fields:
            return Tally(len(docs), {})
        return tally_of(snapshot, mask_of(snapshot, docs), fields)

    def account(self, query: int, doc: int) -> Account:
        is_match = doc in self._queries[query].docs
        absence = None if is_match else "it does not satisfy the Boolean query"
        return super().account(query, doc)._replace(absence=absence)


class Remembered:
    """For a ranking that several stages of one search read."""

    def __init__(self, scorer: Scorer, queries: int) -> None:
        self._top, self._numbers = scorer.top, range(queries)
        self.tally, self.account = scorer.tally, scorer.account
        self.scores, self.ceiling = scorer.scores, scorer.ceiling
        self._known: dict[int, tuple[int, Array, Array]] = {}

    def top(self, queries: slice, k: int) -> Rankings:
        known = [self._known.get(number, (-1,)) for number in self._numbers[queries]]
        if all(len(each) == 3 and each[0] >= k for each in known):
            return joined([(each[1][:k], each[2][:k]) for each in known])  # type: ignore[misc]
        docs, scores, ends = rankings = self._top(queries, k)
        for number, a, b in zip(self._numbers[queries], [0, *ends], ends, strict=False):
            self._known[number] = k, docs[a:b], scores[a:b]
        return rankings
