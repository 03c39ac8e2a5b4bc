"""Approximate search: candidates from a graph, deep enough to make up for those ruled out."""

from collections.abc import Mapping

import numpy as np

from salton.index.graphs import Graph, fetched
from salton.index.snapshot import SegmentReader
from salton.kernels.arrays import Array
from salton.kernels.jit import kernel

# A step of a walk takes as long as the scan of this many passages.
_PASSAGES_PER_STEP = 50
_NOBODY = np.empty(0, np.int64)


class GraphSearcher:
    def __init__(self, graph: Graph, readers: Mapping[str, tuple[int, SegmentReader]]) -> None:
        """`readers` has each live one, with its first document, by its file's name."""
        self.graph = graph
        owners = []
        for name, passages in graph.entry.segments:
            if name not in readers:
                owners.append(np.full(passages, -1))
                continue
            base, reader = readers[name]
            docs = reader.segment.passage_docs.astype(np.int64)
            owners.append(
                np.where(reader.live[docs], docs + base, -1) if len(reader.live) else docs + base
            )
        self._owners = np.concatenate(owners)  # This has the document of each row, or -1.
        self._live = int(np.count_nonzero(self._owners >= 0))
        self._sample = self._owners[:: 1 + len(self._owners) // 4096].copy()

    def candidates(self, queries: Array, k: int, allowed: Array) -> tuple[Array, Array] | None:
        """Returns each query's documents, padded with -1, and the queries left to a scan.

        None if a scan is cheaper for all of them.
        """
        usable = float(self._live)
        if len(allowed):
            usable = len(self._owners) * float((allowed[self._sample] & (self._sample >= 0)).mean())
        depth = k * len(self._owners) / max(usable, 1)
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
        return _documents(rows, self._owners, allowed, k, fetched(k))


@kernel
def _documents(
    rows: Array, owners: Array, allowed: Array, k: int, most: int
) -> tuple[Array, Array]:
    """Returns the first distinct candidates, and the queries that have fewer than k."""
    docs, short, shorts = np.empty((len(rows), most), np.int64), np.empty(len(rows), np.int64), 0
    for query in range(len(rows)):
        count = 0
        for row in rows[query]:
            doc = owners[row] if row >= 0 and count < most else -1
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
