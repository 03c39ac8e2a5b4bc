"""Chosen documents' passages and vectors, from any segments, each checked as it is read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import carray

from salton.index.passages import vector_sum
from salton.kernels.arrays import Array
from salton.kernels.ids import segment_of
from salton.kernels.jit import int64_at, kernel, pointer_to, prefetch, step, u
from salton.vectors.scan import INTACT, cosine
from salton.vectors.segment_vectors import SegmentVectors

# These say how much to find out. Each includes those before it.
SPANS, COSINES, VECTORS = range(3)
# These are the columns of the table of segments.
_BASE, _SIZE, _STARTS, _SPANS, _SUMS, _VECTORS = range(6)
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
        rows = [[-1, 0, 0, 0, 0, 0]]
        for own in segments:
            arrays = own.arrays
            read = arrays.passage_starts, arrays.spans, arrays.vector_sums, arrays.vectors
            rows.append([own.base, own.reader.segment.size, *(array.ctypes.data for array in read)])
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
    places = np.empty((count, 3), np.int64)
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
            vector, is_intact = _vector(table[segment], row, size)
            if not is_intact:
                return cosines, spans, vectors, segment, row
            score = cosine(vector, queries[query])
            if score > cosines[i]:
                cosines[i], best = score, row
        if first == last:
            spans[i, 0] = spans[i, 1] = -1
            continue
        span = carray(pointer_to(table[segment, _SPANS] + 8 * best), 2, np.int32)
        spans[i, 0], spans[i, 1] = span[0], span[1]
        if wanted == VECTORS:
            vector = carray(
                pointer_to(table[segment, _VECTORS] + 4 * size * best), size, np.float32
            )
            for j in range(size):
                vectors[i, j] = vector[j]
    return cosines, spans, vectors, 0, INTACT


@kernel
def _add(table: Array, docs: Array, sums: Array) -> tuple[int, int]:
    for i in range(len(docs)):
        segment, first, last = _passages(table, docs[i])
        for row in range(first, last):
            vector, is_intact = _vector(table[segment], row, sums.shape[1])
            if not is_intact:
                return segment, row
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
    address = table[u(segment), _STARTS] + 8 * own
    return segment, int64_at(address), int64_at(address + 8)


@kernel
def _vector(segment: Array, row: int, size: int) -> tuple[Array, bool]:
    vector = carray(pointer_to(segment[_VECTORS] + 4 * size * row), size, np.float32)
    return vector, vector_sum(vector) == u(int64_at(segment[_SUMS] + 8 * row))


@step
def _fetch(segment: Array, row: int, size: int) -> None:
    prefetch(segment[_SUMS] + 8 * row)
    for at in range(0, 4 * size, 64):
        prefetch(segment[_VECTORS] + 4 * size * row + at)
