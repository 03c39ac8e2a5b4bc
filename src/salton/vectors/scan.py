"""Finds the exact nearest vectors, and reads only an eighth to a quarter of their bytes.

A vector v is stored as scale · code + e, and the query q is rounded to scale' · code' + e'. Then
q·v differs from the product of the codes by at most |e| + |e'|·(1 + |e|), by Cauchy and Schwarz.
Only a passage whose bound reaches the k-th best cosine so far is read in float32. A quantised
vector has no e, and is restored from its codes.

Before that, `pruning` does the same with the leading PCA components, if a segment has them.
"""

from typing import NamedTuple

import numpy as np

from salton.index.stored.passages import VectorArrays, restore, round_to, row_sum
from salton.kernels.arrays import Array
from salton.kernels.jit import array_at, int64_at, kernel, reduction, step, u, wide
from salton.kernels.simd import RUN, TILE_ROWS
from salton.kernels.top_k import offer
from salton.vectors.pruning import (
    Pruning,
    code_product,
    prefetch_row,
    prune,
    prune_run,
    scratch_for,
)

INTACT = -1
_BLOCK_BYTES = 1 << 15  # A block of codes stays in the first cache while a batch's queries pass.
_ROUNDING = 1e-6  # This covers float32's error in the bound itself.
_MIN_BATCH = 8  # Fewer queries than this are scanned one by one.


class QueryBatch(NamedTuple):
    vectors: Array
    codes: Array  # in 16 bits
    roundings: Array  # the scale of each one's codes, and the length of their error

    @classmethod
    def of(cls, vectors: Array) -> "QueryBatch":
        codes, roundings = _round_queries(vectors)
        return cls(vectors, codes, roundings)


@kernel
def _round_queries(queries: Array) -> tuple[Array, Array]:
    """Returns 16-bit codes, and each one's scale and error. No product of codes passes 31 bits."""
    largest = min(32767, (2**31 - 1) // (127 * queries.shape[1]))
    codes, roundings = np.empty(queries.shape, np.int16), np.empty((len(queries), 2), np.float32)
    for i in range(len(queries)):
        roundings[i, 0], roundings[i, 1] = round_to(queries[i], largest, codes[i])
    return codes, roundings


@kernel
def scan(
    segment: VectorArrays,
    pruning: Pruning,
    start: int,
    stop: int,
    base: int,
    allowed: Array,
    batch: QueryBatch,
    ids: Array,
    hits: Array,
    scores: Array,
) -> int:
    """Offer the documents from `start` to `stop` to each query's heap.

    Returns INTACT, or a passage whose vector is damaged.
    """
    codes, scales, errors, passage_docs, passage_starts, _, sums, vectors = segment
    queries, query_codes, roundings = batch
    components = pruning.codes.shape[1]
    block = TILE_ROWS * (1 + _BLOCK_BYTES // TILE_ROWS // (components or codes.shape[1]))
    is_batch = components > 0 and len(queries) >= _MIN_BATCH
    scratch = scratch_for(pruning.query_codes[: len(queries) * is_batch], block if is_batch else 0)
    allowed_rows, survivors = np.empty(block, np.int64), np.empty((RUN, block), np.int64)
    # A document's passages may span blocks, so its best so far waits here until the next one.
    waiting, best = np.empty(len(queries), np.int64), np.empty(len(queries))
    for query in range(len(queries)):
        waiting[query], best[query] = -1, -np.inf

    at, end, sizes = (
        wide(passage_starts[start]),
        wide(passage_starts[stop]),
        np.empty(RUN, np.int64),
    )
    restored, is_quantized = np.empty(codes.shape[1], np.float32), not len(vectors)
    while at < end:
        at, size = _allowed_rows(passage_docs, passage_starts, allowed, at, end, allowed_rows)
        for query in range(len(queries)):
            code, floor, lane = query_codes[query], scores[query, 0], query % RUN
            rows, count = survivors[lane] if components else allowed_rows, size
            if is_batch:
                if not lane:
                    prune_run(
                        pruning, scratch, query, scores, allowed_rows[:size], survivors, sizes
                    )
                count = sizes[lane]
            elif components:
                count = prune(pruning, query, floor, allowed_rows[:size], rows)
                for i in range(count):
                    prefetch_row(codes, rows[i])
            scale, lost = roundings[query, 0], roundings[query, 1]
            for i in range(count):
                row = u(rows[i])
                estimate = code_product(codes[row], code) * (scale * scales[row])
                error = np.float32(0) if is_quantized else errors[row]
                bound = estimate + error + lost * (1 + error) + _ROUNDING
                if bound < floor:
                    continue
                doc = base + passage_docs[row]
                if doc != waiting[query]:
                    offer(ids, hits[query], scores[query], waiting[query], best[query])
                    waiting[query], best[query], floor = doc, -np.inf, scores[query, 0]
                if bound < best[query]:
                    continue
                address = wide(restored.ctypes.data if is_quantized else vectors[row].ctypes.data)
                if is_quantized:
                    restore(codes[row], scales[row], restored)
                elif row_sum(address, 4 * len(restored)) != sums[row]:
                    return int(rows[i])
                best[query] = max(best[query], cosine(address, queries[query]))
    for query in range(len(queries)):
        offer(ids, hits[query], scores[query], waiting[query], best[query])
    return INTACT


@step
def _allowed_rows(
    docs: Array, starts: Array, allowed: Array, at: int, end: int, rows: Array
) -> tuple[int, int]:
    """Fill `rows` from `at` on. Returns where to go on, and their number."""
    if not len(allowed):
        count = min(end - at, len(rows))
        for i in range(count):
            rows[i] = at + i
        return at + count, count
    count = 0
    while at < end and count < len(rows):
        doc = wide(docs[u(at)])
        while doc + 8 <= len(allowed) and not int64_at(wide(allowed.ctypes.data) + doc):
            doc += 8
        at = min(max(at, wide(starts[u(doc)])), end)
        for _ in range(min(8, end - at, len(rows) - count)):
            rows[u(count)] = at
            count += allowed[docs[u(at)]]
            at += 1
    return at, count


@reduction
def cosine(address: int, query: Array) -> float:
    """The other vector is given by its address, so that stored and restored ones get equal bits."""
    vector, total = array_at(address, len(query), np.float32), 0.0
    for i in range(len(vector)):
        total += np.float64(vector[i]) * np.float64(query[i])
    return min(1.0, max(-1.0, np.float64(np.float32(total))))
