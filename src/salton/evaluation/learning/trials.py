"""The labelled queries, searched under one setting after another."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from salton.evaluation.inputs.judgements import Judgements
from salton.evaluation.learning.part_weights import Example, fitted_factors
from salton.evaluation.metrics import Metric
from salton.evaluation.options import WHOLE_RUN, TuneOptions
from salton.evaluation.target import LearningTarget
from salton.kernels.arrays import Array
from salton.types.space import Vectors
from salton.types.weights import Weights


class WeightOf(NamedTuple):
    field: str


class FactorOf(NamedTuple):
    part: str
    of: str = "hybrid"  # It keeps this from being equal to the weight of a field of the same name.


Setting = str | WeightOf | FactorOf  # A string is an option's name.
Settings = dict[Setting, Any]


def options_of(settings: Settings, usual: Weights) -> dict[str, Any]:
    """Returns settings as a search takes them. Weights that are the `usual` ones are left out."""
    options = {name: value for name, value in settings.items() if isinstance(name, str)}
    weights = {name.field: value for name, value in settings.items() if isinstance(name, WeightOf)}
    weights = {field: weight for field, weight in weights.items() if weight != usual.get(field)}
    factors = {name.part: value for name, value in settings.items() if isinstance(name, FactorOf)}
    mappings = {"weights": weights, "part_weights": factors}
    return options | {name: mapping for name, mapping in mappings.items() if mapping}


class Trials:
    """The queries are embedded once, and each setting is searched once."""

    def __init__(
        self,
        index: LearningTarget,
        judgements: Judgements,
        queries: Sequence[str],
        metric: Metric,
        options: TuneOptions,
        search: Mapping[str, Any],
    ) -> None:
        texts = [judgements.texts[query] for query in queries]
        given = judgements.vectors_of(queries, options.vectors)
        plan = index.plan(texts, given, search)
        self.mode, self.depth = plan.mode, metric.cutoff or WHOLE_RUN
        # A query that the model cannot read has no vector to pass on, and scores 0.
        self._active = [number for number in range(len(texts)) if number not in plan.skipped]
        self._texts = [texts[number] for number in self._active]
        self._vectors = None
        if plan.vectors is not None and (space := index.corpus.info()["model"]):
            self._vectors = Vectors(plan.vectors[self._active], space["model"])
        self._labels = [judgements.qrels[query] for query in queries]
        # An earlier tuning's factors must not lie under the ones that are tried.
        self._search = {**search, "k": self.depth, "part_weights": {}}
        self._index, self._metric, self._options = index, metric, options
        self._known: dict[frozenset[tuple[Setting, Any]], tuple[Array, float]] = {}
        self._examples: dict[frozenset[tuple[Setting, Any]], dict[int, Example]] = {}

    def scores(self, settings: Settings) -> Array:
        """Returns the metric, for each query."""
        return self._tried(settings)[0]

    def unjudged(self, settings: Settings) -> float:
        """Returns the share of the hits that have no label."""
        return self._tried(settings)[1]

    def learnt(self, settings: Settings, among: Array) -> Settings:
        """Returns the settings with factors for the hybrid's parts, fitted to some queries."""
        if (key := frozenset(settings.items())) not in self._examples:
            options = self._search | options_of(settings, {})
            found = self._index.fused_parts(self._texts, self._vectors, options)
            self._examples[key] = {
                number: Example(parts, self._grades(number, ids))
                for number, (ids, parts) in zip(self._active, found, strict=True)
            }
        examples = [own for number, own in self._examples[key].items() if among[number]]
        return settings | {
            FactorOf(part): factor for part, factor in fitted_factors(examples).items()
        }

    def __len__(self) -> int:
        return len(self._known)

    def _grades(self, query: int, ids: list[str]) -> Array:
        grades = np.array([self._labels[query].get(id, 0) for id in ids], np.float64)
        return np.asarray(grades * (grades >= self._options.relevance_level))

    def _tried(self, settings: Settings) -> tuple[Array, float]:
        if (key := frozenset(settings.items())) not in self._known:
            options = self._search | options_of(settings, {})
            found = self._index.search_many(self._texts, self._vectors, options)
            scores, unjudged = np.zeros(len(self._labels)), 0
            for number, results in zip(self._active, found, strict=True):
                labels = self._labels[number]
                scores[number] = self._metric.of(results.ids, labels, self._options.relevance_level)
                unjudged += sum(id not in labels for id in results.ids)
            self._known[key] = scores, unjudged / (sum(map(len, found)) or 1)
            if self._options.progress:
                self._options.progress(len(self), None)
        return self._known[key]
