"""A fitted probability of relevance, and the searches that it is valid for."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from salton.arrays import Array
from salton.errors import CalibrationError
from salton.request import VECTOR_MODES, SearchRequest
from salton.store.snapshot import Snapshot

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
    snapshot: Snapshot, mode: str, request: SearchRequest, reranker: str | None
) -> dict[str, Any]:
    """What a calibration belongs to, besides its mode."""
    space = snapshot.space if mode in VECTOR_MODES else None
    analysis = snapshot.analysis
    return {
        **request.scoring(mode),
        **(asdict(space) if space else {}),
        "analyzer": f"{analysis.language}, Snowball {analysis.snowball}",
        "reranker": reranker,
    }


def calibration_for(
    snapshot: Snapshot, mode: str, request: SearchRequest, reranker: str | None
) -> tuple[Calibration | None, tuple[str, ...]]:
    """The calibration of a search, and notes on it. A search that abstains must have one."""
    name = calibration_name(mode, reranker is not None)
    if name not in snapshot.learned:
        if request.abstain:
            raise CalibrationError(f"abstain needs a {name}, and there is none; run calibrate")
        return None, ()
    calibration = Calibration(**snapshot.learned[name])
    if fault := _misfit(name, calibration, identity_of(snapshot, mode, request, reranker)):
        if request.abstain:
            raise CalibrationError(fault)
        return None, (f"no probabilities: {fault}",)
    if calibration.corpus_version == snapshot.corpus_version:
        return calibration, ()
    drift = (
        f"the corpus has drifted since the {name}: from version {calibration.corpus_version} with "
        f"{calibration.documents:,} documents to version {snapshot.corpus_version} with "
        f"{snapshot.count:,}; calibrate again if much has changed"
    )
    return calibration, (drift,)


def _misfit(name: str, calibration: Calibration, now: Mapping[str, Any]) -> str | None:
    if "query weight" in calibration.weights:
        return f"the {name} is from a release that favoured any short query; calibrate again"
    for setting, fitted in calibration.identity.items():
        if now.get(setting) != fitted:
            return (
                f"the {name} is for {setting} {fitted!r}, not {now.get(setting)!r}; "
                "search with that, or calibrate again"
            )
    return None
