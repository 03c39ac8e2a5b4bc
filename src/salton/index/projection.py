"""Projects a segment's vectors onto their leading PCA components.

The components bound a cosine for half the bytes and half the arithmetic, or less.
"""

from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array


class Projection(NamedTuple):
    axes: Array
    scales: Array  # of each component's codes
    codes: Array
    residuals: Array  # the norm of what the components leave out of each vector
    error: Array  # the largest norm of a vector's rounding error


# A segment stores the fields of its projection under these names.
NAMES = ("axes", "head_scales", "head_codes", "head_rests", "head_error")
# Fewer vectors than this are scanned in less time than it takes to project a query.
_MIN_VECTORS = 4096
_MAX_DIMENSIONS = 2048
_SAMPLE = 8192
_STEP = 32
# A head leaves out this share of the variance. Over `_LONGEST` of the vector, it would not pay.
_LEFT_OUT = 0.125
_LONGEST = 0.6
_ROUNDING = 1e-5


def projection_of(vectors: Array) -> dict[str, Array]:
    """Returns the arrays in `NAMES`, or none where the vectors have no leading directions."""
    count, size = vectors.shape
    if count < _MIN_VECTORS or size > _MAX_DIMENSIONS:
        return {}
    sample = vectors[:: max(1, count // _SAMPLE)]
    energies, axes = np.linalg.eigh((sample.T @ sample).astype(np.float64) / len(sample))
    variance = 1 - np.square(sample.mean(axis=0)).sum()
    left_out = np.count_nonzero(np.cumsum(energies) <= _LEFT_OUT * variance)
    length = max(1, -(-(size - left_out) // _STEP)) * _STEP
    if length > _LONGEST * size:
        return {}
    axes = np.ascontiguousarray(axes.T[-length:], np.float32)
    projected = vectors @ axes.T
    residuals = np.sqrt(np.maximum(0, 1 - np.einsum("ij,ij->i", projected, projected)) + _ROUNDING)
    scales = np.maximum(np.maximum(projected.max(axis=0), -projected.min(axis=0)), 1e-6) / 127
    codes = np.rint(projected / scales).astype(np.int8)
    projected -= codes * scales
    error = np.sqrt(np.einsum("ij,ij->i", projected, projected).max(keepdims=True)) + _ROUNDING
    return dict(zip(NAMES, (axes, scales, codes, residuals, error), strict=True))
