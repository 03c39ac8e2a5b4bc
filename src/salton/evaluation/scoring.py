"""Every system's score by every metric on every query, and their summaries."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, islice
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


class Missed(TypedDict):
    id: str
    query: str
    relevant: int  # the documents that are labelled so
    found_by: list[str]  # the other systems that do have a relevant hit


class Scores:
    """The first metric is the main one."""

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
        self._main, self._cutoff = str(metrics[0]), metrics[0].cutoff
        self._table = {
            name: {str(m): scores(run, m) for m in metrics} for name, run in runs.items()
        }

    def means(self, among: slice | list[int] = slice(None)) -> Figures:
        return self._each(lambda scores: float(scores[among].mean()))

    def intervals(self) -> dict[str, dict[str, list[float]]]:
        return self._each(mean_interval)

    def per_query(self) -> dict[str, dict[str, dict[str, float]]]:
        return self._each(lambda scores: dict(zip(self._queries, scores.tolist(), strict=True)))

    def best(self, among: Sequence[str]) -> str:
        """Returns the system with the highest mean by the main metric, or the first of equals."""
        return max(among, key=lambda name: round(self._table[name][self._main].mean(), 12))

    def comparisons(self, against: str, picked_from: Sequence[str] = ()) -> list[Comparison]:
        """The p-values of each metric are corrected together.

        If `against` was picked for its scores, any pair of the systems that it was picked from
        could have been reported, so the correction counts those pairs too.
        """
        table, comparisons = self._table, []
        others = [name for name in table if name != against]
        unreported = [pair for pair in combinations(picked_from, 2) if against not in pair]
        pairs = [*((name, against) for name in others), *unreported]
        for metric in table[against]:
            found = [paired_difference(table[a][metric], table[b][metric]) for a, b in pairs]
            corrected = holm([difference["p"] for difference in found])
            comparisons += [
                Comparison(
                    system=name,
                    against=against,
                    metric=metric,
                    **difference,
                    corrected_p=p,
                    significant=p < LEVEL,
                )
                for name, difference, p in zip(others, found, corrected, strict=False)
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

    def worst(self, system: str, get: Callable[[str], Any]) -> list[Worst]:
        """Returns the answerable queries on which the system does worst."""
        own = self._table[system][self._main]
        order = np.argsort(own, kind="stable").tolist()
        failing = (n for n in order if own[n] < 1 and self._judgements.relevant(self._queries[n]))
        return [self._reviewed(system, number, get) for number in islice(failing, _WORST)]

    def missed(self, system: str) -> list[Missed]:
        """Returns the queries with no relevant hit among those that the main metric reads."""
        missed = []
        for query in self._queries:
            relevant = set(self._judgements.relevant(query))
            found_by = [
                name
                for name, run in self._runs.items()
                if not relevant.isdisjoint(islice(run.get(query, ()), self._cutoff))
            ]
            if system not in found_by:
                text = self._judgements.texts.get(query, "")
                missed.append(
                    Missed(id=query, query=text, relevant=len(relevant), found_by=found_by)
                )
        return missed

    def _reviewed(self, system: str, number: int, get: Callable[[str], Any]) -> Worst:
        query = self._queries[number]
        grades = self._judgements.qrels[query]
        ranks = {doc: rank for rank, doc in enumerate(self._runs[system].get(query, ()), 1)}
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
