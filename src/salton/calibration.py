"""A fitted probability of relevance, and the searches that it is valid for."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from salton.arrays import Array
from salton.errors import CalibrationError
from salton.request import VECTOR_MODES, SearchRequest
from salton.store.snapshot import Snapshot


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

    def probabilities(self, evidence: Mapping[str, Array]) -> Array:
        return logistic(self.intercept, self.weights, evidence)

    def refusal(self, probabilities: Array) -> str:
        if not len(probabilities):
            return "no good match: nothing matches at all"
        return (
            f"no good match: the likeliest hit has probability {probabilities.max():.3f}, under "
            f"the cut-off of {self.cutoff:.3f} for {self.target}"
        )


def logistic(
    intercept: float, weights: Mapping[str, float], evidence: Mapping[str, Array]
) -> Array:
    log_odds = intercept + sum(weight * evidence[name] for name, weight in weights.items())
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
    now = identity_of(snapshot, mode, request, reranker)
    for setting, fitted in calibration.identity.items():
        if now.get(setting) != fitted:
            fault = (
                f"the {name} is for {setting} {fitted!r}, not {now.get(setting)!r}; "
                "search with that, or calibrate again"
            )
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
