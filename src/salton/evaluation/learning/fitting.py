"""A logistic model of hits' evidence, a cut-off on it, and both tried on held-out queries."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array
from salton.types.learned import CEILING, Ranges, logistic

MIN_KEPT = 10
# A ceiling only scales other evidence, and the plain lead of a cosine rewards chance.
_UNWEIGHTED = (CEILING, "dense ahead of the second")
_MAX_STEPS, _TOLERANCE = 100, 1e-10


class Fit(NamedTuple):
    intercept: float
    weights: dict[str, float]
    ranges: Ranges
    cutoff: float
    reach: float  # the highest precision that these hits support


class HeldOut(NamedTuple):
    """What a model and a cut-off make of each hit, without having seen its query."""

    probabilities: Array
    kept: Array


def fit(evidence: Mapping[str, Array], relevant: Array, precision: float | None) -> Fit:
    """Better evidence never lowers a probability: a weight of the wrong sign is dropped."""
    names = [name for name in evidence if name not in _UNWEIGHTED]
    while True:
        table = np.array([evidence[name] for name in names]).reshape(-1, len(relevant)).T
        intercept, slopes = logistic_regression(table, relevant)
        signs = [-1 if name.endswith("behind the best") else 1 for name in names]
        strengths = signs * slopes * table.std(axis=0)
        if (strengths >= 0).all():
            break
        del names[strengths.argmin()]
    weights = dict(zip(names, slopes.tolist(), strict=True))
    ranges = {name: [float(own.min()), float(own.max())] for name, own in evidence.items()}
    probabilities = logistic(intercept, weights, ranges, evidence)
    return Fit(intercept, weights, ranges, *_cutoff(probabilities, relevant, precision))


def logistic_regression(table: Array, labels: Array) -> tuple[float, Array]:
    """Fits by Newton's method, with a unit L2 penalty on the slopes of standard scores."""
    means, scales = table.mean(axis=0), table.std(axis=0)
    scales[scales < 1e-12] = 1
    design = np.column_stack([np.ones(len(table)), (table - means) / scales])
    penalty = np.append(0.0, np.ones(table.shape[1]))  # The intercept is free.

    def loss(weights: Array) -> float:
        log_odds = design @ weights
        return float(
            np.sum(np.logaddexp(0, log_odds) - labels * log_odds) + penalty @ weights**2 / 2
        )

    weights = np.zeros(len(penalty))
    for _ in range(_MAX_STEPS):
        chances = np.exp(-np.logaddexp(0, -design @ weights))
        gradient = design.T @ (chances - labels) + penalty * weights
        hessian = (design.T * (chances * (1 - chances))) @ design + np.diag(penalty + _TOLERANCE)
        step = np.linalg.solve(hessian, gradient)
        while loss(weights - step) > loss(weights) and abs(step).max() > _TOLERANCE:
            step /= 2
        weights -= step
        if abs(step).max() <= _TOLERANCE:
            break
    slopes = weights[1:] / scales
    return float(weights[0] - slopes @ means), slopes


def cross_validate(
    evidence: Mapping[str, Array], relevant: Array, folds: Array, precision: float | None
) -> HeldOut:
    probabilities, kept = np.zeros(len(folds)), np.zeros(len(folds), np.bool_)
    for fold in np.unique(folds):
        held = folds == fold
        fitted = fit({n: v[~held] for n, v in evidence.items()}, relevant[~held], precision)
        own = {name: values[held] for name, values in evidence.items()}
        probabilities[held] = logistic(fitted.intercept, fitted.weights, fitted.ranges, own)
        kept[held] = probabilities[held] >= fitted.cutoff
    return HeldOut(probabilities, kept)


def _cutoff(probabilities: Array, relevant: Array, precision: float | None) -> tuple[float, float]:
    """Returns the lowest cut-off that reaches or nears the precision, or that with the best F1."""
    order = np.argsort(-probabilities)
    falling = np.append(probabilities[order], 0)
    kept = np.arange(1, len(order) + 1)
    found = np.cumsum(relevant[order])
    can_cut = (falling[:-1] > falling[1:]) | (kept == len(kept))
    # A cut-off picked for its precision owes some of it to luck. Counting one more kept hit as
    # wrong takes out most of that optimism.
    supported = np.where(can_cut & (kept >= MIN_KEPT), found / (kept + 1), 0)
    if precision is None:
        last = np.argmax(np.where(can_cut, found / (kept + found[-1]), 0))
    else:
        last = np.flatnonzero(supported >= min(precision, supported.max()))[-1]
    return float(falling[last : last + 2].mean()), float(supported.max())
