"""What `calibrate` and `tune` save in an index, and the searches that it is valid for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from salton.types.request import VECTOR_MODES, SearchRequest
from salton.types.weights import Weights

Array = NDArray[Any]

# The most that a query could score by BM25. It has no weight: alone, it says nothing of a hit.
CEILING = "ceiling"
_KEYWORD_SIDES = ("bm25", "boolean")

Ranges = Mapping[str, Sequence[float]]  # the least and the most of each evidence that was fitted


@dataclass(frozen=True)
class Calibration:
    """A logistic model of a hit's evidence, as the manifest stores it."""

    identity: dict[str, Any]
    corpus_version: int
    documents: int
    intercept: float
    weights: dict[str, float]  # by the name of the evidence
    cutoff: float
    target: str  # what the cut-off was chosen for, in words
    ranges: Ranges = field(default_factory=dict)

    def probabilities(self, evidence: Mapping[str, Array]) -> Array:
        return logistic(self.intercept, self.weights, self.ranges, evidence)

    def refusal(self, probabilities: Array) -> str:
        if not len(probabilities):
            return "no good match: nothing matches at all"
        return (
            f"no good match: the likeliest hit has probability {probabilities.max():.3f}, under "
            f"the cut-off of {self.cutoff:.3f} for {self.target}"
        )


def logistic(
    intercept: float, weights: Mapping[str, float], ranges: Ranges, evidence: Mapping[str, Array]
) -> Array:
    """Evidence outside its fitted range may lower a probability, and never raises one."""
    # One matching word is a large share of a short query's ceiling. So for a query that is shorter
    # than any that was fitted, shares are taken of the least ceiling that was.
    shrinking = np.minimum(1, evidence[CEILING] / ranges[CEILING][0]) if CEILING in ranges else 1
    log_odds = np.full(len(next(iter(evidence.values()))), intercept)
    for name, weight in weights.items():
        value = known = evidence[name]
        if name.startswith(_KEYWORD_SIDES) and not name.endswith("in full"):
            known = value * shrinking
        if name in ranges:
            low, high = ranges[name]
            known = np.clip(known, low, high)
        log_odds += np.minimum(weight * value, weight * known)
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def calibration_name(mode: str, is_reranked: bool) -> str:
    """An index keeps one for each mode, and one for each mode reranked."""
    return f"calibration of {mode}" + " reranked" * is_reranked


def identity_of(
    space: Mapping[str, Any] | None,
    analysis: Mapping[str, Any],
    mode: str,
    request: SearchRequest,
    reranker: str | None,
    searchable: Weights,
) -> dict[str, Any]:
    """Returns what a calibration belongs to, besides its mode."""
    weights = request.field_weights(searchable)
    space = space if mode in VECTOR_MODES else None
    return {
        **request.scoring(mode),
        **({} if mode == "dense" else {"weights": weights}),
        **(space or {}),
        "analyzer": f"{analysis['language']}, Snowball {analysis['snowball']}",
        "reranker": reranker,
    }


def tuning_name(mode: str) -> str:
    return f"tuning of {mode}"


def tuned_settings(
    learned: Mapping[str, Any], space: Mapping[str, Any] | None, searchable: Weights, mode: str
) -> dict[str, Any]:
    """Settings that were tuned with one model say nothing of another.

    A tuned weight lapses once the index's own weight of that field changes.
    """
    tuning = learned.get(tuning_name(mode), {})
    fits = mode != "hybrid" or tuning.get("space") == space
    settings = dict(tuning.get("settings", {})) if fits else {}
    tuned = settings.pop("weights", {}).items()
    weights = {f: weight for f, weight in tuned if searchable.get(f) == tuning["searchable"][f]}
    return settings | ({"weights": weights} if weights else {})
