"""Stages that take a retriever's best documents and put them in another order."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.ids import ids_of
from salton.kernels.top_k import Ranking, Rankings
from salton.search.retrievers import MatchCounts, Retriever, ScoreBreakdown
from salton.types.explanation import ScorePart


class RerankerScores(NamedTuple):
    scores: Array
    spans: Array  # what was read of each document's text


class _Reading(NamedTuple):
    """What the reranker made of one document."""

    earlier_rank: int
    score: float
    span: list[int]


class Excluding:
    """Drops one document from a ranking: the one that `similar` starts from."""

    def __init__(self, first: Retriever, doc: int) -> None:
        self._first, self._doc = first, doc
        self.count_matches, self.breakdown = first.count_matches, first.breakdown

    def top(self, queries: slice, k: int) -> Rankings:
        rankings = []
        for docs, scores in self._first.top(queries, k + 1).split():
            is_other = docs != self._doc
            rankings.append(Ranking(docs[is_other], scores[is_other]).head(k))
        return Rankings.join(rankings)


class _Reordered:
    def __init__(self, first: Retriever, queries: int, depth: int, ids: Array) -> None:
        self._first, self._depth, self._ids = first, depth, ids
        self._numbers = range(queries)
        self._rankings: dict[int, Ranking] = {}

    def top(self, queries: slice, k: int) -> Rankings:
        numbers = self._numbers[queries]
        if not all(number in self._rankings for number in numbers):
            pools = self._first.top(queries, self._depth).split()
            for number, (docs, scores) in zip(numbers, pools, strict=True):
                scores = self._rescored(number, docs, scores) if len(docs) else scores
                self._rankings[number] = Ranking(docs, scores).best(self._ids, len(docs))
        return Rankings.join([self._rankings[number].head(k) for number in numbers])

    def count_matches(
        self, query: int, fields: Sequence[str], or_embedded: bool = False
    ) -> MatchCounts:
        return self._first.count_matches(query, fields, or_embedded)

    def breakdown(self, query: int, doc: int) -> ScoreBreakdown:
        breakdown = self._first.breakdown(query, doc)
        if breakdown.absence or not breakdown.passes:
            return breakdown
        if doc not in self.top(slice(query, query + 1), self._depth).docs:
            absence = f"it is not in the best {self._depth:,} that are reordered"
            return breakdown._replace(parts=[], absence=absence)
        return self._reexplained(query, doc, breakdown)

    def _rescored(self, query: int, docs: Array, scores: Array) -> Array:
        raise NotImplementedError

    def _reexplained(self, query: int, doc: int, breakdown: ScoreBreakdown) -> ScoreBreakdown:
        raise NotImplementedError


class Reranked(_Reordered):
    def __init__(
        self,
        first: Retriever,
        queries: int,
        depth: int,
        ids: Array,
        reranker: Callable[[int, Array], RerankerScores],
    ) -> None:
        super().__init__(first, queries, depth, ids)
        self._reranker = reranker
        self._read: dict[tuple[int, int], _Reading] = {}  # The key is a query and a document.

    def spans(self, query: int, docs: Array) -> list[list[int]]:
        return [self._read[query, doc].span for doc in docs.tolist()]

    def scores(self, query: int, docs: Array) -> Array:
        return np.array([self._read[query, doc].score for doc in docs.tolist()])

    def _rescored(self, query: int, docs: Array, scores: Array) -> Array:
        reranked = self._reranker(query, docs)
        each = zip(
            docs.tolist(),
            reranked.scores.tolist(),
            reranked.spans.tolist(),
            strict=True,
        )
        for rank, (doc, score, span) in enumerate(each, 1):
            self._read[query, doc] = _Reading(rank, score, span)
        return reranked.scores

    def _reexplained(self, query: int, doc: int, breakdown: ScoreBreakdown) -> ScoreBreakdown:
        rank, score, _ = self._read[query, doc]
        before = f"before reranking: rank {rank}, score {breakdown.score:.4f}"
        return breakdown._replace(
            formula="a cross-encoder read the query and the best passage together",
            parts=[ScorePart("cross-encoder", score, before)],
        )


class Diversified(_Reordered):
    """Maximal marginal relevance (Carbonell and Goldstein, 1998).

    A document's score is its margin when it is picked. Margins only fall, so they stay in order.
    """

    def __init__(
        self,
        first: Retriever,
        queries: int,
        depth: int,
        ids: Array,
        likeness: Callable[[int, Array], Array],
        diversity: float,
    ) -> None:
        super().__init__(first, queries, depth, ids)
        self._likeness, self._diversity = likeness, diversity
        self._parts: dict[tuple[int, int], list[ScorePart]] = {}

    def _rescored(self, query: int, docs: Array, scores: Array) -> Array:
        spread, weight = np.ptp(scores), self._diversity
        relevance = (scores - scores.min()) / spread if spread else np.ones(len(docs))
        likeness, names = self._likeness(query, docs), ids_of(self._ids, docs)
        repeats, nearest = np.zeros(len(docs)), np.zeros(len(docs), np.int64)
        margins, is_left = np.empty(len(docs)), np.ones(len(docs), np.bool_)
        for _ in docs:
            now = np.where(is_left, (1 - weight) * relevance - weight * repeats, -np.inf)
            at = int(now.argmax())
            margins[at], is_left[at] = now[at], False
            scaled = f"score {scores[at]:.4f}, scaled to {relevance[at]:.4f}, × {1 - weight:g}"
            like = f"likeness {repeats[at]:.4f} to {names[nearest[at]]} × {weight:g}"
            self._parts[query, int(docs[at])] = [
                ScorePart("relevance", float((1 - weight) * relevance[at]), scaled),
                ScorePart(
                    "repetition", float(0 - weight * repeats[at]), like if repeats[at] else ""
                ),
            ]
            nearest[likeness[at] > repeats] = at
            repeats = np.maximum(repeats, likeness[at])
        return margins

    def _reexplained(self, query: int, doc: int, breakdown: ScoreBreakdown) -> ScoreBreakdown:
        formula = "relevance, less likeness to the nearest hit above it"
        return breakdown._replace(formula=formula, parts=self._parts[query, doc])
