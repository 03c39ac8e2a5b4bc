"""Similarities and distances of vectors or sets, without an index.

Two vectors give a number. A matrix in place of either gives a result for each of its rows, and
two matrices give one for each pair of rows. Lists, arrays and SciPy's sparse types all work.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from salton.errors import InputError, VectorSpaceError
from salton.kernels.arrays import Array
from salton.kernels.unit_vectors import real_array, require_direction
from salton.types.space import Vectors


class _Rows(NamedTuple):
    """Row i is `scaled[i] * 2 ** exponents[i]`. So no square overflows, and no bit is lost."""

    scaled: Any  # dense or sparse, each row's largest magnitude from 1/2 to 1
    exponents: Array

    def squares(self) -> Array:
        return np.asarray((self.scaled * self.scaled).sum(axis=1)).ravel()


@dataclass(frozen=True)
class Measure:
    name: str
    higher_is_better: bool
    range: tuple[float, float]
    _compute: Callable[[Any, Any], Array]

    def __call__(self, a: Any, b: Any) -> Any:
        if isinstance(a, Vectors) and isinstance(b, Vectors) and a.model != b.model:
            raise VectorSpaceError(f"cannot compare vectors from {a.model!r} and from {b.model!r}")
        a, b = (given.values if isinstance(given, Vectors) else given for given in (a, b))
        if self is jaccard and (_holds_sets(a) or _holds_sets(b)):
            is_one_left, is_one_right = _is_one_set(a, beside=b), _is_one_set(b, beside=a)
            values = _jaccard_of_sets([a] if is_one_left else a, [b] if is_one_right else b)
        else:
            (left, is_one_left), (right, is_one_right) = _matrix(a, "a"), _matrix(b, "b")
            if self is jaccard:
                _refuse_ambiguous(a)
                _refuse_ambiguous(b)
            values = self._of_rows(left, right)
        if is_one_left and is_one_right:
            return float(values[0, 0])
        return values[0] if is_one_left else values[:, 0] if is_one_right else values

    def _of_rows(self, left: Any, right: Any) -> Array:
        if left.shape[1] != right.shape[1]:
            raise InputError(f"a has {left.shape[1]} dimensions, but b has {right.shape[1]}")
        with np.errstate(over="ignore"):
            values = np.clip(self._compute(left, right), *self.range)
        if not np.isfinite(values).all():
            raise InputError(f"the {self.name} of these vectors is too large for a float")
        return values

    def __repr__(self) -> str:
        better = "higher" if self.higher_is_better else "lower"
        return f"<{self.name}: from {self.range[0]:g} to {self.range[1]:g}, {better} is better>"


def _is_sparse(values: Any) -> bool:
    return hasattr(values, "tocsr")


def _dense(values: Any) -> Array:
    return np.asarray(values.toarray() if _is_sparse(values) else values)


def _matrix(values: Any, label: str) -> tuple[Any, bool]:
    """Returns finite float64 rows, and whether they stand for one vector."""
    if _is_sparse(values):
        from scipy.sparse import csr_array

        is_one = values.ndim == 1
        matrix = csr_array(values.reshape(1, -1) if is_one else values, copy=True)
        matrix.sum_duplicates()
        real_array(matrix.data, str)
    else:
        matrix = real_array(values, lambda row: f"row {row} of {label}")
        matrix, is_one = np.atleast_2d(matrix), matrix.ndim == 1
    if not matrix.shape[1]:
        raise InputError(f"{label} is empty")
    matrix = matrix.astype(np.float64)
    if not np.isfinite(matrix.data if _is_sparse(matrix) else matrix).all():
        raise InputError(f"{label} holds NaN or infinity")
    return matrix, is_one


def _peaks(matrix: Any) -> Array:
    return _dense(abs(matrix).max(axis=1)).ravel()


def _rows(matrix: Any) -> _Rows:
    exponents = np.frexp(_peaks(matrix))[1]
    if not _is_sparse(matrix):
        return _Rows(np.ldexp(matrix, -exponents[:, None]), exponents)
    scaled = matrix.copy()
    scaled.data = np.ldexp(scaled.data, -np.repeat(exponents, np.diff(scaled.indptr)))
    return _Rows(scaled, exponents)


def _cosine(a: Any, b: Any) -> Array:
    """Computes a·b / (|a| |b|)."""
    require_direction(_peaks(a), lambda row: f"row {row} of a")
    require_direction(_peaks(b), lambda row: f"row {row} of b")
    left, right = _rows(a), _rows(b)
    lengths: Array = np.sqrt(np.outer(left.squares(), right.squares()))
    return _dense(left.scaled @ right.scaled.T) / lengths


def _dot(a: Any, b: Any) -> Array:
    left, right = _rows(a), _rows(b)
    exponents = np.add.outer(left.exponents, right.exponents)
    return np.ldexp(_dense(left.scaled @ right.scaled.T), exponents)


def _euclidean(a: Any, b: Any) -> Array:
    """Returns the root of |a|² + |b|² − 2 a·b, except for near pairs, where that cancels out."""
    left, right = _rows(a), _rows(b)
    own, other = left.exponents[:, None], right.exponents[None, :]
    # A zero row has no size of its own.
    common = np.maximum(
        np.where(_peaks(a)[:, None], own, other), np.where(_peaks(b)[None, :], other, own)
    )
    sums = np.ldexp(left.squares()[:, None], 2 * (own - common))
    sums = sums + np.ldexp(right.squares()[None, :], 2 * (other - common))
    squares = sums - np.ldexp(2 * _dense(left.scaled @ right.scaled.T), own + other - 2 * common)
    distances: Array = np.ldexp(np.sqrt(np.maximum(squares, 0)), common)
    is_near = squares < 1e-4 * sums
    for row in np.flatnonzero(is_near.any(axis=1)):
        near = np.flatnonzero(is_near[row])
        gaps = _rows(_dense(b[near]) - _dense(a[[row]]))
        distances[row, near] = np.ldexp(np.sqrt(gaps.squares()), gaps.exponents)
    return distances


def _jaccard(a: Any, b: Any) -> Array:
    """Computes shared / all, over the places that are not zero."""
    left, right = (a != 0).astype(np.float64), (b != 0).astype(np.float64)
    sizes = (np.asarray(side.sum(axis=1)).ravel() for side in (left, right))
    return _shared_of_all(_dense(left @ right.T), *sizes)


def _shared_of_all(shared: Array, own_sizes: Any, other_sizes: Any) -> Array:
    sizes: Array = np.add.outer(own_sizes, other_sizes)
    if not sizes.all():
        raise InputError("Jaccard is undefined for two empty sets")
    return _dense(shared / (sizes - shared))


def _is_set(value: Any) -> bool:
    """Texts, sets and lists of terms are sets. A list of numbers is a vector."""
    if isinstance(value, list | tuple):
        return all(isinstance(member, str) for member in value)
    return isinstance(value, str | set | frozenset)


def _is_one_set(value: Any, beside: Any) -> bool:
    """Beside a text, a list of strings is a list of texts."""
    return _is_set(value) and not (isinstance(beside, str) and isinstance(value, list | tuple))


def _holds_sets(value: Any) -> bool:
    return _is_set(value) or (isinstance(value, list | tuple) and all(map(_is_set, value)))


def _jaccard_of_sets(a: Any, b: Any) -> Array:
    """A text is the set of its terms under language "none"."""
    if not all(isinstance(side, list | tuple) and all(map(_is_set, side)) for side in (a, b)):
        raise InputError("Jaccard compares sets with sets, or vectors with vectors")
    from salton.analysis.analyzer import Analysis, Analyzer

    terms = Analyzer(Analysis.of("none")).terms
    left, right = (
        [set(terms(each) if isinstance(each, str) else each) for each in side] for side in (a, b)
    )
    shared = np.array([[len(own & other) for other in right] for own in left])
    return _shared_of_all(shared, list(map(len, left)), list(map(len, right)))


def _refuse_ambiguous(values: Any) -> None:
    if isinstance(values, list | tuple) and not np.isin(real_array(values, str), (0, 1)).all():
        raise InputError(
            "for Jaccard, a list of numbers could be members or counts; give a set or an array"
        )


cosine = Measure("cosine", True, (-1.0, 1.0), _cosine)
dot = Measure("dot product", True, (-np.inf, np.inf), _dot)
euclidean = Measure("Euclidean distance", False, (0.0, np.inf), _euclidean)
jaccard = Measure("Jaccard", True, (0.0, 1.0), _jaccard)
