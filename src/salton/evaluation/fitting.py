"""A logistic model of hits' evidence, a cut-off on it, and both tried on held-out queries."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from salton.arrays import Array
from salton.calibration import logistic

LEAST_KEPT = 10


class Fit(NamedTuple):
    intercept: float
    weights: dict[str, float]
    cutoff: float
    reach: float  # the highest precision that these hits support


class HeldOut(NamedTuple):
    """Each hit, as judged by a model and a cut-off that never saw its query."""

    probabilities: Array
    kept: Array


def fit(evidence: Mapping[str, Array], relevant: Array, precision: float | None) -> Fit:
    table = np.column_stack(list(evidence.values()))
    scaler = StandardScaler().fit(table)
    model = LogisticRegression(solver="newton-cholesky").fit(scaler.transform(table), relevant)
    slopes = model.coef_[0] / scaler.scale_
    intercept = float(model.intercept_[0] - slopes @ scaler.mean_)
    weights = dict(zip(evidence, slopes.tolist(), strict=True))
    probabilities = logistic(intercept, weights, evidence)
    return Fit(intercept, weights, *_cutoff(probabilities, relevant, precision))


def cross_validate(
    evidence: Mapping[str, Array], relevant: Array, folds: Array, precision: float | None
) -> HeldOut:
    probabilities, kept = np.zeros(len(folds)), np.zeros(len(folds), np.bool_)
    for fold in np.unique(folds):
        held = folds == fold
        fitted = fit({n: v[~held] for n, v in evidence.items()}, relevant[~held], precision)
        probabilities[held] = logistic(fitted.intercept, fitted.weights, evidence)[held]
        kept[held] = probabilities[held] >= fitted.cutoff
    return HeldOut(probabilities, kept)


def _cutoff(probabilities: Array, relevant: Array, precision: float | None) -> tuple[float, float]:
    """The lowest that gives the precision, or comes nearest; or that with the best F1."""
    order = np.argsort(-probabilities)
    falling = np.append(probabilities[order], 0)
    kept = np.arange(1, len(order) + 1)
    found = np.cumsum(relevant[order])
    can_cut = (falling[:-1] > falling[1:]) | (kept == len(kept))
    # A cut-off picked for its precision owes some of it to luck. Counting one more kept hit as
    # wrong takes out most of that optimism.
    supported = np.where(can_cut & (kept >= LEAST_KEPT), found / (kept + 1), 0)
    if precision is None:
        last = np.argmax(np.where(can_cut, found / (kept + found[-1]), 0))
    else:
        last = np.flatnonzero(supported >= min(precision, supported.max()))[-1]
    return float(falling[last : last + 2].mean()), float(supported.max())
