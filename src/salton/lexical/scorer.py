"""Jaccard, TF-IDF cosine and BM25 over one snapshot."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from salton.kernels.arrays import Array, read_only
from salton.kernels.top_k import Ranking, Rankings, best_of_each
from salton.lexical.matching import add_squares, documents_with_all, documents_with_any
from salton.lexical.maxscore import top_documents
from salton.lexical.norms import BOUNDS, Norms, bounds_of
from salton.lexical.scoring import describe, score_documents
from salton.lexical.similarities import OVERLAP, SUM, Similarity, TfIdf, formula_of
from salton.lexical.statistics import Collection, spelt
from salton.lexical.terms import UNION_COUNTS, Union, weight_of
from salton.lexical.weighting import Weighting, weighting_of
from salton.types.explanation import TermShare
from salton.types.weights import Weights, in_words

_NO_NORMS = np.empty(0)
_SPARE_CANDIDATES = 16
_DEEPER = 8
_MAX_ROWS = 1000


class LexicalIndex:
    """Scores a snapshot by one similarity, with one weight for each field."""

    def __init__(
        self,
        collection: Collection,
        ids: Array,
        similarity: Similarity,
        weights: Weights,
        weightings: Sequence[Weighting] | None = None,
    ) -> None:
        self.collection, self._ids = collection, ids
        self._similarity, self.weights = similarity, weights
        self._mean_length = collection.mean_length(weights)
        self._formula = formula_of(similarity, self._mean_length or 1, collection.whole.count)
        self._use(weightings or self._cached_weightings())

    def top(
        self, queries: Sequence[list[str]], k: int, allowed: Array, least: float = 0.0
    ) -> Rankings:
        """Documents that score under `least` may be left out."""
        terms = self._spelt(queries)
        return Rankings(*self.run(top_documents, terms, len(queries), k, least, allowed, self._ids))

    def scores(self, terms: list[str], docs: Array) -> Array:
        return self._scores([terms], docs.astype(np.int64), np.array([len(docs)]), 0.0)

    def scores_by_term(self, terms: list[str], docs: Array, presence: float) -> Array:
        """Returns a row for each distinct term. In a very long query, the last row has the rest."""
        queries = [[term] * count for term, count in Counter(terms).items()]
        if len(queries) > _MAX_ROWS:
            queries[_MAX_ROWS:] = [[*chain(*queries[_MAX_ROWS:])]]
        order, ends = np.argsort(docs), len(docs) * np.arange(1, len(queries) + 1)
        each = np.tile(docs[order].astype(np.int64), len(queries))
        rows = np.empty((len(queries), len(docs)))
        rows[:, order] = self._scores(queries, each, ends, presence).reshape(rows.shape)
        return rows

    def best_among(
        self, queries: Sequence[list[str]], docs: Array, ends: Array, k: int
    ) -> Rankings:
        """`docs` has those of each query in a row, and `ends` says where each one's end."""
        return Rankings(
            *best_of_each(self._ids, docs, self._scores(queries, docs, ends, 0.0), ends, k)
        )

    def documents_with_all(self, terms: list[str]) -> Array:
        return read_only(*self.run(documents_with_all, self._spelt([terms])))

    def matches(self, terms: list[str], allowed: Array) -> Array:
        """Returns the documents that score above 0."""
        is_any_void = not all(self.weights.values())
        return read_only(*self.run(documents_with_any, self._spelt([terms]), allowed, is_any_void))

    def ceiling(self, terms: list[str]) -> float:
        """For BM25 this is the sum of idf. A term that no document has counts as the rarest."""
        if self._similarity.form != SUM:
            return 1.0
        typed = [term for term in terms if not isinstance(term, Union) or term.boost == 1]
        described = self.run(describe, self._spelt([typed]), 0)[0]
        return float(described["repeats"] @ described["idf"])

    def shares(self, terms: list[str], doc: int) -> tuple[str, list[TermShare]]:
        """Returns the formula in words, and what each term adds, from the postings that rank."""
        segment, _ = self.collection.snapshot.place(doc)
        counts = self._weightings[
            [r.segment for r in self.collection.snapshot.readers].index(segment)
        ].counts
        described, beta, codes, length = self.run(describe, spelt([sorted(terms)]), doc)
        factors = dict.fromkeys(terms, 0.0) | self._factors(terms)
        length = self._true_length(doc, length)
        tables = (UNION_COUNTS if own["counts"] else counts for own in described)
        xs = [
            float(own[code]) if code >= 0 else 0.0 for own, code in zip(tables, codes, strict=True)
        ]
        union = beta + length - np.count_nonzero(xs)
        alpha, _, gamma = self._similarity.constants(self._mean_length or 1)
        shares = {}
        for term, own, code, x in zip(sorted(factors), described, codes.tolist(), xs, strict=True):
            share = factors[term] * weight_of.py_func(x, length, alpha, beta, gamma)  # type: ignore[attr-defined]
            fields = segment.inverted.counts_of(code) if code >= 0 and not own["counts"] else {}
            fields = {field: count for field, count in fields.items() if self.weights[field]}
            tf = sum(self.weights[field] * count for field, count in fields.items()) or x
            shares[term] = TermShare(
                term=term.label if isinstance(term, Union) else term,
                query_tf=int(own["repeats"]),
                tf=int(tf) if tf == int(tf) else tf,
                df=int(own["df"]),
                idf=float(own["idf"]) if own["df"] and factors[term] else 0.0,
                share=float(1 / union if share and self._similarity.form == OVERLAP else share),
                fields=fields,
            )
        formula = self._similarity.in_words(length, self._mean_length, union)
        return formula + _weights_in_words(self.weights), [shares[term] for term in factors]

    def _factors(self, terms: list[str]) -> dict[str, float]:
        """Returns w for each of the terms that count."""
        described = self.run(describe, self._spelt([terms]), 0)[0]
        return dict(
            zip(sorted(set(self._counted(terms))), described["factor"].tolist(), strict=True)
        )

    def _scores(
        self, queries: Sequence[list[str]], docs: Array, ends: Array, presence: float
    ) -> Array:
        found = self.run(
            score_documents, self._spelt(queries), docs, ends, self._norms(docs), presence
        )
        return found[0]  # type: ignore[no-any-return]

    def _norms(self, docs: Array) -> Array:
        return _NO_NORMS

    def _true_length(self, doc: int, stored: float) -> float:
        return stored

    def _counted(self, terms: list[str]) -> list[str]:
        return terms

    def _spelt(self, queries: Sequence[list[str]]) -> Array:
        return spelt([sorted(self._counted(terms)) for terms in queries])

    def _cached_weightings(self) -> list[Weighting]:
        similarity, weights = self._similarity, self.weights
        key = similarity.form, similarity.tf_scaling, *weights.items()
        return [
            (segment := reader.segment).cache.get(key)
            or segment.cache.keep(key, weighting_of(segment, similarity, weights))
            for reader in self.collection.snapshot.readers
        ]

    def _use(self, weightings: Sequence[Weighting]) -> None:
        self._weightings = weightings  # They hold the arrays whose addresses the rows have.
        self._rows = np.frombuffer(b"".join([own.row for own in weightings]), np.int64)

    def run(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        """Calls a kernel with the segments, their weightings and the formula."""
        return self.collection.run(kernel, self._rows, self._formula, *arguments)


class CosineIndex(LexicalIndex):
    """TF-IDF. MaxScore ranks by bounds on the scores, and the best are then scored exactly.

    Given `only`, vectors have no other terms.
    """

    _features: frozenset[str] | None

    def __init__(
        self,
        collection: Collection,
        ids: Array,
        similarity: TfIdf,
        weights: Weights,
        norms: Norms,
        only: list[str] | None = None,
    ) -> None:
        needs_corpus = only is None or similarity.max_features is not None
        weightings, self._features = norms.prepare(collection) if needs_corpus else (None, None)
        super().__init__(collection, ids, similarity, weights, weightings)
        self._norms_of: Callable[[Array], Array] = partial(norms.of, collection)
        if only is not None:
            squares, bases = np.zeros(collection.snapshot.bases[-1]), collection.snapshot.bases
            self.run(add_squares, self._spelt([only]), squares)
            own = zip(
                self._weightings, np.split(np.sqrt(squares, squares), bases[1:-1]), strict=True
            )
            self._use([weighting.with_lengths(bounds_of(some), BOUNDS) for weighting, some in own])
            self._norms_of = squares.take

    def top(
        self, queries: Sequence[list[str]], k: int, allowed: Array, least: float = 0.0
    ) -> Rankings:
        return self._top(queries, k, k + k // 2 + _SPARE_CANDIDATES, allowed, least)

    def _top(
        self, queries: Sequence[list[str]], k: int, depth: int, allowed: Array, least: float
    ) -> Rankings:
        bounded = super().top(queries, depth, allowed, least)
        best = self.best_among(queries, bounded.docs, bounded.ends, k)
        # A document that is not a candidate scores no more than the last candidate's bound.
        starts, ends, last = [0, *bounded.ends.tolist()], bounded.ends.tolist(), best.ends.tolist()
        unsure = [
            query
            for query, end in enumerate(ends)
            if end - starts[query] == depth
            and bounded.scores[end - 1] >= best.scores[last[query] - 1]
        ]
        if not unsure:
            return best
        rankings: list[Ranking] = best.split()
        deeper = self._top([queries[query] for query in unsure], k, _DEEPER * depth, allowed, least)
        for query, ranking in zip(unsure, deeper.split(), strict=True):
            rankings[query] = ranking
        return Rankings.join(rankings)

    def _norms(self, docs: Array) -> Array:
        return self._norms_of(docs)

    def _true_length(self, doc: int, stored: float) -> float:
        return float(self._norms_of(np.array([doc]))[0]) or 1.0

    def _counted(self, terms: list[str]) -> list[str]:
        return terms if self._features is None else [t for t in terms if t in self._features]


def _weights_in_words(weights: Weights) -> str:
    if all(weight == 1 for weight in weights.values()):
        return ""
    return f"; each field's terms count by its weight: {in_words(weights)}"
