"""What a sample of queries says about all the queries like them."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist
from typing import TypedDict

import numpy as np

from salton.evaluation import student
from salton.kernels.arrays import Array

LEVEL = 0.05
_ROUNDING = 1e-12


class Difference(TypedDict):
    """The difference of one system's scores from another's, on the same queries."""

    difference: float
    interval: list[float]
    p: float
    wins: int
    ties: int
    losses: int


def mean_interval(values: Array, least: float = 0) -> list[float]:
    """Returns Student's 95% interval for the mean of values that can lie from `least` to 1."""
    mean = float(values.mean())
    if np.ptp(values) > _ROUNDING:
        margin = student.critical_value(LEVEL, len(values) - 1) * _standard_error(values)
        low, high = mean - margin, mean + margin
    else:
        # Equal values would give an interval of no width. Instead, allow for the largest share
        # of other values that such a sample could have missed (Clopper and Pearson's bound).
        unseen = 1 - (LEVEL / 2) ** (1 / len(values))
        low, high = mean - unseen * (mean - least), mean + unseen * (1 - mean)
    return [float(max(low, least)), float(min(high, 1))]


def share_interval(count: int, total: int) -> list[float]:
    """Returns Wilson's 95% interval."""
    z = NormalDist().inv_cdf(1 - LEVEL / 2)
    middle, scale = count + z * z / 2, total + z * z
    margin = z * sqrt(count * (total - count) / total + z * z / 4)
    low, high = float((middle - margin) / scale), float((middle + margin) / scale)
    return [low if count else 0.0, high if count < total else 1.0]


def paired_difference(scores: Array, reference: Array) -> Difference:
    """Uses the two-sided paired t-test, or the sign test where all differences are equal."""
    differences = np.where(abs(scores - reference) > _ROUNDING, scores - reference, 0)
    wins, losses = int((differences > 0).sum()), int((differences < 0).sum())
    if np.ptp(differences) > _ROUNDING:
        t = float(differences.mean()) / _standard_error(differences)
        p = student.two_sided_p(t, len(differences) - 1)
    else:
        p = min(1.0, 2 * 0.5 ** (wins + losses))
    return Difference(
        difference=float(differences.mean()),
        interval=mean_interval(differences, least=-1),
        p=p,
        wins=wins,
        ties=len(differences) - wins - losses,
        losses=losses,
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Applies Holm's correction, which bounds the chance that any of several findings is false."""
    corrected, floor = [1.0] * len(p_values), 0.0
    for smaller, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[at] = floor = min(1.0, max(floor, (len(p_values) - smaller) * p_values[at]))
    return corrected


def _standard_error(values: Array) -> float:
    return float(values.std(ddof=1)) / sqrt(len(values))
