"""Projects a segment's vectors onto their leading PCA components.

The components bound a cosine for half the bytes and half the arithmetic, or less.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array, read_only


class Projection(NamedTuple):
    axes: Array
    scales: Array  # of each component's codes
    codes: Array
    residuals: Array  # the norm of what the components leave out of each vector
    error: Array  # the largest norm of a vector's rounding error


# A segment stores the fields of its projection under these names.
NAMES = ("axes", "head_scales", "head_codes", "head_rests", "head_error")
NO_PROJECTION = Projection._make(
    read_only(np.empty((0,) * dimensions, kind))
    for dimensions, kind in ((2, "f"), (1, "f"), (2, "b"), (1, "f"), (1, "f"))
)
# Fewer vectors than this are scanned in less time than it takes to project a query.
_MIN_VECTORS = 4096
_MAX_DIMENSIONS = 2048
_SAMPLE = 8192
_STEP = 32
# A head leaves out this share of the variance. Over `_LONGEST` of the vector, it would not pay.
_LEFT_OUT = 0.125
_LONGEST = 0.6
# Quantised vectors are meant to be small, so a head adds at most this share to their codes. It is
# dropped if it would then leave out too much of the variance.
_MAX_GROWTH = 0.44
_MAX_LEFT_OUT = 0.25
_ROUNDING = 1e-5


def projection_of(
    vectors: Callable[[], Iterator[Array]], count: int, is_quantized: bool
) -> dict[str, Array]:
    """Returns the arrays in `NAMES`, or none where the vectors have no leading directions.

    `vectors` yields all of them, some at a time, whenever it is called.
    """
    if count < _MIN_VECTORS or (size := next(vectors()).shape[1]) > _MAX_DIMENSIONS:
        return {}
    sample = np.concatenate([some[:: max(1, count // _SAMPLE)].copy() for some in vectors()])
    energies, axes = np.linalg.eigh((sample.T @ sample).astype(np.float64) / len(sample))
    variance = 1 - np.square(sample.mean(axis=0)).sum()
    needed, least = (
        size - np.count_nonzero(np.cumsum(energies) <= share * variance)
        for share in (_LEFT_OUT, _MAX_LEFT_OUT)
    )
    length = max(1, -(-needed // _STEP)) * _STEP
    if length > _LONGEST * size:
        return {}
    if is_quantized:  # A component takes a byte of each vector, and four of each dimension.
        length = min(length, int(_MAX_GROWTH * size * count / (count + 4 * size)) // _STEP * _STEP)
        if length < max(least, 1):
            return {}
    axes = np.ascontiguousarray(axes.T[-length:], np.float32)
    peaks = np.max([np.abs(some @ axes.T).max(axis=0, initial=1e-6) for some in vectors()], axis=0)
    scales = peaks / 127
    codes, residuals, errors = map(
        np.concatenate, zip(*(_coded(some @ axes.T, scales) for some in vectors()), strict=True)
    )
    error = errors.max(keepdims=True) + _ROUNDING
    return dict(zip(NAMES, (axes, scales, codes, residuals, error), strict=True))


def _coded(projected: Array, scales: Array) -> tuple[Array, Array, Array]:
    """Returns the codes, and each vector's residual norm and the norm of its rounding error."""
    residuals = np.sqrt(np.maximum(0, 1 - np.einsum("ij,ij->i", projected, projected)) + _ROUNDING)
    codes = np.rint(projected / scales).astype(np.int8)
    projected -= codes * scales
    return codes, residuals, np.sqrt(np.einsum("ij,ij->i", projected, projected))
