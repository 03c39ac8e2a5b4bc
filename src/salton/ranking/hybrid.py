"""Hybrid search: retrieve by BM25 and by cosine, then fuse."""

import numpy as np

from salton.arrays import Array, read_only
from salton.ranking.dense import Dense
from salton.ranking.fusion import DEPTH, Evidence, fuse
from salton.ranking.lexical import Lexical
from salton.ranking.top import Ranking, Rankings, apart, best_of, joined
from salton.request import SearchRequest


class Hybrid:
    def __init__(
        self,
        bm25: Lexical,
        terms: list[list[str]],
        dense: Dense,
        vectors: Array,
        ids: Array,
        request: SearchRequest,
    ) -> None:
        self._bm25, self._terms, self._dense, self._vectors = bm25, terms, dense, vectors
        self._ids, self._request = ids, request

    def top(self, queries: slice, k: int, allowed: Array) -> Rankings:
        depth, weight = max(k, DEPTH), self._request.dense_weight
        lists = []
        if weight < 1:
            lists.append(apart(self._bm25.top(self._terms[queries], depth, allowed)))
        if weight > 0:
            lists.append(apart(self._dense.top(self._vectors[queries], depth, allowed)))
        numbers = range(len(self._terms))[queries]
        return joined([self._fused(n, own, k) for n, *own in zip(numbers, *lists, strict=True)])

    def matches(self, query: int) -> Array:
        weight = self._request.dense_weight
        by_terms = self._bm25.matches(self._terms[query]) & (weight < 1)
        return by_terms | (self._dense.matches() & (weight > 0))

    def _fused(self, query: int, rankings: list[Ranking], k: int) -> Ranking:
        # In the order of their better rank, which does not depend on how the index is stored.
        ranks = np.concatenate([np.arange(1, len(docs) + 1) for docs, _ in rankings])
        order = np.argsort(ranks, kind="stable")
        docs = np.concatenate([docs for docs, _ in rankings])[order]
        firsts = np.sort(np.unique(docs, return_index=True)[1])
        docs, ranks = docs[firsts], ranks[order[firsts]]
        # Those past the candidates follow them, so that no score depends on k.
        scores = DEPTH / ranks
        if count := np.count_nonzero(ranks <= DEPTH):
            request = self._request
            parts = fuse(
                self._evidence(query, docs[:count]), request.dense_weight, request.feedback
            )
            scores[:count] = parts.scores()
        return best_of(self._ids, docs, scores, k)

    def _evidence(self, query: int, docs: Array) -> Evidence:
        order, bm25 = np.argsort(docs), np.empty(len(docs))
        bm25[order] = self._bm25.score(self._terms[query], read_only(docs[order].astype(np.uint32)))
        best = self._dense.best_passages(self._vectors[query], docs)
        return Evidence(bm25, best.cosines, best.vectors)
