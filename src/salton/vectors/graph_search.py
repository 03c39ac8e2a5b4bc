"""Approximate search: candidates from a graph, deep enough to make up for those ruled out."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from salton.index.graphs import Graph, fetched
from salton.index.segment_reader import SegmentReader
from salton.kernels.arrays import Array, address_of
from salton.kernels.bits import bit_at
from salton.kernels.ids import segment_of
from salton.kernels.jit import kernel, step, uint32_at, wide

# A step of a walk takes as long as the scan of this many passages.
_PASSAGES_PER_STEP = 50
_SAMPLE = 4096
# A segment's row has its first row in the graph, its first document, and the addresses of its
# passages' documents and its mask of live ones. A segment that is gone has no addresses.
_FIRST, _BASE, _DOCS, _LIVE = range(4)
_NOBODY = np.empty(0, np.int64)


class GraphSearcher:
    def __init__(self, graph: Graph, readers: Mapping[str, tuple[int, SegmentReader]]) -> None:
        """`readers` has each live one, with its first document, by its file's name."""
        self.graph = graph
        rows, first, self._live = [], 0, 0
        for name, passages in graph.entry.segments:
            row = first, 0, 0, 0
            if name in readers:
                base, reader = readers[name]
                docs, live = reader.segment.passages.arrays.passage_docs, reader.bits
                row = first, base, address_of(docs), address_of(live) if len(live) else 0
                self._live += reader.passage_count
            rows.append(row)
            first += passages
        self._segments, self._rows = np.array(rows, np.int64), first

    @cached_property
    def _sample(self) -> Array:
        return _owners(self._segments, np.arange(0, self._rows, 1 + self._rows // _SAMPLE))

    def candidates(self, queries: Array, k: int, allowed: Array) -> tuple[Array, Array] | None:
        """Returns each query's documents, padded with -1, and the queries left to a scan.

        None if a scan is cheaper for all of them.
        """
        usable = float(self._live)
        if len(allowed):
            usable = self._rows * float((allowed[self._sample] & (self._sample >= 0)).mean())
        depth = k * self._rows / max(usable, 1)
        ef_search = self.graph.entry.ef_search(depth)
        if ef_search * _PASSAGES_PER_STEP > usable or not self.graph.is_usable():
            return None
        found, left = self._search(queries, k, depth, ef_search, allowed)
        while len(left):
            depth *= 2
            if (ef_search := self.graph.entry.ef_search(depth)) * _PASSAGES_PER_STEP > usable:
                found[left] = -1
                return found, left
            found[left], still = self._search(queries[left], k, depth, ef_search, allowed)
            left = left[still]
        return found, _NOBODY

    def _search(
        self, queries: Array, k: int, depth: float, ef_search: int, allowed: Array
    ) -> tuple[Array, Array]:
        rows = self.graph.nearest(queries, fetched(depth), ef_search)
        return _documents(rows, self._segments, allowed, k, fetched(k))


@step
def _owner(segments: Array, row: int) -> int:
    """Returns the document of a row of the graph, or -1 if that is deleted."""
    own = segments[segment_of(segments, row)]
    if not own[_DOCS]:
        return -1
    doc = wide(uint32_at(own[_DOCS] + 4 * (row - own[_FIRST])))
    return own[_BASE] + doc if not own[_LIVE] or bit_at(own[_LIVE], doc) else -1


@kernel
def _owners(segments: Array, rows: Array) -> Array:
    docs = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        docs[i] = _owner(segments, rows[i])
    return docs


@kernel
def _documents(
    rows: Array, segments: Array, allowed: Array, k: int, most: int
) -> tuple[Array, Array]:
    """Returns the first distinct candidates, and the queries that have fewer than k."""
    docs, short, shorts = np.empty((len(rows), most), np.int64), np.empty(len(rows), np.int64), 0
    for query in range(len(rows)):
        count = 0
        for row in rows[query]:
            doc = _owner(segments, row) if row >= 0 and count < most else -1
            is_new = doc >= 0 and (not len(allowed) or allowed[doc])
            for i in range(count if is_new else 0):
                is_new &= docs[query, i] != doc
            if is_new:
                docs[query, count] = doc
                count += 1
        for i in range(count, most):
            docs[query, i] = -1
        short[shorts] = query
        shorts += count < k
    return docs, short[:shorts]
