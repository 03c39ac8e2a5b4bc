"""Retrieval from one snapshot's segments, with what it derives from them kept for next time."""

from collections.abc import Callable, Collection, Hashable, Sequence
from functools import cached_property, partial
from typing import Any, TypeVar

import pyarrow as pa

from salton.arrays import Array
from salton.ranking.boolean import BooleanQuery
from salton.ranking.columns import Columns
from salton.ranking.dense import Dense
from salton.ranking.formulas import BM25, Jaccard, TfIdf
from salton.ranking.ids import id_table
from salton.ranking.lexical import Lexical
from salton.ranking.norms import Vocabulary
from salton.ranking.phrases import Phrases
from salton.ranking.retrievers import Boolean, ByTerms, ByVectors, Scope, Scorer
from salton.ranking.statistics import Whole
from salton.request import SearchRequest
from salton.store.snapshot import EVERYTHING, Snapshot
from salton.text.analyzer import Analyzer
from salton.text.identifiers import identifiers_in
from salton.workers import Workers

Value = TypeVar("Value")

_MOST_FORMULAS = 4
_MOST_FILTERS = 16


class Shard:
    is_local = True  # whether retrieval runs in this process

    def __init__(
        self, snapshot: Snapshot, analyzer: Analyzer, workers: Workers, whole: Whole | None = None
    ) -> None:
        """`whole` is for a snapshot that holds only a part of the corpus."""
        self._whole = whole
        self.snapshot = snapshot
        self.ids = id_table(snapshot)
        self.analyzer = analyzer
        self.workers = workers
        self.phrases = Phrases(snapshot)
        self._columns = Columns(snapshot)
        self._lexicals: dict[Hashable, Lexical] = {}
        self._filters: dict[Hashable, Array] = {}

    def scorer(self, mode: str, queries: Sequence[Any], request: SearchRequest) -> Scorer:
        """For "identifiers", or any mode but hybrid. `queries` are texts, or dense's vectors."""
        terms_of = self.analyzer.terms
        scope = Scope(self.snapshot, self.allowed(request), terms_of, self.dense)
        if mode == "dense":
            return ByVectors(scope, queries, request.exact)  # type: ignore[arg-type]
        if mode == "boolean":
            bm25 = self.lexical(mode, request)
            prefixes = (self._whole or self).terms_of_prefix
            sources = self.snapshot, self.analyzer, bm25, self.phrases, prefixes
            parsed = [BooleanQuery(query, *sources) for query in queries]
            return Boolean(scope, bm25, parsed)
        if mode == "identifiers":
            names = [identifiers_in(query, terms_of) for query in queries]
            return ByTerms(scope, self.lexical(mode, request), names)
        terms = list(map(terms_of, queries))
        if mode == "tfidf" and request.query_terms_only:
            (only,) = terms
            formula = TfIdf(request.weighting, request.max_features)
            return ByTerms(
                scope, Lexical(self.snapshot, self._whole, self.ids, formula, only), terms
            )
        return ByTerms(scope, self.lexical(mode, request), terms)

    def allowed(self, request: SearchRequest) -> Array:
        if request.where is None:
            return EVERYTHING
        from salton.ranking.filters import filter_mask  # its parser is slow to import

        where, params = request.where, request.params
        mask = partial(filter_mask, self._columns, where, params, is_whole=self._whole is None)
        if params is not None:  # may be changed in place, so it is no key
            return mask()
        return _remembered(self._filters, _MOST_FILTERS, where, mask)

    def filter_notes(self, request: SearchRequest) -> tuple[str, ...]:
        """Names the values that the filter cannot compare, or refuses it if none fits."""
        if request.where is None or (self.is_local and not self.snapshot.has_mixed_fields):
            return ()  # `allowed` raises any error, and no value is left out.
        from salton.ranking.filters import filter_notes

        return filter_notes(self._columns, request.where, request.params)

    def counts(self, terms: Collection[str] | None) -> pa.Table:
        return Vocabulary.of(self.snapshot, terms).counts()

    def terms_of_prefix(self, prefix: str) -> list[str]:
        return self.phrases.terms_of_prefix(self.analyzer, prefix)

    def any_passes(self, request: SearchRequest) -> bool:
        return bool(self.allowed(request).any())

    def dense(self) -> Dense:
        return self._dense

    def lexical(self, mode: str, request: SearchRequest) -> Lexical:
        key: tuple[Any, ...] = BM25, request.k1, request.b
        if mode == "tfidf":
            key = TfIdf, request.weighting, request.max_features
        elif mode == "jaccard":
            key = (Jaccard,)
        return self._lexicals.get(key) or _remembered(
            self._lexicals,
            _MOST_FORMULAS,
            key,
            lambda: Lexical(self.snapshot, self._whole, self.ids, key[0](*key[1:])),
        )

    @cached_property
    def _dense(self) -> Dense:
        return Dense(self.snapshot, self.ids, self.workers)


def _remembered(
    memory: dict[Hashable, Value], most: int, key: Hashable, compute: Callable[[], Value]
) -> Value:
    if (value := memory.get(key)) is None:
        value = compute()
        for oldest in list(memory)[: max(0, len(memory) + 1 - most)]:
            memory.pop(oldest, None)
        memory[key] = value
    return value
