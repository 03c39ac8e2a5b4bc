"""Cosine of embeddings over one snapshot. A document scores as its best passage."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from salton.arrays import Array, read_only
from salton.ranking import scan
from salton.ranking.part_vectors import PartVectors
from salton.ranking.scan import Scanned
from salton.ranking.stored_vectors import COSINES, SPANS, VECTORS, Best, StoredVectors
from salton.ranking.top import Rankings, best_of_rows
from salton.ranking.walking import Walker
from salton.store.snapshot import Snapshot
from salton.workers import Workers

# Below this, waking a thread takes longer than the scan.
_LEAST_SHARED_BYTES = 8 << 20
# Below this the codes stay in the processor's cache, and one query gains nothing by their heads.
_LEAST_SIFTED_BYTES = 8 << 20

# For each query, a row of documents and a row of their scores.
Rows = tuple[Array, Array]


class Dense:
    def __init__(self, snapshot: Snapshot, ids: Array, workers: Workers) -> None:
        self._snapshot, self._ids, self._workers = snapshot, ids, workers
        self._parts = [
            PartVectors(base, part)
            for base, part in zip(snapshot.bases, snapshot.parts, strict=False)
            if part.segment.has_passages
        ]
        self._stored = StoredVectors(
            self._parts, snapshot.space.dimensions if snapshot.space else 0
        )

    def top(self, queries: Array, k: int, allowed: Array, exact: bool) -> Rankings:
        found: list[Rows] = []
        walkers, scanned = ([], self._parts) if exact else self._walkers
        for walker, parts in walkers:
            if rows := self._walked(walker, parts, queries, k, allowed):
                found += rows
            else:
                scanned = scanned + parts
        if scanned or not found:
            found += self._scanned(scanned, queries, k, allowed)
        if len(found) > 1:
            found = [(np.hstack([docs for docs, _ in found]), np.hstack([s for _, s in found]))]
        return best_of_rows(self._ids, *found[0], k)

    def best_passages(self, query: Array, docs: Array, wanted: int = VECTORS) -> Best:
        return self._stored.best(query[None], docs, np.array([len(docs)]), wanted)

    def spans(self, queries: Array, rankings: Rankings) -> list[list[int]]:
        """Of the best passage of each hit, in a row."""
        docs, _, ends = rankings
        return self._stored.best(queries, docs, ends, SPANS).spans.tolist()  # type: ignore[no-any-return]

    def document_vectors(self, docs: Array) -> Array:
        """The direction of the mean of each one's passages; zeros where it has none."""
        sums = self._stored.sums(docs)
        lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums))[:, None]
        return np.asarray((sums / np.where(lengths, lengths, 1)).astype(np.float32))

    def matches(self) -> Array:
        """A mask of the live documents that have a vector."""
        mask = np.zeros(self._snapshot.bases[-1], np.bool_)
        for own in self._parts:
            mask[own.base + own.part.alive(Scanned(*own.arrays).passage_docs).astype(np.int64)] = (
                True
            )
        return read_only(mask)

    @cached_property
    def _walkers(self) -> tuple[list[tuple[Walker, list[PartVectors]]], list[PartVectors]]:
        """One for each graph, with its parts; and the parts that are in no graph."""
        loose = {own.file.path.name: own for own in self._parts}
        parts = {name: (own.base, own.part) for name, own in loose.items()}
        walkers = [
            (Walker(graph, parts), [loose.pop(n) for n, _ in graph.entry.segments if n in loose])
            for graph in self._snapshot.graphs
        ]
        return walkers, list(loose.values())

    def _walked(
        self, walker: Walker, parts: list[PartVectors], queries: Array, k: int, allowed: Array
    ) -> list[Rows]:
        """With true scores. Nothing if a scan is cheaper."""
        if not (candidates := walker.candidates(queries, k, allowed)):
            return []
        docs, left = candidates
        ends = np.arange(docs.shape[1], docs.size + 1, docs.shape[1])
        scores = self._stored.best(queries, docs.ravel(), ends, COSINES).cosines
        found = [(docs, scores.reshape(docs.shape))]
        for some in self._scanned(parts, queries[left], k, allowed) if len(left) else ():
            all_docs, all_scores = _no_hits(len(queries), k)
            all_docs[left], all_scores[left] = some
            found.append((all_docs, all_scores))
        return found

    def _scanned(
        self, parts: Sequence[PartVectors], queries: Array, k: int, allowed: Array
    ) -> list[Rows]:
        rounded = scan.round_queries(queries)
        passing = np.count_nonzero(allowed) / len(allowed) if len(allowed) else 1
        size = sum(own.arrays[0].nbytes for own in parts)
        shares = self._workers.threads if len(queries) == 1 else 1
        shares = min(shares, 1 + int(passing * size) // _LEAST_SHARED_BYTES)
        sifted = passing if len(queries) > 1 or size >= _LEAST_SIFTED_BYTES else 0
        heads = [own.heads_for(queries, sifted) for own in parts]

        def scan_share(share: int) -> Rows:
            rows = _no_hits(len(queries), k)
            for own, own_heads in zip(parts, heads, strict=True):
                size = own.part.segment.size
                span = size * share // shares, size * (share + 1) // shares
                own.scan(own_heads, *span, allowed, (queries, *rounded, self._ids, *rows))
            return rows

        return self._workers.map(scan_share, range(shares))


def _no_hits(queries: int, k: int) -> Rows:
    return np.zeros((queries, k), np.int64), np.full((queries, k), -np.inf)
