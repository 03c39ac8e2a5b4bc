"""Cosine of embeddings over one snapshot. A document scores as its best passage."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, read_only
from salton.kernels.top_k import Rankings, best_of_each
from salton.runtime.workers import Workers
from salton.vectors.graph_search import GraphSearcher
from salton.vectors.scan import QueryBatch
from salton.vectors.segment_vectors import CandidateRows, SegmentVectors
from salton.vectors.stored_vectors import COSINES, SPANS, VECTORS, BestPassages, StoredVectors

# Below this, waking a thread takes longer than the scan.
_MIN_SHARED_BYTES = 8 << 20
# Below this the codes stay in the processor's cache, and one query gains nothing by pruning.
_MIN_PRUNED_BYTES = 8 << 20


class VectorIndex:
    def __init__(self, snapshot: Snapshot, ids: Array, workers: Workers) -> None:
        self._snapshot, self._ids, self._workers = snapshot, ids, workers
        self._segments = [
            SegmentVectors(base, reader)
            for base, reader in zip(snapshot.bases, snapshot.readers, strict=False)
            if reader.segment.has_passages
        ]
        self._stored = StoredVectors(
            self._segments, snapshot.space.dimensions if snapshot.space else 0
        )

    def top(self, queries: Array, k: int, allowed: Array, exact: bool) -> Rankings:
        found: list[CandidateRows] = []
        searchers, scanned = ([], self._segments) if exact else self._graph_searchers
        for searcher, segments in searchers:
            if rows := self._from_graph(searcher, segments, queries, k, allowed):
                found += rows
            else:
                scanned = scanned + segments
        if scanned or not found:
            found += self._scanned(scanned, queries, k, allowed)
        docs, scores = found[0] if len(found) == 1 else map(np.hstack, zip(*found, strict=True))
        ends = np.arange(docs.shape[1], docs.size + 1, docs.shape[1])
        return Rankings._make(best_of_each(self._ids, docs.ravel(), scores.ravel(), ends, k))

    def best_passages(self, query: Array, docs: Array, wanted: int = VECTORS) -> BestPassages:
        return self._stored.best(query[None], docs, np.array([len(docs)]), wanted)

    def spans(self, queries: Array, rankings: Rankings) -> list[list[int]]:
        """Returns the span of each hit's best passage, in a row."""
        return self._stored.best(queries, rankings.docs, rankings.ends, SPANS).spans.tolist()  # type: ignore[no-any-return]

    def document_vectors(self, docs: Array) -> Array:
        """Returns the direction of the mean of each one's passages; zeros where it has none."""
        sums = self._stored.sums(docs)
        lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums))[:, None]
        return np.asarray((sums / np.where(lengths, lengths, 1)).astype(np.float32))

    def matches(self) -> Array:
        """Returns a mask of the live documents that have a vector."""
        mask = np.zeros(self._snapshot.bases[-1], np.bool_)
        for own in self._segments:
            mask[own.base + own.reader.alive(own.arrays.passage_docs).astype(np.int64)] = True
        return read_only(mask)

    @cached_property
    def _graph_searchers(
        self,
    ) -> tuple[list[tuple[GraphSearcher, list[SegmentVectors]]], list[SegmentVectors]]:
        """A searcher for each graph, with its segments; and the segments that are in no graph."""
        loose = {own.file.path.name: own for own in self._segments}
        segments = {name: (own.base, own.reader) for name, own in loose.items()}
        searchers = [
            (
                GraphSearcher(graph, segments),
                [loose.pop(n) for n, _ in graph.entry.segments if n in loose],
            )
            for graph in self._snapshot.graphs
        ]
        return searchers, list(loose.values())

    def _from_graph(
        self,
        searcher: GraphSearcher,
        segments: list[SegmentVectors],
        queries: Array,
        k: int,
        allowed: Array,
    ) -> list[CandidateRows]:
        """Returns the graph's hits with their true scores, or nothing if a scan is cheaper."""
        if not (candidates := searcher.candidates(queries, k, allowed)):
            return []
        docs, left = candidates
        ends = np.arange(docs.shape[1], docs.size + 1, docs.shape[1])
        scores = self._stored.best(queries, docs.ravel(), ends, COSINES).cosines
        found = [CandidateRows(docs, scores.reshape(docs.shape))]
        for some in self._scanned(segments, queries[left], k, allowed) if len(left) else ():
            found.append(hits := CandidateRows.none(len(queries), k))
            hits.docs[left], hits.scores[left] = some
        return found

    def _scanned(
        self, segments: Sequence[SegmentVectors], queries: Array, k: int, allowed: Array
    ) -> list[CandidateRows]:
        batch = QueryBatch.of(queries)
        passing = np.count_nonzero(allowed) / len(allowed) if len(allowed) else 1
        size = sum(own.arrays.codes.nbytes for own in segments)
        shares = self._workers.threads if len(queries) == 1 else 1
        shares = min(shares, 1 + int(passing * size) // _MIN_SHARED_BYTES)
        prunable = passing if len(queries) > 1 or size >= _MIN_PRUNED_BYTES else 0
        pruning = [own.pruning_for(queries, prunable) for own in segments]

        def scan_share(share: int) -> CandidateRows:
            hits = CandidateRows.none(len(queries), k)
            for own, own_pruning in zip(segments, pruning, strict=True):
                size = own.reader.segment.size
                docs = range(size * share // shares, size * (share + 1) // shares)
                own.scan(own_pruning, docs, allowed, batch, self._ids, hits)
            return hits

        return self._workers.map(scan_share, range(shares))
