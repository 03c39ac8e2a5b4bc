"""Puts some documents before all others, whatever they score: those with a quoted phrase, say.

Each promotion grades some documents. Together the grades give each a *tier*, in which any grade of
a greater promotion outweighs all of the lesser ones. Each tier adds more than any score.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.sorted_sets import set_of, with_few
from salton.kernels.top_k import Ranking, Rankings
from salton.search.retrievers import ScoreBreakdown, Scorer
from salton.types.explanation import ScorePart


class Promotion(NamedTuple):
    name: str
    docs: Array  # ascending
    grades: Array  # whole numbers from 1
    in_words: Callable[[int], str]
    scores: Array | None = None  # if they are known already


class Leaders:
    """The promoted documents of one query."""

    def __init__(self, promotions: list[Promotion], scores: Callable[[Array], Array]) -> None:
        """The least promotion comes first. `scores` orders the documents of one tier."""
        self._promotions, self._steps = promotions, [1]
        for own in promotions[:-1]:
            self._steps.append(self._steps[-1] * (int(own.grades.max()) + 1))
        self.docs, self._tiers = promotions[0].docs.astype(np.int64), promotions[0].grades
        if len(promotions) > 1:
            docs = np.concatenate([own.docs for own in promotions], dtype=np.int64)
            grades = [own.grades * step for own, step in zip(promotions, self._steps, strict=True)]
            self.docs, places = np.unique(docs, return_inverse=True)
            self._tiers = np.bincount(places, np.concatenate(grades))
        known = promotions[0].scores if len(promotions) == 1 else None
        self._scores = scores(self.docs) if known is None else known

    def top(self, ids: Array, k: int, lift: float | None = None) -> Ranking:
        """Each tier adds `lift`."""
        lift = lift or lift_over(self._scores)
        return Ranking(self.docs, self._scores + lift * self._tiers).best(ids, k)

    def tiers(self, docs: Array) -> Array:
        """Returns 0 for a document that is not promoted."""
        places = self.docs[:-1].searchsorted(docs)
        return np.asarray(self._tiers[places] * (self.docs[places] == docs))

    def parts(self, doc: int, lift: float) -> list[ScorePart]:
        return [
            ScorePart(own.name, grade * step * lift, own.in_words(grade))
            for own, step in zip(self._promotions, self._steps, strict=True)
            for grade in own.grades[own.docs == doc].tolist()
        ]


def lift_over(scores: Array) -> float:
    """Returns more than any two scores differ by, given the best. None is under -1."""
    return 2 + float(scores.max(initial=0))


class Promoted:
    """Stands on a scorer. The hybrid score and the reranker add their own lifts."""

    def __init__(self, first: Scorer, leaders: Sequence[Leaders | None], ids: Array) -> None:
        self._first, self._leaders, self._ids = first, leaders, ids

    def top(self, queries: slice, k: int) -> Rankings:
        rankings = self._first.top(queries, k).split()
        for at, leaders in enumerate(self._leaders[queries]):
            if leaders:
                docs, scores = rankings[at]
                rankings[at] = led = leaders.top(self._ids, k, lift_over(scores))
                if len(led.docs) < k:
                    is_other = leaders.tiers(docs) == 0
                    both = zip(led, (docs[is_other], scores[is_other]), strict=True)
                    rankings[at] = Ranking(*map(np.concatenate, both)).head(k)
        return Rankings.join(rankings)

    def matches(self, query: int) -> Array:
        docs, leaders = self._first.matches(query), self._leaders[query]
        return with_few(docs, set_of(leaders.docs)) if leaders else docs

    def scores(self, query: int, docs: Array) -> Array:
        scores, leaders = self._first.scores(query, docs), self._leaders[query]
        return scores + self._lift(query) * leaders.tiers(docs) if leaders else scores

    def breakdown(self, query: int, doc: int) -> ScoreBreakdown:
        breakdown, leaders = self._first.breakdown(query, doc), self._leaders[query]
        if not leaders:
            return breakdown
        lifts = leaders.parts(doc, self._lift(query))
        return (
            breakdown._replace(parts=breakdown.parts + lifts, absence=None) if lifts else breakdown
        )

    def _lift(self, query: int) -> float:
        return lift_over(self._first.top(slice(query, query + 1), 1).scores)
