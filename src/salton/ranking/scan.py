"""Exact nearest vectors that reads an eighth to a quarter of their bytes.

A vector v is stored as scale · code + e, and the query q is rounded to scale' · code' + e'. Then
q·v differs from the product of the codes by at most |e| + |e'|·(1 + |e|), by Cauchy and Schwarz.
Only a passage whose bound reaches the k-th best cosine so far is read in float32.

Before that, where a segment has heads, the same is done with those: what the heads of q and v
leave out adds at most the product of its lengths.
"""

from typing import NamedTuple

import numpy as np

from salton.arrays import Array
from salton.jit import (
    RUN,
    int64_at,
    kernel,
    loop,
    lowest_one,
    product_of_runs,
    reduction,
    step,
    u,
    wide,
)
from salton.ranking.top import offer
from salton.store.passages import round_to, vector_sum

INTACT = -1
_BLOCK_BYTES = 1 << 15  # a block of codes stays in the first cache while a batch's queries pass
_ROUNDING = 1e-6  # covers float32's error in the bound itself
_HEAD_ROUNDING = 1e-4  # and in projecting


class Scanned(NamedTuple):
    """The arrays of one segment. `codes` is checked before a scan, and `vectors` within it."""

    codes: Array
    code_scales: Array
    code_errors: Array
    passage_docs: Array
    passage_starts: Array
    spans: Array
    vector_sums: Array
    vectors: Array


