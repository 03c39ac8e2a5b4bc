"""Each vector's *head*: its coordinates along the directions in which a segment's vary most.

A head gives a bound on a cosine for half the bytes and half the arithmetic, or less.
"""

import numpy as np

from salton.arrays import Array

NAMES = ("axes", "head_scales", "head_codes", "head_rests", "head_error")
# Fewer vectors are scanned in less time than it takes to project a query.
_LEAST_VECTORS = 4096
_MOST_DIMENSIONS = 2048
_SAMPLE = 8192
_STEP = 32
# A head leaves out this share of the variance. Over `_LONGEST` of the vector, it would not pay.
_LEFT_OUT = 0.125
_LONGEST = 0.6
_ROUNDING = 1e-5


def heads_of(vectors: Array) -> dict[str, Array]:
    """The arrays in `NAMES`, or none where the vectors have no leading directions."""
    count, size = vectors.shape
    if count < _LEAST_VECTORS or size > _MOST_DIMENSIONS:
        return {}
    sample = vectors[:: max(1, count // _SAMPLE)]
    energies, axes = np.linalg.eigh((sample.T @ sample).astype(np.float64) / len(sample))
    variance = 1 - np.square(sample.mean(axis=0)).sum()
    left_out = np.count_nonzero(np.cumsum(energies) <= _LEFT_OUT * variance)
    length = max(1, -(-(size - left_out) // _STEP)) * _STEP
    if length > _LONGEST * size:
        return {}
    axes = np.ascontiguousarray(axes.T[-length:], np.float32)
    heads = vectors @ axes.T
    rests = np.sqrt(np.maximum(0, 1 - np.einsum("ij,ij->i", heads, heads)) + _ROUNDING)
    scales = np.maximum(np.maximum(heads.max(axis=0), -heads.min(axis=0)), 1e-6) / 127
    codes = np.rint(heads / scales).astype(np.int8)
    heads -= codes * scales
    error = np.sqrt(np.einsum("ij,ij->i", heads, heads).max(keepdims=True)) + _ROUNDING
    return dict(zip(NAMES, (axes, scales, codes, rests, error), strict=True))
