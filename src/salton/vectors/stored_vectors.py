"""Chosen documents' passages and vectors, from any segments, each checked as it is read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from salton.index.stored.passages import restore, row_sum
from salton.kernels.arrays import Array
from salton.kernels.ids import segment_of
from salton.kernels.jit import array_at, kernel, loop, prefetch, step, u, uint32_at, wide
from salton.vectors.scan import INTACT, cosine
from salton.vectors.segment_vectors import SegmentVectors

# These say how much to find out. Each includes those before it.
SPANS, COSINES, VECTORS = range(3)
# These are the columns of the table of segments. Quantised vectors are codes, and have scales.
_BASE, _SIZE, _STARTS, _SPANS, _SUMS, _VECTORS, _SCALES = range(7)
_AHEAD = 2  # Vectors are prefetched this many documents ahead.


class BestPassages(NamedTuple):
    """Each document's best passage. One without any has minus infinity, -1 and zeros."""

    cosines: Array
    spans: Array
    vectors: Array


class StoredVectors:
    def __init__(self, segments: Sequence[SegmentVectors], dimensions: int) -> None:
        self._segments, self._dimensions = segments, dimensions
        # The first row lets every number, even -1, follow some first document.
        rows = [(-1, 0, 0, 0, 0, 0, 0)]
        for own in segments:
            rows.append((own.base, own.reader.segment.size, *own.reader.segment.passages.addresses))
        self._table = np.array(rows, np.int64)

    def best(self, queries: Array, docs: Array, ends: Array, wanted: int) -> BestPassages:
        """`docs` has those of each query in a row, and `ends` says where each one's end."""
        cosines, spans, vectors, segment, row = _best(self._table, queries, docs, ends, wanted)
        if row != INTACT:
            self._segments[segment - 1].check(row)
        return BestPassages(cosines, spans, vectors)

    def sums(self, docs: Array) -> Array:
        """Returns the sum of each document's vectors."""
        sums = np.zeros((len(docs), self._dimensions))
        segment, row = _add(self._table, docs, sums)
        if row != INTACT:
            self._segments[segment - 1].check(row)
        return sums


@kernel
def _best(
    table: Array, queries: Array, docs: Array, ends: Array, wanted: int
) -> tuple[Array, Array, Array, int, int]:
    """Returns `BestPassages`'s fields; then the segment and row of a damaged vector, or INTACT."""
    count, size = len(docs), queries.shape[1]
    cosines, spans = np.empty(count), np.empty((count, 2), np.int64)
    vectors = np.zeros((count if wanted == VECTORS else 0, size), np.float32)
    places, restored = np.empty((count, 3), np.int64), np.empty(size, np.float32)
    for i in range(count):
        places[i, 0], places[i, 1], places[i, 2] = _passages(table, docs[i])
    query = 0
    for i in range(count):
        while ends[query] <= i:
            query += 1
        if wanted != SPANS and i + _AHEAD < count:
            _fetch(table[places[i + _AHEAD, 0]], places[i + _AHEAD, 1], size)
        segment, first, last = places[i, 0], places[i, 1], places[i, 2]
        cosines[i], best = -np.inf, first
        for row in range(first, last if wanted != SPANS or last > first + 1 else first):
            address = _vector(table[segment], row, restored)
            if not address:
                return cosines, spans, vectors, segment, row
            score = cosine(address, queries[query])
            if score > cosines[i]:
                cosines[i], best = score, row
        if first == last:
            spans[i, 0] = spans[i, 1] = -1
            continue
        span = array_at(table[segment, _SPANS] + 8 * best, 2, np.int32)
        spans[i, 0], spans[i, 1] = span[0], span[1]
        if wanted == VECTORS:
            vector = array_at(_vector(table[segment], best, restored), size, np.float32)
            for j in range(size):
                vectors[i, j] = vector[j]
    return cosines, spans, vectors, 0, INTACT


@kernel
def _add(table: Array, docs: Array, sums: Array) -> tuple[int, int]:
    restored = np.empty(sums.shape[1], np.float32)
    for i in range(len(docs)):
        segment, first, last = _passages(table, docs[i])
        for row in range(first, last):
            address = _vector(table[segment], row, restored)
            if not address:
                return segment, row
            vector = array_at(address, len(restored), np.float32)
            for j in range(len(vector)):
                sums[i, j] += vector[j]
    return 0, INTACT


@step
def _passages(table: Array, doc: int) -> tuple[int, int, int]:
    """Returns a document's segment, and where its passages start and stop there."""
    segment = segment_of(table, doc)
    own = doc - table[u(segment), _BASE]
    if own >= table[u(segment), _SIZE]:
        return segment, 0, 0
    address = table[u(segment), _STARTS] + 4 * own
    return segment, wide(uint32_at(address)), wide(uint32_at(address + 4))


@step
def _row_bytes(segment: Array, size: int) -> int:
    return size if segment[_SCALES] else 4 * size


@loop
def _vector(segment: Array, row: int, restored: Array) -> int:
    """Returns the address of a vector in float32, perhaps in `restored`; or 0 if it is damaged."""
    size = _row_bytes(segment, len(restored))
    address = segment[_VECTORS] + size * row
    if row_sum(address, size) != uint32_at(segment[_SUMS] + 4 * row):
        return 0
    if not segment[_SCALES]:
        return address  # type: ignore[no-any-return]
    scale = array_at(segment[_SCALES] + 4 * row, 1, np.float32)[0]
    restore(array_at(address, size, np.int8), scale, restored)
    return wide(restored.ctypes.data)


@step
def _fetch(segment: Array, row: int, dimensions: int) -> None:
    prefetch(segment[_SUMS] + 4 * row)
    size = _row_bytes(segment, dimensions)
    for at in range(0, size, 64):
        prefetch(segment[_VECTORS] + size * row + at)
