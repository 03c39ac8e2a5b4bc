"""Stages that take a retriever's best documents and put them in another order."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.ids import ids_of
from salton.kernels.sorted_sets import keep, set_of
from salton.kernels.top_k import Ranking, Rankings
from salton.search.retrievers import Retriever, ScoreBreakdown, Sortable, place_in, ranking_of
from salton.types.explanation import ScorePart
from salton.types.request import REORDERED

# Scores that are nearly equal are not stretched apart.
_MIN_SPREAD = 0.02


class RerankerScores(NamedTuple):
    logits: Array
    spans: Array  # what was read of each document's text
    trust: float  # It is under 1 where the model does not know the language.


class RerankerInputs(NamedTuple):
    rerank: Callable[[int, Array], RerankerScores]  # for a query's number, and documents
    tiers: Callable[[int, Array], Array]
    weight: float  # of a logit
    documents: int  # in the index
    keeps_rest: bool  # whether the documents that are not reranked follow those that are


class _Reading(NamedTuple):
    """What the reranker made of one document."""

    logit: float
    span: list[int]
    parts: list[ScorePart]


class Excluding:
    """Drops one document from a ranking: the one that `similar` starts from."""

    def __init__(self, first: Sortable, doc: int) -> None:
        self._first, self._doc = first, doc
        self.breakdown, self.scores = first.breakdown, first.scores

    def matches(self, query: int) -> Array:
        return keep(self._first.matches(query), set_of(np.array([self._doc])), present=False)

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

    def matches(self, query: int) -> Array:
        return self._first.matches(query)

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
    """Adds a cross-encoder's logit to the earlier score, which is in standard deviations."""

    def __init__(
        self, first: Retriever, queries: int, depth: int, ids: Array, inputs: RerankerInputs
    ) -> None:
        super().__init__(first, queries, depth, ids)
        self._inputs = inputs
        self._read: dict[tuple[int, int], _Reading] = {}  # The key is a query and a document.

    def top(self, queries: slice, k: int) -> Rankings:
        reordered = super().top(queries, k)
        if k <= self._depth or not self._inputs.keeps_rest:
            return reordered
        rankings = []
        for own, (docs, _) in zip(
            reordered.split(), self._first.top(queries, k).split(), strict=True
        ):
            rest = docs[~np.isin(docs, own.docs)][: k - len(own.docs)]
            scores = _following(own, len(own.docs) + 1 + np.arange(len(rest)))
            rankings.append(Ranking(np.append(own.docs, rest), np.append(own.scores, scores)))
        return Rankings.join(rankings)

    def breakdown(self, query: int, doc: int) -> ScoreBreakdown:
        reordered = ranking_of(self, query, self._depth)
        if doc in reordered.docs or not self._inputs.keeps_rest:
            return super().breakdown(query, doc)
        breakdown = self._first.breakdown(query, doc)
        if breakdown.absence or not breakdown.passes:
            return breakdown
        rank, score = place_in(self, query, doc, self._inputs.documents)
        return breakdown._replace(
            formula=f"it is not in the best {self._depth:,} that are reranked, and follows them",
            parts=[ScorePart("rank", score, f"before reranking: rank {rank + 1:,}")],
        )

    def span(self, query: int, doc: int) -> list[int] | None:
        """Returns what the reranker read of a document, if it read any."""
        return self._read[query, doc].span if (query, doc) in self._read else None

    def logits(self, query: int, docs: Array) -> Array:
        """A document that was not read gets the lowest."""
        read = {doc: own.logit for (number, doc), own in self._read.items() if number == query}
        lowest = min(read.values(), default=0)
        return np.array([read.get(doc, lowest) for doc in docs.tolist()])

    def _rescored(self, query: int, docs: Array, scores: Array) -> Array:
        logits, spans, trust = self._inputs.rerank(query, docs)
        # Promoted documents stay first. Their lifts are taken out, and others are put on after.
        falls = np.append(0, np.diff(self._inputs.tiers(query, docs)) != 0)
        own = scores - np.cumsum(np.append(0, np.diff(scores)) * falls)
        # A few scores say little of their spread, so they count for less.
        spread = max(own.std(), _MIN_SPREAD * own.max()) * max(1, REORDERED / len(docs)) ** 0.5
        earlier = (own - own.min()) / (spread or 1)
        weight = self._inputs.weight * trust
        judged = weight * logits
        lifts = (falls.sum() - np.cumsum(falls)) * (1 + np.ptp(earlier + judged))
        for at, doc in enumerate(docs.tolist()):
            before = f"before reranking: rank {at + 1}, score {scores[at]:.4f}"
            parts = [
                ScorePart("earlier score", float(earlier[at]), before),
                ScorePart(
                    "cross-encoder", float(judged[at]), f"logit {logits[at]:.4f} × {weight:.4f}"
                ),
            ]
            parts += [ScorePart("promotion", float(lifts[at]), "it came first before")] * bool(
                lifts[at]
            )
            self._read[query, doc] = _Reading(float(logits[at]), spans[at].tolist(), parts)
        return np.asarray(earlier + judged + lifts)

    def _reexplained(self, query: int, doc: int, breakdown: ScoreBreakdown) -> ScoreBreakdown:
        return breakdown._replace(
            formula="its earlier score in standard deviations, and a cross-encoder's logit for "
            "the query and the best passage together",
            parts=self._read[query, doc].parts,
        )


def _following(reordered: Ranking, ranks: Array) -> Array:
    """Returns falling scores that are all under those of a ranking."""
    return np.asarray(reordered.scores.min(initial=0) - 1 + len(reordered.docs) / ranks)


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
