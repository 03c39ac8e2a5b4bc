"""Makes each mode's scorer for one snapshot, and caches what scorers derive from it."""

from collections.abc import Collection, Hashable
from functools import cache, partial
from typing import Any

import pyarrow as pa

from salton.analysis.analyzer import Analyzer
from salton.analysis.identifiers import identifiers_in
from salton.index.snapshot import EVERYTHING, Snapshot
from salton.kernels.arrays import Array
from salton.lexical.norms import Vocabulary
from salton.lexical.phrases import Phrases
from salton.lexical.scorer import LexicalIndex
from salton.lexical.similarities import BM25, Jaccard, Similarity, TfIdf
from salton.lexical.statistics import CollectionStatistics
from salton.query.columns import Columns
from salton.runtime.cache import BoundedCache
from salton.runtime.workers import Workers
from salton.search.boolean import BooleanMatcher
from salton.search.retrievers import BooleanScorer, Scope, Scorer, TermScorer, VectorScorer
from salton.types.request import SearchRequest
from salton.vectors.scorer import VectorIndex

_MAX_SIMILARITIES = 4
_MAX_FILTERS = 16


class Scorers:
    is_local = True  # A cluster's subclass sends retrieval to the shards' replicas.

    def __init__(
        self,
        snapshot: Snapshot,
        analyzer: Analyzer,
        workers: Workers,
        collection: CollectionStatistics | None = None,
    ) -> None:
        """`collection` is given if the snapshot is one shard of a larger index."""
        self.snapshot, self.analyzer, self.workers = snapshot, analyzer, workers
        self.ids = snapshot.id_table()
        self._collection = collection
        self._phrases = Phrases(snapshot)
        self._columns = Columns(snapshot)
        self._lexical_indexes = BoundedCache[Hashable, LexicalIndex](_MAX_SIMILARITIES)
        self._filters = BoundedCache[str, Array](_MAX_FILTERS)
        # It is made on first use. A method would give `_everything` a cycle with this object.
        self.vector_index = cache(partial(VectorIndex, snapshot, self.ids, workers))
        self._everything = Scope(snapshot, EVERYTHING, analyzer, self.vector_index)

    def scorer(self, mode: str, queries: Any, request: SearchRequest) -> Scorer:
        """`mode` is "identifiers" or any mode but hybrid. `queries` are texts or vectors."""
        analyzer, scope = self.analyzer, self._everything
        if request.where is not None:
            scope = Scope(self.snapshot, self.allowed(request), analyzer, self.vector_index)
        if mode == "dense":
            return VectorScorer(scope, queries, request.exact)
        if mode == "tfidf" and request.query_terms_only:
            (terms,) = map(analyzer.terms, queries)
            similarity = TfIdf(request.weighting, request.max_features)
            lexical = LexicalIndex(self.snapshot, self._collection, self.ids, similarity, terms)
            return TermScorer(scope, lexical, [terms])
        lexical = self.lexical_index(mode, request)
        if mode == "boolean":
            expand = (self._collection or self).terms_of_prefix
            matchers = [
                BooleanMatcher(self.snapshot, analyzer, lexical, self._phrases, expand, query)
                for query in queries
            ]
            return BooleanScorer(scope, lexical, matchers)
        if mode == "identifiers":
            return TermScorer(scope, lexical, [identifiers_in(q, analyzer.terms) for q in queries])
        return TermScorer(scope, lexical, list(map(analyzer.terms, queries)))

    def allowed(self, request: SearchRequest) -> Array:
        """Returns a mask of the documents that pass the request's filter."""
        if request.where is None:
            return EVERYTHING
        from salton.query.filters import filter_mask  # Its SQL parser is slow to import.

        where, params = request.where, request.params
        mask = partial(filter_mask, self._columns, where, params, is_whole=self._collection is None)
        # A caller may change `params` in place, so it cannot be part of a key.
        return self._filters.get_or_compute(where, mask) if params is None else mask()

    def filter_notes(self, request: SearchRequest) -> tuple[str, ...]:
        """Names the values that the filter cannot compare, or refuses it if none fits."""
        if request.where is None or (self.is_local and not self.snapshot.has_mixed_fields):
            return ()  # `allowed` raises any error, and no value is left out.
        from salton.query.filters import filter_notes

        return filter_notes(self._columns, request.where, request.params)

    def counts(self, terms: Collection[str] | None) -> pa.Table:
        return Vocabulary.of(self.snapshot, terms).counts()

    def terms_of_prefix(self, prefix: str) -> list[str]:
        return self._phrases.terms_of_prefix(self.analyzer, prefix)

    def any_passes(self, request: SearchRequest) -> bool:
        return bool(self.allowed(request).any())

    def lexical_index(self, mode: str, request: SearchRequest) -> LexicalIndex:
        # A tuple is the key because a dataclass is several times as slow to make and to hash.
        key: tuple[Any, ...] = BM25, request.k1, request.b
        if mode == "tfidf":
            key = TfIdf, request.weighting, request.max_features
        elif mode == "jaccard":
            key = (Jaccard,)
        if (known := self._lexical_indexes.get(key)) is not None:
            return known
        kind, *settings = key
        similarity: Similarity = kind(*settings)
        lexical = LexicalIndex(self.snapshot, self._collection, self.ids, similarity)
        return self._lexical_indexes.keep(key, lexical)
