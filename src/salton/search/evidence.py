"""Finds the calibration of a search, and the evidence that it weighs for each hit.

All of it is raw: a score that is scaled within its query cannot say that no answer exists. It
depends on the query, the document and the corpus alone, and not on k, the page or the filter.

Saved calibrations refer to evidence by name, so a name must keep its meaning.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from salton.errors import CalibrationError
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array
from salton.search.pipeline import Pipeline
from salton.search.planner import Plan
from salton.search.retrievers import ranking_of
from salton.search.rewriting.query import Query
from salton.types.learned import CEILING, Calibration, calibration_name, identity_of

_CONTEXT = 10


def evidence_of(pipeline: Pipeline, plain: Pipeline, query: int, docs: Array) -> dict[str, Array]:
    """Returns each kind of evidence by its name, as a number for each document."""
    mode, evidence = pipeline.plan.mode, {}
    for side in ("bm25", "dense") if mode == "hybrid" else (mode,):
        scorer = plain.scorer(side)
        ceiling = scorer.ceiling(query) or 1.0
        best = np.zeros(_CONTEXT)
        found = ranking_of(scorer, query, min(_CONTEXT, pipeline.scorers.snapshot.count)).scores
        best[: len(found)] = found / ceiling
        own = np.maximum(scorer.scores(query, docs), 0) / ceiling
        lead = np.maximum(own - best[1], 0)
        evidence[side] = own
        evidence[f"{side} behind the best"] = best[0] - own
        evidence[f"{side} ahead of the second"] = lead
        evidence[f"{side} above the tenth"] = own - best[-1]
        if side == "dense":
            # Among documents that are all unlike the query, one leads by chance.
            evidence["dense lead by its score"] = lead * own
        if side in ("bm25", "boolean"):
            evidence[f"{side} in full"] = np.log1p(own * ceiling)
            evidence[CEILING] = np.full(len(docs), ceiling)
    if pipeline.reranked:
        evidence["cross-encoder"] = pipeline.reranked.logits(query, docs)
    return evidence


def probabilities_of(calibration: Calibration, evidence: dict[str, Array], query: Query) -> Array:
    """A hit of a corrected query is relevant only if the correction is right."""
    return calibration.probabilities(evidence) * (query.confidence or 1)


def calibration_for(snapshot: Snapshot, plan: Plan) -> tuple[Calibration | None, tuple[str, ...]]:
    """Returns the calibration of a search, and notes on it.

    A search that abstains must have one.
    """
    request, reranker = plan.request, plan.reranker.identity if plan.reranker else None
    name = calibration_name(plan.mode, reranker is not None)
    if name not in snapshot.learned:
        if request.abstain:
            raise CalibrationError(f"abstain needs a {name}, and there is none; run calibrate")
        return None, ()
    calibration = Calibration(**snapshot.learned[name])
    space = vars(snapshot.space) if snapshot.space else None
    now = identity_of(
        space, vars(snapshot.analysis), plan.mode, request, reranker, snapshot.weights
    )
    if fault := _misfit(name, calibration, now):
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
