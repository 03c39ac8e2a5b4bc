"""Hybrid search: retrieve by BM25 and by cosine, then fuse."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.sorted_sets import set_of, with_few
from salton.kernels.top_k import Ranking, Rankings
from salton.search.boosting import Boosts
from salton.search.hybrid.fusion import (
    DEPTH,
    PRESENCE,
    RRF_OFFSET,
    Candidates,
    Fused,
    fuse,
    fuse_ranks,
)
from salton.search.promotion.tiers import Leaders, lift_over
from salton.search.retrievers import ScoreBreakdown, Scorer, ranking_of
from salton.types.explanation import ScorePart
from salton.types.request import PARTS, SearchRequest

_ALWAYS_NEAR = 10
# A near document's cosine is this share of the way from the last candidate's to the first's.
_NEAR, _NEAR_BESIDE_OTHERS = 1 / 2, 2 / 3
_SCORED_IF_SORTED = 200


class HybridInputs(NamedTuple):
    """Each knows a query by its number."""

    keywords: Scorer
    meaning: Scorer
    leaders: Sequence[Leaders | None]
    candidates: Callable[[int, Array, Array], Candidates]  # given documents and their terms' shares
    near: Callable[[int], Array]
    boosts: Boosts | None


def near_ones(nearest: Ranking, documents: int, has_others: bool) -> Array:
    """Returns those whose cosine stands out. If nothing else matches, the first few always do."""
    docs, cosines = nearest
    share = _NEAR_BESIDE_OTHERS if has_others else _NEAR
    standing_out = np.count_nonzero(cosines > share * cosines[:1] + (1 - share) * cosines[-1:])
    return docs[: max(standing_out, min(_ALWAYS_NEAR, documents // 10) * (not has_others), 1)]


class Hybrid:
    def __init__(self, inputs: HybridInputs, ids: Array, request: SearchRequest) -> None:
        self._inputs, self._ids, self._request = inputs, ids, request
        self._numbers = range(len(inputs.leaders))
        weight = request.dense_weight
        self._sides = [inputs.keywords] * (weight < 1) + [inputs.meaning] * (weight > 0)
        self._fused: dict[int, tuple[Array, Fused]] = {}

    def top(self, queries: slice, k: int) -> Rankings:
        depth = max(k, DEPTH)
        lists = [side.top(queries, depth).split() for side in self._sides]
        each = zip(self._numbers[queries], *lists, strict=True)
        scored = (self._scored(n, self._with_leaders(n, own, depth)) for n, *own in each)
        return Rankings.join([ranking.best(self._ids, k) for ranking in scored])

    def matches(self, query: int) -> Array:
        """Every document has some cosine, so only those near the query match by meaning."""
        inputs, leaders = self._inputs, self._inputs.leaders[query]
        docs = inputs.keywords.matches(query)
        docs = with_few(docs, inputs.near(query)) if self._request.dense_weight else docs
        return with_few(docs, set_of(leaders.docs)) if leaders else docs

    def scores(self, query: int, docs: Array) -> Array:
        """A late document's score is its rank, which is slow to find. Sorted hits get 0 for it."""
        best, scores = ranking_of(self, query, _SCORED_IF_SORTED)
        known = dict(zip(best.tolist(), scores.tolist(), strict=True))
        return np.array([known.get(doc, 0.0) for doc in docs.tolist()])

    def parts(self, query: int) -> tuple[Array, Array]:
        if not len(ranking_of(self, query, 1).docs):
            return np.empty(0, np.int64), np.empty((0, len(PARTS)))
        docs, fused = self._fused[query]
        return docs, np.column_stack([fused.parts[name][0] for name in PARTS])

    def breakdown(self, query: int, doc: int) -> ScoreBreakdown:
        breakdowns = [side.breakdown(query, doc) for side in self._sides]
        own, leaders = breakdowns[0], self._inputs.leaders[query]
        if all(each.absence for each in breakdowns) and not (leaders and doc in leaders.docs):
            absence = " and ".join(str(breakdown.absence) for breakdown in breakdowns)
            return own._replace(parts=[], absence=absence)
        if not own.passes:
            return own
        if self._request.sort and not self.scores(query, np.array([doc]))[0]:
            formula = f"it is not in the best {_SCORED_IF_SORTED}, so as a sorted hit it scores 0"
            return own._replace(formula=formula, parts=[], absence=None)
        depth = DEPTH
        while True:
            sides = [ranking_of(side, query, depth) for side in self._sides]
            docs, ranks = _merged(rankings := self._with_leaders(query, sides, depth))
            if (places := np.flatnonzero(docs == doc)).size:
                break
            depth *= 8
        scores, place = self._own_scores(query, docs, ranks, rankings), places[0]
        lifts = leaders.parts(doc, lift_over(scores)) if leaders else []
        candidates, fused = self._fused[query]
        if place < len(candidates):
            presence = 0 if self._request.fusion == "rrf" else PRESENCE
            terms = [
                replace(t, share=t.share + presence * t.idf * t.query_tf) if t.tf else t
                for t in own.terms
            ]
            parts = fused.parts_of(place) + lifts
            return own._replace(formula=fused.formula, parts=parts, absence=None, terms=terms)
        formula = f"neither BM25 nor cosine has it in its best {DEPTH}, so it follows those that do"
        rank = ScorePart("rank", float(scores[place]), f"its better rank is {ranks[place]:,}")
        return own._replace(formula=formula, parts=[rank, *lifts], absence=None)

    def _with_leaders(self, query: int, rankings: list[Ranking], depth: int) -> list[Ranking]:
        leaders = self._inputs.leaders[query]
        return [*rankings, leaders.top(self._ids, depth)] if leaders else rankings

    def _scored(self, query: int, rankings: list[Ranking]) -> Ranking:
        docs, ranks = _merged(rankings)
        scores, leaders = (
            self._own_scores(query, docs, ranks, rankings),
            self._inputs.leaders[query],
        )
        return Ranking(
            docs, scores + lift_over(scores) * leaders.tiers(docs) if leaders else scores
        )

    def _own_scores(self, query: int, docs: Array, ranks: Array, rankings: list[Ranking]) -> Array:
        """Puts the fused candidates first. The rest follow in order, so no score depends on k."""
        request = self._request
        if request.fusion == "rrf":
            weights = 2 * (1 - request.dense_weight), 2 * request.dense_weight
            scores = min(filter(None, weights)) / (RRF_OFFSET + ranks)
        else:
            scores = DEPTH / ranks
        if count := np.count_nonzero(ranks <= DEPTH):
            # Only an approximate list's first documents can change as it gets longer.
            if query not in self._fused or not np.array_equal(self._fused[query][0], docs[:count]):
                fused = self._fuse(query, docs[:count], rankings)
                self._fused[query] = docs[:count], self._boosted(fused, docs[:count])
            scores[:count] = self._fused[query][1].scores()
        return np.asarray(scores)

    def _boosted(self, fused: Fused, docs: Array) -> Fused:
        if (boosts := self._inputs.boosts) is None:
            return fused
        return Fused(
            fused.formula + boosts.FORMULA, fused.parts | boosts.parts(docs, fused.scores())
        )

    def _fuse(self, query: int, docs: Array, rankings: list[Ranking]) -> Fused:
        inputs, request = self._inputs, self._request
        if request.fusion == "rrf":
            return fuse_ranks(docs, [own[:DEPTH] for own, _ in rankings], request.dense_weight)
        candidates = inputs.candidates(query, docs, inputs.keywords.shares(query, docs, PRESENCE))
        return fuse(candidates, request)


def _merged(rankings: list[Ranking]) -> tuple[Array, Array]:
    """Lists each document once, in the order of its better rank, however the index is stored."""
    ranks = np.concatenate([np.arange(1, len(docs) + 1) for docs, _ in rankings])
    order = np.argsort(ranks, kind="stable")
    docs = np.concatenate([docs for docs, _ in rankings])[order]
    firsts = np.sort(np.unique(docs, return_index=True)[1])
    return docs[firsts], ranks[order[firsts]]
