"""How well held-out probabilities and decisions agree with the labels."""

from typing import TypedDict

import numpy as np

from salton.evaluation.learning.fitting import HeldOut
from salton.evaluation.significance import share_interval
from salton.kernels.arrays import Array

_BINS = 10
_THRESHOLDS = 50


class Point(TypedDict):
    threshold: float
    kept: int
    precision: float
    recall: float


class Bin(TypedDict):
    hits: int
    probability: float  # their mean
    relevant: float  # their share
    interval: list[float]


class Quality(TypedDict):
    hits: int
    relevant: int
    kept: int
    precision: float
    precision_interval: list[float]
    recall: float  # of the relevant hits
    f1: float
    brier: float
    brier_of_base_rate: float
    ece: float
    ece_of_first_hits: float  # Most other hits are plainly wrong, which flatters `ece`.
    curve: list[Point]
    reliability: list[Bin]


def quality_of(held: HeldOut, relevant: Array, is_first: Array) -> Quality:
    probabilities, kept = held
    found, count = int(relevant[kept].sum()), int(kept.sum())
    bins = _bins(probabilities, relevant)
    return Quality(
        hits=len(relevant),
        relevant=int(relevant.sum()),
        kept=count,
        precision=found / (count or 1),
        precision_interval=share_interval(found, count) if count else [0.0, 1.0],
        recall=found / int(relevant.sum()),
        f1=2 * found / (count + int(relevant.sum())),
        brier=float(np.mean((probabilities - relevant) ** 2)),
        brier_of_base_rate=float(relevant.var()),
        ece=_expected_error(bins),
        ece_of_first_hits=_expected_error(_bins(probabilities[is_first], relevant[is_first])),
        curve=_curve(probabilities, relevant),
        reliability=bins,
    )


def _expected_error(bins: list[Bin]) -> float:
    gaps = [abs(each["probability"] - each["relevant"]) for each in bins]
    return float(np.average(gaps, weights=[each["hits"] for each in bins]))


def _curve(probabilities: Array, relevant: Array) -> list[Point]:
    thresholds = (step / _THRESHOLDS for step in range(_THRESHOLDS))
    return [
        Point(
            threshold=threshold,
            kept=len(own),
            precision=float(own.mean()),
            recall=float(own.sum() / relevant.sum()),
        )
        for threshold in thresholds
        if len(own := relevant[probabilities >= threshold])
    ]


def _bins(probabilities: Array, relevant: Array) -> list[Bin]:
    numbers = np.minimum((probabilities * _BINS).astype(int), _BINS - 1)
    return [
        Bin(
            hits=int(within.sum()),
            probability=float(probabilities[within].mean()),
            relevant=float(relevant[within].mean()),
            interval=share_interval(int(relevant[within].sum()), int(within.sum())),
        )
        for within in (numbers == number for number in np.unique(numbers))
    ]
