"""The arithmetic of fusion, in kernels that give copies of a document equal bits."""

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.jit import kernel, loop, reduction, u
from salton.kernels.simd import RUN, TILE_ROWS, interleaved, multiply_tile

_UNIT = 32767


@loop
def summary(values: Array) -> tuple[float, float, float]:
    """Returns the best, its lead over the mean, and the standard deviation."""
    best, lead, squares = -np.inf, 0.0, 0.0
    for value in values:
        best = max(best, value)
    for value in values:
        lead += best - value
    lead /= len(values)
    for value in values:
        squares += (best - value - lead) ** 2
    return best, lead, (squares / len(values)) ** 0.5


@kernel
def alike_of(vectors: Array, has_vector: Array, query: Array) -> tuple[Array, Array]:
    """Returns each pair's cosine, and each one's product with the query, less what all share.

    What they share is only the query's subject. Pairs are multiplied in 16-bit integers.
    """
    count, size = vectors.shape
    centre, rest, present = np.zeros(size), np.empty(size), 0
    for i in range(count):
        present += has_vector[i]
        for j in range(size):
            centre[j] += vectors[i, j] * has_vector[i]
    towards, contrasts = np.empty(size), np.zeros(count)
    for j in range(size):
        towards[j] = query[j] - centre[j] * (1 / max(present, 1))
    codes = np.zeros((count + TILE_ROWS, size + size % 2), np.int16)
    for i in range(count):
        if has_vector[i]:
            for j in range(size):
                rest[j] = vectors[i, j] - centre[j] * (1 / present)
            scale = _UNIT / max(_dot(rest, rest) ** 0.5, 1e-3)
            contrasts[i] = _dot(rest, towards) * scale * (1 / _UNIT)
            for j in range(size):
                codes[i, j] = np.rint(rest[j] * scale)
    runs, tile = interleaved(codes[:count]), np.empty((TILE_ROWS, RUN), np.int32)
    alike = np.empty((count, count))
    for top in range(0, count, TILE_ROWS):
        for run in range(len(runs)):
            multiply_tile(
                codes[top].ctypes.data, runs[run].ctypes.data, runs.shape[1], tile.ctypes.data
            )
            for i in range(min(TILE_ROWS, count - top)):
                for j in range(min(RUN, count - run * RUN)):
                    alike[top + i, u(run * RUN + j)] = tile[i, j] * (1 / _UNIT**2)
    return alike, contrasts


@kernel
def products(matrix: Array, vector: Array) -> Array:
    products = np.empty(len(matrix))
    for i in range(len(matrix)):
        products[i] = _dot(matrix[i], vector)
    return products


@reduction
def _dot(a: Array, b: Array) -> float:
    """Unlike BLAS, this gives equal rows equal bits, so that copies of a document tie."""
    total = a.dtype.type(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total  # type: ignore[no-any-return]
