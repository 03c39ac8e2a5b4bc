"""Hybrid search: retrieve by BM25 and by cosine, then fuse."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.top_k import Ranking, Rankings
from salton.search.fusion import DEPTH, PRESENCE, RRF_OFFSET, Candidates, Fused, fuse, fuse_ranks
from salton.search.retrievers import MatchCounts, ScoreBreakdown, Scorer, ranking_of
from salton.types.explanation import ScorePart
from salton.types.request import SearchRequest
from salton.vectors.stored_vectors import BestPassages


class HybridInputs(NamedTuple):
    keywords: Scorer
    meaning: Scorer
    identifiers: Scorer | None
    best_passages: Callable[[int, Array], BestPassages]  # for a query's number, and documents


class Hybrid:
    def __init__(
        self, inputs: HybridInputs, queries: int, ids: Array, request: SearchRequest
    ) -> None:
        self._inputs, self._ids, self._request = inputs, ids, request
        self._numbers = range(queries)
        weight = request.dense_weight
        self._sides = [inputs.keywords] * (weight < 1) + [inputs.meaning] * (weight > 0)
        self._identifiers = inputs.identifiers if weight < 1 and request.fusion != "rrf" else None
        self._lists = self._sides + ([self._identifiers] if self._identifiers else [])
        self._fused: dict[int, tuple[Array, Fused]] = {}

    def top(self, queries: slice, k: int) -> Rankings:
        lists = [side.top(queries, max(k, DEPTH)).split() for side in self._lists]
        each = zip(self._numbers[queries], *lists, strict=True)
        return Rankings.join([self._scored(n, own).best(self._ids, k) for n, *own in each])

    def count_matches(
        self, query: int, fields: Sequence[str], or_embedded: bool = False
    ) -> MatchCounts:
        return self._sides[0].count_matches(query, fields, len(self._sides) == 2)

    def breakdown(self, query: int, doc: int) -> ScoreBreakdown:
        breakdowns = [side.breakdown(query, doc) for side in self._sides]
        own = breakdowns[0]
        if all(breakdown.absence for breakdown in breakdowns):
            absence = " and ".join(str(breakdown.absence) for breakdown in breakdowns)
            return own._replace(parts=[], absence=absence)
        if not own.passes:
            return own
        depth = DEPTH
        while True:
            rankings = [ranking_of(side, query, depth) for side in self._lists]
            docs, scores = self._scored(query, rankings)
            if (places := np.flatnonzero(docs == doc)).size:
                break
            depth *= 8
        candidates, fused = self._fused[query]
        if (place := places[0]) < len(candidates):
            presence = 0 if self._request.fusion == "rrf" else PRESENCE
            terms = [
                replace(t, share=t.share + presence * t.idf * t.query_tf) if t.tf else t
                for t in own.terms
            ]
            return own._replace(
                formula=fused.formula, parts=fused.parts_of(place), absence=None, terms=terms
            )
        formula = f"neither BM25 nor cosine has it in its best {DEPTH}, so it follows those that do"
        detail = f"its better rank is {_merged(rankings)[1][place]:,}"
        return own._replace(
            formula=formula, parts=[ScorePart("rank", float(scores[place]), detail)], absence=None
        )

    def _scored(self, query: int, rankings: list[Ranking]) -> Ranking:
        """Puts the fused candidates first. The rest follow in order, so no score depends on k."""
        docs, ranks = _merged(rankings)
        request = self._request
        if request.fusion == "rrf":
            weights = 2 * (1 - request.dense_weight), 2 * request.dense_weight
            scores = min(filter(None, weights)) / (RRF_OFFSET + ranks)
        else:
            scores = DEPTH / ranks
        if count := np.count_nonzero(ranks <= DEPTH):
            # Only an approximate list's first documents can change as it gets longer.
            if query not in self._fused or not np.array_equal(self._fused[query][0], docs[:count]):
                self._fused[query] = docs[:count], self._fuse(query, docs[:count], rankings)
            scores[:count] = self._fused[query][1].scores()
        return Ranking(docs, scores)

    def _fuse(self, query: int, docs: Array, rankings: list[Ranking]) -> Fused:
        inputs, request = self._inputs, self._request
        if request.fusion == "rrf":
            return fuse_ranks(docs, [own[:DEPTH] for own, _ in rankings], request.dense_weight)
        best = inputs.best_passages(query, docs)
        bm25 = inputs.keywords.scores(query, docs, PRESENCE)
        exact = (
            self._identifiers.scores(query, docs) > 0
            if self._identifiers
            else np.zeros(len(docs), bool)
        )
        candidates = Candidates(bm25, best.cosines, best.vectors, exact)
        return fuse(candidates, request.dense_weight, request.feedback)


def _merged(rankings: list[Ranking]) -> tuple[Array, Array]:
    """Lists each document once, in the order of its better rank, however the index is stored."""
    ranks = np.concatenate([np.arange(1, len(docs) + 1) for docs, _ in rankings])
    order = np.argsort(ranks, kind="stable")
    docs = np.concatenate([docs for docs, _ in rankings])[order]
    firsts = np.sort(np.unique(docs, return_index=True)[1])
    return docs[firsts], ranks[order[firsts]]
