"""Makes each mode's scorer for one snapshot, and caches what scorers derive from it."""

from collections.abc import Hashable
from functools import cache, cached_property, partial
from typing import Any

from salton.analysis.analyzer import Analyzer
from salton.index.segment_reader import EVERYTHING
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, read_only
from salton.lexical.lexicon import Lexicon
from salton.lexical.norms import Norms
from salton.lexical.proximity import Proximity
from salton.lexical.scorer import CosineIndex, LexicalIndex
from salton.lexical.similarities import BM25, Jaccard, TfIdf
from salton.lexical.statistics import Collection
from salton.lexical.synonyms import Thesaurus
from salton.lexical.terms import Union
from salton.lexical.unions import Expansion, union_of
from salton.runtime.cache import Cache, Latest, bytes_of
from salton.runtime.workers import Workers
from salton.search.boolean import BooleanMatcher
from salton.search.browsing import AllDocuments
from salton.search.retrievers import BooleanScorer, Scope, Scorer, TermScorer, VectorScorer
from salton.types.request import BROWSE, Filters, SearchRequest
from salton.types.weights import Weights
from salton.vectors.scorer import VectorIndex

_MAX_LEXICAL_INDEXES = 8
_MAX_NORMS = 4
_TITLE_WHILE_TYPING = 3


