"""Raises scores by a number or by recency: score · (1 + Σ weight · level).

A field's *level* runs from 0 to 1, and is a half at its *pivot*. These are the saturation and
distance functions of Lucene's feature queries.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from salton.errors import InputError
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array
from salton.kernels.top_k import Ranking, Rankings
from salton.query.columns import MOMENTS, NUMBERS, Columns, kinds_of, scalar_field
from salton.runtime.budget import spend
from salton.search.retrievers import ScoreBreakdown, Scorer, ranking_of
from salton.search.scorers import Scorers
from salton.types.explanation import ScorePart
from salton.types.request import SearchRequest

_SECONDS_A_DAY = 86_400
_FIRST_DEPTH, _DEEPER = 4, 8


class _Feature(NamedTuple):
    values: Array  # each document's number, or its age in days; NaN if it has none
    median: float
    is_age: bool

    @property
    def nbytes(self) -> int:
        return self.values.nbytes


class Boost(NamedTuple):
    name: str
    weight: float  # Under 0, it favours low numbers and old dates.
    pivot: float
    feature: _Feature

    def shares(self, docs: Array) -> Array:
        falling = self.pivot / (self.pivot + self.feature.values[docs])
        levels = falling if self.feature.is_age == (self.weight > 0) else 1 - falling
        return np.asarray(abs(self.weight) * np.nan_to_num(levels))

    def in_words(self, docs: Array, at: int) -> str:
        value, unit = self.feature.values[docs[at]], " days" * self.feature.is_age
        if np.isnan(value):
            return "it has no value"
        (share,), what = self.shares(docs[at : at + 1]), "age" if unit else "value"
        return (
            f"{what} {value:g}{unit}, pivot {self.pivot:g}: level "
            f"{share / abs(self.weight):.4f} × {abs(self.weight):g} × the score"
        )


class Boosts:
    FORMULA = "; each boost adds its share of that"

    def __init__(self, scorers: Scorers, request: SearchRequest) -> None:
        self._each, today = [], int(time.time()) // _SECONDS_A_DAY
        for field, weight in (request.boost or {}).items():
            name = scalar_field(scorers.snapshot, field, "boost by")
            feature = scorers.derived.get_or_compute(
                ("boost", name, today), partial(_feature, scorers.snapshot, name, today)
            )
            pivot = (request.pivot or {}).get(field, feature.median)
            self._each += [Boost(name, weight, pivot, feature)] * bool(weight)
        self.largest_factor = 1 + sum(abs(boost.weight) for boost in self._each)

    def parts(self, docs: Array, scores: Array) -> dict[str, tuple[Array, Callable[[int], str]]]:
        """Returns what each boost adds to each score, with its arithmetic."""
        gains = np.maximum(scores, 0)
        return {
            f"boost by {boost.name}": (gains * boost.shares(docs), partial(boost.in_words, docs))
            for boost in self._each
        }

    def applied(self, docs: Array, scores: Array) -> Array:
        return sum((added for added, _ in self.parts(docs, scores).values()), scores)


def _feature(snapshot: Snapshot, name: str, today: int) -> _Feature:
    """Ages count from the newest date that is not in the future, so old collections differ too."""
    columns = Columns(snapshot, [reader.segment for reader in snapshot.readers])
    kinds, values = kinds_of(snapshot, name), np.full(columns.size, np.nan)
    numbers, moments = ([kind for kind in kinds if kind in own] for own in (NUMBERS, MOMENTS))
    if kinds and not (numbers or moments):
        raise InputError(f"cannot boost by {name!r}, which holds neither numbers nor dates")
    for kind in numbers or moments:
        own = columns.values(name, kind)
        own = own if numbers else own.cast(pa.timestamp("us")).cast(pa.int64())
        values = np.fmax(values, own.cast(pa.float64(), safe=False).to_numpy())
    live = snapshot.live_mask()
    if not numbers:
        days = values / (1e6 * _SECONDS_A_DAY)
        values = days.max(initial=-np.inf, where=live & (days < today + 1)) - days
    values = np.maximum(values, 0)
    counted = values[live & (values > 0) & (values < np.inf)]
    return _Feature(values, float(np.median(counted)) if len(counted) else 1.0, not numbers)


class Boosted:
    """Stands on a scorer, and asks it for more documents until no other could be among the best."""

    def __init__(self, first: Scorer, boosts: Boosts, scorers: Scorers, queries: int) -> None:
        self._first, self._boosts, self._numbers = first, boosts, range(queries)
        self._ids, self._documents = scorers.ids, scorers.snapshot.count
        self.matches, self.shares, self.ceiling = first.matches, first.shares, first.ceiling

    def top(self, queries: slice, k: int) -> Rankings:
        return Rankings.join([self._top(query, k) for query in self._numbers[queries]])

    def scores(self, query: int, docs: Array) -> Array:
        return self._boosts.applied(docs, self._first.scores(query, docs))

    def breakdown(self, query: int, doc: int) -> ScoreBreakdown:
        own = self._first.breakdown(query, doc)
        added = self._boosts.parts(np.array([doc]), np.array([own.score])).items()
        parts = [ScorePart(name, float(gains[0]), words(0)) for name, (gains, words) in added]
        return own._replace(formula=own.formula + Boosts.FORMULA, parts=own.parts + parts)

    def _top(self, query: int, k: int) -> Ranking:
        depth = _FIRST_DEPTH * k
        while True:
            spend()
            docs, scores = ranking_of(self._first, query, min(depth, self._documents))
            best = Ranking(docs, self._boosts.applied(docs, scores)).best(self._ids, k)
            if len(docs) < depth:
                return best
            if best.scores[-1] > max(scores[-1], scores[-1] * self._boosts.largest_factor):
                return best
            depth *= _DEEPER