@kernel
def round_queries(queries: Array) -> tuple[Array, Array]:
    """16-bit codes, and each one's scale and error. No product of codes can pass 31 bits."""
    largest = min(32767, (2**31 - 1) // (127 * queries.shape[1]))
    codes, roundings = np.empty(queries.shape, np.int16), np.empty((len(queries), 2), np.float32)
    for i in range(len(queries)):
        roundings[i, 0], roundings[i, 1] = round_to(queries[i], largest, codes[i])
    return codes, roundings


@kernel
def scan(
    segment: tuple[Array, ...],
    heads: tuple[Array, ...],
    products: Array,
    start: int,
    stop: int,
    base: int,
    allowed: Array,
    queries: Array,
    query_codes: Array,
    roundings: Array,
    ids: Array,
    hits: Array,
    scores: Array,
) -> int:
    """Offer the documents from `start` to `stop` to each query's heap.

    `heads` has the segment's head codes and rests, then what `project` gave. `products` is empty,
    or has the products of the queries' head codes with those of these documents' passages.
    Returns INTACT, or a passage whose vector is damaged.
    """
    codes, scales, errors, passage_docs, passage_starts, _, sums, vectors = segment
    head_codes, head_rests, query_heads, head_terms = heads
    block = products.shape[1] or max(1, _BLOCK_BYTES // (head_codes.shape[1] or codes.shape[1]))
    allowed_rows, sifted = np.empty(block, np.int64), np.empty(block, np.int64)
    # A document's passages may span blocks, so its best so far waits here until the next one.
    waiting, best = np.empty(len(queries), np.int64), np.empty(len(queries))
    for query in range(len(queries)):
        waiting[query], best[query] = -1, -np.inf

    at = first = passage_starts[start]
    end = passage_starts[stop]
    while at < end:
        at, size = _allowed_rows(passage_docs, passage_starts, allowed, at, end, allowed_rows)
        at = end if len(products) else at  # those are sifted all at once
        for query in range(len(queries)):
            code, floor = query_codes[query], scores[query, 0]
            rows, count = allowed_rows, size
            if len(products):
                known = products[query], head_rests[first:end], head_terms[query]
                rows, count = sifted, _sift_products(*known, floor, first, sifted)
            elif len(head_codes):
                own = query_heads[query], head_terms[query]
                rows, count = sifted, _sift(head_codes, head_rests, *own, floor, rows, size, sifted)
            scale, lost = roundings[query, 0], roundings[query, 1]
            for i in range(count):
                row = u(rows[i])
                if len(allowed) and not allowed[passage_docs[row]]:
                    continue
                estimate = _code_product(codes[row], code) * (scale * scales[row])
                bound = estimate + errors[row] + lost * (1 + errors[row]) + _ROUNDING
                if bound < floor:
                    continue
                doc = base + passage_docs[row]
                if doc != waiting[query]:
                    offer(ids, hits[query], scores[query], waiting[query], best[query])
                    waiting[query], best[query], floor = doc, -np.inf, scores[query, 0]
                if bound >= best[query]:
                    if vector_sum(vectors[row]) != sums[row]:
                        return int(rows[i])
                    best[query] = max(best[query], cosine(vectors[row], queries[query]))
    for query in range(len(queries)):
        offer(ids, hits[query], scores[query], waiting[query], best[query])
    return INTACT


@kernel
def project(axes: Array, scales: Array, error: Array, queries: Array) -> tuple[Array, Array]:
    """Each query's head as codes; and their scale, the length left out, and the bound's slack."""
    size = len(axes)
    codes, terms = np.zeros((len(queries), size), np.int16), np.empty((len(queries), 3), np.float32)
    head, largest = np.empty(size, np.float32), min(32767, (2**31 - 1) // (127 * max(1, size)))
    for query in range(len(queries) if size else 0):
        squares = lost = 0.0
        for i in range(size):
            along = _product(axes[i], queries[query])
            head[i], squares = along * scales[i], squares + along**2
        scale = round_to(head, largest, codes[query])[0] if squares > 1e-20 else 0.0
        for i in range(size):
            lost += ((head[i] - scale * codes[query, i]) / scales[i]) ** 2
        terms[query, 0], terms[query, 1] = scale, (max(0, 1 - squares) + _HEAD_ROUNDING) ** 0.5
        terms[query, 2] = error[0] + lost**0.5 * (1 + error[0]) + _HEAD_ROUNDING
    return codes, terms


@loop
def _sift(
    codes: Array,
    rests: Array,
    code: Array,
    terms: Array,
    floor: float,
    rows: Array,
    count: int,
    kept: Array,
) -> int:
    """Keep the rows whose heads let them reach the floor."""
    scale, rest, cut, size = terms[0], terms[1], np.float32(floor - terms[2]), 0
    for i in range(count):
        row = u(rows[i])
        if _code_product(codes[row], code) * scale + rest * rests[row] >= cut:
            kept[u(size)] = row
            size += 1
    return size


@loop
def _sift_products(
    products: Array, rests: Array, terms: Array, floor: float, first: int, kept: Array
) -> int:
    """`_sift`, given the products and rests of all the rows from `first` on."""
    scale, rest, cut, size = terms[0], terms[1], np.float32(floor - terms[2]), 0
    for start in range(0, len(products), 64):
        reaching = u(0)
        for i in range(min(64, len(products) - start)):  # without a branch, to be vectorised
            at = u(start + i)
            reaching |= u(products[at] * scale + rest * rests[at] >= cut) << u(i)
        while reaching:
            kept[u(size)] = first + start + lowest_one(reaching)
            size, reaching = size + 1, reaching & reaching - u(1)
    return size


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
        at = min(max(at, starts[u(doc)]), end)
        for _ in range(min(8, end - at, len(rows) - count)):
            rows[u(count)] = at
            count += allowed[docs[u(at)]]
            at += 1
    return at, count


@step
def _code_product(code: Array, query_code: Array) -> np.float32:
    runs = len(code) // RUN
    total = product_of_runs(code.ctypes.data, query_code.ctypes.data, runs)
    for i in range(runs * RUN, len(code)):
        total += code[u(i)] * query_code[u(i)]
    return np.float32(total)


@reduction
def _product(a: Array, b: Array) -> float:
    total = np.float32(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return np.float64(total)


@reduction
def cosine(vector: Array, query: Array) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += np.float64(vector[i]) * np.float64(query[i])
    return min(1.0, max(-1.0, np.float64(np.float32(total))))