class Scorers:
    is_local = True  # A cluster's subclass sends retrieval to the shards' replicas.

    def __init__(
        self,
        snapshot: Snapshot,
        analyzer: Analyzer,
        workers: Workers,
        earlier: "Scorers | None" = None,
        whole: Snapshot | None = None,
    ) -> None:
        """`earlier` searched another commit. `whole` is given if the snapshot is one shard."""
        self.snapshot, self.analyzer, self.workers = snapshot, analyzer, workers
        self.ids, self._whole = snapshot.id_table(), whole
        self._lexical_indexes = Latest[Hashable, LexicalIndex](_MAX_LEXICAL_INDEXES)
        self._norms: Latest[Hashable, Norms] = earlier._norms if earlier else Latest(_MAX_NORMS)
        self._thesaurus: Thesaurus | None = earlier._thesaurus if earlier else None
        for key, norms in list(self._norms.items()):
            if norms.is_far_from(whole or snapshot):
                self._norms.pop(key, None)
        # It is made on first use. A method would give `_everything` a cycle with this object.
        self.vector_index = cache(partial(VectorIndex, snapshot, self.ids, workers))
        self._everything = Scope(snapshot, EVERYTHING, self.vector_index)

    def scorer(self, mode: str, queries: Any, request: SearchRequest) -> Scorer:
        """`mode` is any but hybrid. Each query is a vector in dense, and otherwise a `Query`."""
        scope = self.scope(request)
        if mode == BROWSE:
            return AllDocuments(scope, self.ids)
        if mode == "dense":
            return VectorScorer(scope, queries, request.exact)
        if mode == "tfidf" and request.query_terms_only:
            ((_, terms, *_),) = queries
            return TermScorer(scope, self._cosine_index(request, terms), [terms])
        lexical = self.lexical_index(mode, request)
        if mode == "boolean":
            synonyms = self.thesaurus.of_whole if request.synonyms else None
            matchers = [
                BooleanMatcher(self.analyzer, lexical, self._of_field, own.boolean, synonyms)
                for own in queries
            ]
            return BooleanScorer(scope, lexical, matchers)
        each = [
            own.terms + [self.union(e, request) for e in own.expansions]
            if own.expansions
            else own.terms
            for own in queries
        ]
        return TermScorer(scope, lexical, each)

    def scope(self, filters: Filters) -> Scope:
        if not filters.is_filtered:
            return self._everything
        return Scope(self.snapshot, self.allowed(filters), self.vector_index)

    def union(self, expansion: Expansion, request: SearchRequest) -> Union:
        lexical = self.lexical_index("bm25", request)
        if (union := self._unions.get(key := (expansion, *lexical.weights.values()))) is None:
            df = self._of_whole.union(expansion, request).df if self._whole else None
            union = self._unions.keep(key, union_of(lexical, expansion, df))
        return union

    def has_synonyms(self, word: str) -> bool:
        return bool(self.snapshot.synonyms and self.thesaurus.of_whole(word))

    @cached_property
    def thesaurus(self) -> Thesaurus:
        groups = (self._whole or self.snapshot).synonyms
        if self._thesaurus is None or self._thesaurus.groups != groups:
            self._thesaurus = Thesaurus(groups, self.analyzer)
        return self._thesaurus

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self._collection)

    @cached_property
    def proximity(self) -> Proximity:
        return Proximity(self._collection)

    def allowed(self, filters: Filters) -> Array:
        """Returns a mask of the documents that pass both filters, or EVERYTHING without any."""
        if filters.scope is None:
            return self._passing(filters.where, filters.params)
        in_scope = self._passing(filters.scope, filters.scope_params)
        if filters.where is None:
            return in_scope
        return read_only(in_scope & self._passing(filters.where, filters.params))

    def filter_notes(self, filters: Filters) -> tuple[str, ...]:
        """Names the values that a filter cannot compare, or refuses it if none fits."""
        if self.is_local and not self.snapshot.has_mixed_fields:
            return ()  # `allowed` raises any error, and no value is left out.
        from salton.query.filters import filter_notes

        each = (filters.scope, filters.scope_params), (filters.where, filters.params)
        # An example might be a document outside the scope.
        notes = partial(filter_notes, self.snapshot, with_examples=filters.scope is None)
        return tuple(
            note for text, params in each if text is not None for note in notes(text, params)
        )

    def any_passes(self, request: SearchRequest) -> bool:
        return bool(self.allowed(request).any())

    def weights(self, request: SearchRequest) -> Weights:
        """While a query is typed, the title counts for more, unless the request weighs it."""
        weights = self.snapshot.weights
        if request.prefix and "title" in weights and request.mode in (None, "hybrid", "bm25"):
            weights = weights | {"title": weights["title"] * _TITLE_WHILE_TYPING}
        return request.field_weights(weights)

    def fields(self, request: SearchRequest) -> list[str]:
        """Returns the fields that have any weight in a search."""
        return [field for field, weight in self.weights(request).items() if weight]

    def lexical_index(self, mode: str, request: SearchRequest) -> LexicalIndex:
        # A tuple is the key because a dataclass is several times as slow to make and to hash.
        key: tuple[Any, ...] = BM25, request.k1, request.b, request.prefix
        if mode == "tfidf":
            key = TfIdf, request.weighting, request.max_features
        elif mode == "jaccard":
            key = (Jaccard,)
        key += tuple(request.weights.items()) if request.weights else ()
        if (known := self._lexical_indexes.get(key)) is not None:
            return known
        if mode == "tfidf":
            return self._lexical_indexes.keep(key, self._cosine_index(request))
        similarity = Jaccard() if mode == "jaccard" else BM25(request.k1, request.b)
        lexical = LexicalIndex(self._collection, self.ids, similarity, self.weights(request))
        return self._lexical_indexes.keep(key, lexical)

    def _passing(self, where: str | None, params: Any) -> Array:
        if where is None:
            return EVERYTHING
        # The module's SQL parser is slow to import.
        from salton.query.filters import filter_key, filter_mask

        mask = partial(filter_mask, self.snapshot, where, params, is_whole=self._whole is None)
        key = filter_key(where, params)
        return mask() if key is None else self.derived.get_or_compute(key, mask)

    @cached_property
    def _collection(self) -> Collection:
        return Collection(self.snapshot, self._whole)

    @cached_property
    def derived(self) -> Cache[Hashable, Any]:
        """It keeps arrays with a value for each document, such as the masks of filters."""
        return Cache(bytes_of)

    @cached_property
    def _unions(self) -> Cache[Hashable, Union]:
        return Cache(bytes_of)

    @cached_property
    def _of_whole(self) -> "Scorers":
        return Scorers(self._collection.whole, self.analyzer, self.workers)

    def _of_field(self, field: str) -> LexicalIndex:
        weights = dict.fromkeys(self.snapshot.weights, 0.0) | {field: 1.0}
        return self.lexical_index("bm25", SearchRequest(weights=weights))

    def _cosine_index(self, request: SearchRequest, only: list[str] | None = None) -> CosineIndex:
        similarity, weights = TfIdf(request.weighting, request.max_features), self.weights(request)
        key = similarity, *weights.items()
        norms = self._norms.get_or_compute(key, partial(Norms, similarity, weights))
        return CosineIndex(self._collection, self.ids, similarity, weights, norms, only)
