"""Ranking metrics, as trec_eval defines them. A hit without a label is not relevant."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from salton.errors import InputError, suggest


class Graded(NamedTuple):
    """One query's ranking, down to a cutoff."""

    grades: list[int]  # of each hit
    ideal: list[int]  # of the best possible ranking
    ranks: list[int]  # of the relevant hits, from 1
    relevant: int  # documents, found or not
    cutoff: int


def precision(ranking: Graded) -> float:
    """A list shorter than the cutoff gains nothing by it."""
    return len(ranking.ranks) / (ranking.cutoff or 1)


def recall(ranking: Graded) -> float:
    return len(ranking.ranks) / (ranking.relevant or 1)


def success(ranking: Graded) -> float:
    return float(bool(ranking.ranks))


def reciprocal_rank(ranking: Graded) -> float:
    return 1 / ranking.ranks[0] if ranking.ranks else 0.0


def average_precision(ranking: Graded) -> float:
    precisions = (found / rank for found, rank in enumerate(ranking.ranks, 1))
    return sum(precisions) / (ranking.relevant or 1)


def ndcg(ranking: Graded) -> float:
    """A hit's gain is its grade, whatever the relevance level."""
    return _discounted_gain(ranking.grades) / (_discounted_gain(ranking.ideal) or 1)


def _discounted_gain(grades: list[int]) -> float:
    return sum(grade / math.log2(rank + 1) for rank, grade in enumerate(grades, 1) if grade > 0)


FORMULAS: dict[str, Callable[[Graded], float]] = {
    "ndcg": ndcg,
    "mrr": reciprocal_rank,
    "map": average_precision,
    "precision": precision,
    "recall": recall,
    "success": success,
}
_ALIASES = {"p": "precision", "r": "recall", "rr": "mrr", "ap": "map"}


class Metric(NamedTuple):
    formula: str
    cutoff: int | None  # None for the whole ranking

    @classmethod
    def named(cls, name: object) -> "Metric":
        formula, at, cutoff = str(name).strip().lower().partition("@")
        formula = _ALIASES.get(formula, formula)
        if formula not in FORMULAS:
            raise InputError(f"unknown metric {name!r}; {suggest(formula, FORMULAS)}")
        if at and not (re.fullmatch("[0-9]{1,9}", cutoff) and int(cutoff)):
            raise InputError(f"the cutoff in {name!r} must be a whole number from 1: {formula}@10")
        return cls(formula, int(cutoff) if at else None)

    def of(self, ids: Iterable[str], labels: Mapping[str, int], relevance_level: int) -> float:
        """`ids` are a query's hits, best first, and `labels` its grades by id."""
        grades = [labels.get(id, 0) for id in islice(ids, self.cutoff)]
        ranking = Graded(
            grades,
            ideal=sorted(labels.values(), reverse=True)[: self.cutoff],
            ranks=[rank for rank, grade in enumerate(grades, 1) if grade >= relevance_level],
            relevant=sum(grade >= relevance_level for grade in labels.values()),
            cutoff=self.cutoff or len(grades),
        )
        return FORMULAS[self.formula](ranking)

    def __str__(self) -> str:
        return f"{self.formula}@{self.cutoff}" if self.cutoff else self.formula
