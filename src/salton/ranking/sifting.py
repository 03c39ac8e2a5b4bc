"""Ruling vectors out by their heads: what those of q and v leave out of q·v is at most the product
of its lengths.

Each query has `terms`: the scale of its head's codes, the length left out, and the bound's slack.
"""

import numpy as np

from salton.arrays import Array
from salton.jit import kernel, loop, lowest_one, prefetch, step, u, wide
from salton.ranking.simd import (
    RUN,
    TILE_ROWS,
    four_dots,
    interleaved,
    multiply_tile,
    product_of_runs,
)
from salton.store.passages import round_to

Single = np.float32

_AHEAD = 24  # rows; the processor does not fetch past the end of a page by itself
_ROUNDING = 1e-4  # covers float32's error in projecting


@kernel
def project(axes: Array, scales: Array, error: Array, queries: Array) -> tuple[Array, Array]:
    """Each query's head as codes, and its terms."""
    size = len(axes)
    codes, terms = np.empty((len(queries), size), np.int16), np.empty((len(queries), 3), np.float32)
    head, largest = np.empty(size, np.float32), min(32767, (2**31 - 1) // (127 * size))
    for query in range(len(queries)):
        for i in range(0, size, 4):
            head[i], head[i + 1], head[i + 2], head[i + 3] = four_dots(queries[query], axes, i)
        squares = lost = 0.0
        for i in range(size):
            head[i], squares = head[i] * scales[i], squares + np.float64(head[i]) ** 2
            codes[query, i] = 0
        scale = round_to(head, largest, codes[query])[0] if squares > 1e-20 else 0.0
        for i in range(size):
            lost += ((head[i] - scale * codes[query, i]) / scales[i]) ** 2
        terms[query, 0], terms[query, 1] = scale, (max(0, 1 - squares) + _ROUNDING) ** 0.5
        terms[query, 2] = error[0] + lost**0.5 * (1 + error[0]) + _ROUNDING
    return codes, terms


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
def _reaches(product: Single, rest: Single, scale: Single, own_rest: Single, cut: Single) -> bool:
    return bool(np.float32(product) * scale + rest * own_rest >= cut)


@loop
def sift(heads: tuple[Array, ...], query: int, floor: float, rows: Array, kept: Array) -> int:
    """Keep the rows whose heads let them reach the floor. Returns their number."""
    codes, rests, code, terms = heads[0], heads[1], heads[2][query], heads[3][query]
    scale, rest, cut, size = terms[0], terms[1], np.float32(floor - terms[2]), 0
    for row in rows:
        prefetch_row(codes, row + _AHEAD)
        if _reaches(code_product(codes[u(row)], code), rests[u(row)], scale, rest, cut):
            kept[u(size)] = row
            size += 1
    return size


@kernel
def scratch_for(codes: Array, block: int) -> tuple[Array, Array, Array, Array]:
    """What `sift_run` needs, for these queries' head codes and this many rows at a time."""
    runs, size = interleaved(codes), codes.shape[1]
    widened = np.zeros((block + TILE_ROWS, size), np.int16)
    return runs, widened, np.empty((TILE_ROWS, RUN), np.int32), np.empty((3, RUN), np.float32)


@loop
def sift_run(
    heads: tuple[Array, ...],
    scratch: tuple[Array, ...],
    first: int,
    scores: Array,
    rows: Array,
    kept: Array,
    sizes: Array,
) -> None:
    """`sift` for the run of queries from `first`. The same rows meet each run in turn."""
    codes, rests, _, terms = heads
    runs, widened, products, own = scratch
    for at in range(0 if first else len(rows)):
        for i in range(codes.shape[1]):
            widened[at, i] = codes[u(rows[at]), i]
    count = min(RUN, len(terms) - first)
    for lane in range(count):
        query = first + lane
        own[0, lane], own[1, lane] = terms[query, 0], terms[query, 1]
        own[2, lane], sizes[lane] = scores[query, 0] - terms[query, 2], 0
    run = runs[first // RUN].ctypes.data
    for start in range(0, len(rows), TILE_ROWS):
        multiply_tile(widened[start].ctypes.data, run, runs.shape[1], products.ctypes.data)
        for at in range(min(TILE_ROWS, len(rows) - start)):
            row, reaching = rows[u(start + at)], u(0)
            rest = rests[u(row)]
            for i in range(count):  # without a branch, to be vectorised
                reaching |= u(
                    _reaches(products[at, i], rest, own[0, i], own[1, i], own[2, i])
                ) << u(i)
            while reaching:
                lane, reaching = lowest_one(reaching), reaching & reaching - u(1)
                kept[u(lane), u(sizes[u(lane)])] = row
                sizes[u(lane)] += 1
