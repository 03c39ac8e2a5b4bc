"""The hits of labelled queries as one table: a row for each, with its evidence and its label."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from salton.evaluation.about import title_of
from salton.evaluation.inputs.judgements import Judgements
from salton.evaluation.target import LearningTarget
from salton.kernels.arrays import Array
from salton.types.results import Results
from salton.types.space import Vectors

_GROUP = 32  # Progress is reported after this many queries.
_FOR_REVIEW = 20


class Mistake(TypedDict):
    query_id: str
    query: str
    id: str
    title: str
    rank: int
    grade: int | None  # None if it is unjudged
    probability: float


class LabelledHits:
    def __init__(
        self,
        index: LearningTarget,
        judgements: Judgements,
        queries: Sequence[str],
        vectors: Vectors | None,
        search: Mapping[str, Any],
        progress: Callable[[int, int | None], object] | None,
    ) -> None:
        texts = [judgements.texts[query] for query in queries]

        def vectors_in(group: slice) -> Vectors | None:
            return vectors and Vectors(vectors.values[group], vectors.model)

        self.plan = index.plan(texts[:1], vectors_in(slice(1)), search)
        self.k = self.plan.request.k
        found: list[Results] = []
        for start in range(0, len(queries), _GROUP):
            group = slice(start, start + _GROUP)
            found += index.search_many(texts[group], vectors_in(group), search, with_evidence=True)
            if progress:
                progress(len(found), len(queries))

        self._ids, self._found = queries, found
        self._rows = [(n, at) for n, results in enumerate(found) for at in range(len(results))]
        self._grades = [
            judgements.qrels.get(queries[n], {}).get(found[n].ids[at]) for n, at in self._rows
        ]
        self.queries = np.array([number for number, _ in self._rows], np.int64)
        self.is_first = np.array([at == 0 for _, at in self._rows], np.bool_)
        level = judgements.relevance_level
        self.relevant = np.array([(grade or 0) >= level for grade in self._grades], np.bool_)
        self.unjudged = self._grades.count(None) / (len(self._grades) or 1)
        each = [results.evidence for results in found if results.evidence]
        names = each[0] if each else ()
        self.evidence = {name: np.concatenate([own[name] for own in each]) for name in names}

    def having(self, rows: Array) -> Array:
        """Returns whether each query has one of these hits."""
        return np.bincount(self.queries[rows], minlength=len(self._ids)) > 0

    def for_review(self, wrong: Array, probabilities: Array) -> list[Mistake]:
        """Returns the mistakes whose probability is furthest from their label."""
        rows = np.flatnonzero(wrong)
        order = np.argsort(-abs(probabilities - self.relevant)[rows], kind="stable")
        return [self._mistake(row, probabilities[row]) for row in rows[order[:_FOR_REVIEW]]]

    def _mistake(self, row: int, probability: float) -> Mistake:
        number, at = self._rows[row]
        results = self._found[number]
        return Mistake(
            query_id=self._ids[number],
            query=results.query,
            id=results.ids[at],
            title=title_of(results[at]),
            rank=at + 1,
            grade=self._grades[row],
            probability=float(probability),
        )
