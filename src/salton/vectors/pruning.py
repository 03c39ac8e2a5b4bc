"""Prunes vectors by their leading PCA components.

By Cauchy and Schwarz, the rest of q·v is at most the product of the two residual norms. Each query
has three `constants`: the scale of its components' codes, its residual norm, and the bound's slack.
"""

from typing import NamedTuple

import numpy as np

from salton.index.stored.passages import round_to
from salton.kernels.arrays import Array
from salton.kernels.jit import kernel, loop, lowest_one, prefetch, step, u, wide
from salton.kernels.simd import (
    RUN,
    TILE_ROWS,
    four_dots,
    interleaved,
    multiply_tile,
    product_of_runs,
)

Single = np.float32

_AHEAD = 24  # Rows are prefetched this far ahead, since the processor stops at the end of a page.
_ROUNDING = 1e-4  # This covers float32's error in projecting.


class Pruning(NamedTuple):
    """The leading components of a segment's vectors, and of some queries."""

    codes: Array
    residuals: Array
    query_codes: Array
    constants: Array


@kernel
def project(axes: Array, scales: Array, error: Array, queries: Array) -> tuple[Array, Array]:
    """Returns each query's PCA projection as codes, and its terms of the bound."""
    size = len(axes)
    codes, constants = (
        np.empty((len(queries), size), np.int16),
        np.empty((len(queries), 3), np.float32),
    )
    projected, largest = np.empty(size, np.float32), min(32767, (2**31 - 1) // (127 * size))
    for query in range(len(queries)):
        for i in range(0, size, 4):
            projected[i], projected[i + 1], projected[i + 2], projected[i + 3] = four_dots(
                queries[query], axes, i
            )
        squares = lost = 0.0
        for i in range(size):
            projected[i], squares = (
                projected[i] * scales[i],
                squares + np.float64(projected[i]) ** 2,
            )
            codes[query, i] = 0
        scale = round_to(projected, largest, codes[query])[0] if squares > 1e-20 else 0.0
        for i in range(size):
            lost += ((projected[i] - scale * codes[query, i]) / scales[i]) ** 2
        constants[query, 0], constants[query, 1] = scale, (max(0, 1 - squares) + _ROUNDING) ** 0.5
        constants[query, 2] = error[0] + lost**0.5 * (1 + error[0]) + _ROUNDING
    return codes, constants


@step
def code_product(code: Array, query_code: Array) -> np.float32:
    runs = len(code) // RUN
    total = product_of_runs(code.ctypes.data, query_code.ctypes.data, runs)
    for i in range(runs * RUN, len(code)):
        total += code[u(i)] * query_code[u(i)]
    return np.float32(total)


@step
def prefetch_row(codes: Array, row: int) -> None:
    for at in range(0, codes.shape[1], 64):
        prefetch(wide(codes.ctypes.data) + row * codes.shape[1] + at)


@step
def _reaches(
    product: Single, residual: Single, scale: Single, own_residual: Single, cut: Single
) -> bool:
    return bool(np.float32(product) * scale + residual * own_residual >= cut)


@loop
def prune(pruning: Pruning, query: int, floor: float, rows: Array, kept: Array) -> int:
    """Keeps the rows whose projections let them reach the floor. Returns their number."""
    codes, residuals, code, constants = (
        pruning.codes,
        pruning.residuals,
        pruning.query_codes[query],
        pruning.constants[query],
    )
    scale, residual, cut, size = constants[0], constants[1], np.float32(floor - constants[2]), 0
    for row in rows:
        prefetch_row(codes, row + _AHEAD)
        if _reaches(code_product(codes[u(row)], code), residuals[u(row)], scale, residual, cut):
            kept[u(size)] = row
            size += 1
    return size


@kernel
def scratch_for(codes: Array, block: int) -> tuple[Array, Array, Array, Array]:
    """Returns the arrays that `prune_run` needs, for these queries and this many rows at a time."""
    runs, size = interleaved(codes), codes.shape[1]
    widened = np.zeros((block + TILE_ROWS, size), np.int16)
    return runs, widened, np.empty((TILE_ROWS, RUN), np.int32), np.empty((3, RUN), np.float32)


@loop
def prune_run(
    pruning: Pruning,
    scratch: tuple[Array, ...],
    first: int,
    scores: Array,
    rows: Array,
    kept: Array,
    sizes: Array,
) -> None:
    """Does `prune` for the run of queries from `first`. The same rows meet each run in turn."""
    codes, residuals, constants = pruning.codes, pruning.residuals, pruning.constants
    runs, widened, products, own = scratch
    for at in range(0 if first else len(rows)):
        for i in range(codes.shape[1]):
            widened[at, i] = codes[u(rows[at]), i]
    count = min(RUN, len(constants) - first)
    for lane in range(count):
        query = first + lane
        own[0, lane], own[1, lane] = constants[query, 0], constants[query, 1]
        own[2, lane], sizes[lane] = scores[query, 0] - constants[query, 2], 0
    run = runs[first // RUN].ctypes.data
    for start in range(0, len(rows), TILE_ROWS):
        multiply_tile(widened[start].ctypes.data, run, runs.shape[1], products.ctypes.data)
        for at in range(min(TILE_ROWS, len(rows) - start)):
            row, reaching = rows[u(start + at)], u(0)
            residual = residuals[u(row)]
            for i in range(count):  # This loop has no branch, so that the compiler vectorises it.
                reaching |= u(
                    _reaches(products[at, i], residual, own[0, i], own[1, i], own[2, i])
                ) << u(i)
            while reaching:
                lane, reaching = lowest_one(reaching), reaching & reaching - u(1)
                kept[u(lane), u(sizes[u(lane)])] = row
                sizes[u(lane)] += 1
