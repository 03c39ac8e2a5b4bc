"""Learns a factor for each part of the hybrid score, as ListNet does (Cao and others, 2007).

The softmax of a query's candidates should fall on the relevant ones. A prior holds each factor
near 1, so that a few labels move it little.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array
from salton.types.request import PARTS
from salton.types.weights import MAX_WEIGHT

_PRIOR_SPREAD = 0.7
_STEPS = 25
_DAMPING = 0.5  # A whole step of Newton's can overshoot where the softmax is saturated.


class Example(NamedTuple):
    parts: Array  # a row for each candidate, and a column for each of PARTS
    grades: Array


def fitted_factors(examples: Sequence[Example]) -> dict[str, float]:
    """Returns those that differ from 1."""
    useful = [own for own in examples if own.grades.any()]
    sums = [Example(own.parts.sum(axis=1, keepdims=True), own.grades) for own in useful]
    (scale,) = _fit(sums, np.array([0.1]), 1.0)
    if scale <= 0:
        return {}
    weights = _fit(useful, np.full(len(PARTS), scale), _PRIOR_SPREAD * scale)
    factors = np.clip(weights / scale, 0, MAX_WEIGHT).round(2).tolist()
    return {name: factor for name, factor in zip(PARTS, factors, strict=True) if factor != 1}


def _fit(examples: Sequence[Example], prior: Array, spread: float) -> Array:
    weights = prior.copy()
    for _ in range(_STEPS):
        gradient, hessian = (weights - prior) / spread**2, np.eye(len(prior)) / spread**2
        for parts, grades in examples:
            scores = parts @ weights
            chances = np.exp(scores - scores.max())
            chances /= chances.sum()
            centred = parts - chances @ parts
            gradient -= grades @ centred / grades.sum()
            hessian += centred.T * chances @ centred
        weights = np.maximum(weights - _DAMPING * np.linalg.solve(hessian, gradient), 0)
    return weights
