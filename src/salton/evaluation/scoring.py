"""Every system's score by every metric on every query, and their summaries."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any, TypedDict

import numpy as np

from salton.evaluation.about import title_of
from salton.evaluation.inputs.judgements import Judgements
from salton.evaluation.inputs.runs import Run
from salton.evaluation.metrics import Metric
from salton.evaluation.significance import LEVEL, Difference, holm, mean_interval, paired_difference
from salton.kernels.arrays import Array

Figures = dict[str, dict[str, float]]  # by system and metric

_WORST = 10
_DOCUMENTS_SHOWN = 3


class Comparison(Difference):
    system: str
    against: str
    metric: str
    corrected_p: float
    significant: bool


class Tagged(TypedDict):
    queries: int
    systems: Figures


class Shown(TypedDict):
    id: str
    title: str
    rank: int | None
    grade: int | None


class Worst(TypedDict):
    id: str
    query: str
    scores: dict[str, float]  # by system
    hits: list[Shown]
    relevant: list[Shown]


class Scores:
    """The first system is the one that others are compared with, and the first metric the main."""

    def __init__(
        self,
        runs: Mapping[str, Run],
        judgements: Judgements,
        queries: Sequence[str],
        metrics: Sequence[Metric],
    ) -> None:
        def scores(run: Run, metric: Metric) -> Array:
            level, qrels = judgements.relevance_level, judgements.qrels
            return np.array([metric.of(run.get(q, ()), qrels[q], level) for q in queries])

        self._runs, self._judgements, self._queries = runs, judgements, queries
        self._first, self._main = next(iter(runs)), str(metrics[0])
        self._table = {
            name: {str(m): scores(run, m) for m in metrics} for name, run in runs.items()
        }

    def means(self, among: slice | list[int] = slice(None)) -> Figures:
        return self._each(lambda scores: float(scores[among].mean()))

    def intervals(self) -> dict[str, dict[str, list[float]]]:
        return self._each(mean_interval)

    def per_query(self) -> dict[str, dict[str, dict[str, float]]]:
        return self._each(lambda scores: dict(zip(self._queries, scores.tolist(), strict=True)))

    def comparisons(self) -> list[Comparison]:
        """The p-values of each metric are corrected together."""
        first, *others = self._table
        comparisons = []
        for metric, reference in self._table[first].items():
            found = [paired_difference(self._table[name][metric], reference) for name in others]
            corrected = holm([difference["p"] for difference in found])
            comparisons += [
                Comparison(
                    system=name,
                    against=first,
                    metric=metric,
                    **difference,
                    corrected_p=p,
                    significant=p < LEVEL,
                )
                for name, difference, p in zip(others, found, corrected, strict=True)
            ]
        return comparisons

    def by_tag(self) -> dict[str, Tagged]:
        members: dict[str, list[int]] = {}
        for number, query in enumerate(self._queries):
            for tag in self._judgements.tags.get(query, ()):
                members.setdefault(tag, []).append(number)
        return {
            tag: Tagged(queries=len(among), systems=self.means(among))
            for tag, among in sorted(members.items())
        }

    def worst(self, get: Callable[[str], Any]) -> list[Worst]:
        """Returns the answerable queries on which the first system does worst."""
        own = self._table[self._first][self._main]
        order = np.argsort(own, kind="stable").tolist()
        failing = (n for n in order if own[n] < 1 and self._judgements.relevant(self._queries[n]))
        return [self._reviewed(number, get) for number in islice(failing, _WORST)]

    def _reviewed(self, number: int, get: Callable[[str], Any]) -> Worst:
        query = self._queries[number]
        grades = self._judgements.qrels[query]
        ranks = {doc: rank for rank, doc in enumerate(self._runs[self._first].get(query, ()), 1)}
        relevant = sorted(self._judgements.relevant(query), key=lambda doc: -grades[doc])

        def shown(docs: list[str]) -> list[Shown]:
            return [
                Shown(id=doc, title=title_of(get(doc)), rank=ranks.get(doc), grade=grades.get(doc))
                for doc in docs[:_DOCUMENTS_SHOWN]
            ]

        return Worst(
            id=query,
            query=self._judgements.texts.get(query, ""),
            scores={name: float(own[self._main][number]) for name, own in self._table.items()},
            hits=shown(list(ranks)),
            relevant=shown(relevant),
        )

    def _each(self, summary: Callable[[Array], Any]) -> dict[str, dict[str, Any]]:
        return {
            name: {metric: summary(scores) for metric, scores in own.items()}
            for name, own in self._table.items()
        }
