"""Cosine of embeddings over one snapshot. A document scores as its best passage."""

from typing import NamedTuple

import numpy as np

from salton.arrays import Array, read_only
from salton.ranking.scan import INTACT, Scanned, add_passages, best_passages, round_queries, scan
from salton.ranking.top import Rankings, best_of, joined
from salton.store.array_file import damaged
from salton.store.snapshot import Part, Snapshot
from salton.workers import Workers

# Below this, waking a thread takes longer than the scan.
_LEAST_SHARED_BYTES = 4 << 20


class Best(NamedTuple):
    """Of each document's best passage; minus infinity, -1 and zeros where it has none."""

    cosines: Array
    spans: Array
    vectors: Array


class Dense:
    def __init__(self, snapshot: Snapshot, ids: Array, workers: Workers) -> None:
        self._size = snapshot.bases[-1]
        self._dimensions = snapshot.space.dimensions if snapshot.space else 0
        self._ids = ids
        self._workers = workers
        self._parts = [
            (base, part, _scanned(part))
            for base, part in zip(snapshot.bases, snapshot.parts, strict=False)
            if part.segment.has_passages
        ]
        self._has_checked_codes = False
        self._bytes = sum(arrays[0].nbytes for _, _, arrays in self._parts)

    def top(self, queries: Array, k: int, allowed: Array) -> Rankings:
        self._check_codes()
        rounded = round_queries(queries)
        shares = self._workers.threads if len(queries) == 1 else 1
        shares = min(shares, 1 + self._bytes // _LEAST_SHARED_BYTES)
        hits = np.zeros((shares, len(queries), k), np.int64)
        scores = np.full(hits.shape, -np.inf)

        def scan_share(share: int) -> None:
            heaps = self._ids, hits[share], scores[share]
            for base, part, arrays in self._parts:
                size = part.segment.size
                mask = allowed[base : base + size] if len(allowed) else part.live
                start, stop = size * share // shares, size * (share + 1) // shares
                _check(part, scan(arrays, start, stop, base, mask, queries, *rounded, *heaps))

        self._workers.map(scan_share, range(shares))
        return joined(
            [
                best_of(self._ids, hits[:, query].ravel(), scores[:, query].ravel(), k)
                for query in range(len(queries))
            ]
        )

    def _check_codes(self) -> None:
        """Only for a scan, so that reading a few vectors costs no more than that."""
        if not self._has_checked_codes:
            self._workers.map(lambda each: each[1].segment.file.read("codes"), self._parts)
            self._has_checked_codes = True

    def best_passages(self, query: Array, docs: Array) -> Best:
        best = Best(
            np.full(len(docs), -np.inf),
            np.full((len(docs), 2), -1),
            np.zeros((len(docs), len(query)), np.float32),
        )
        for base, part, arrays in self._parts:
            _check(part, best_passages(arrays, base, query, docs, *best))
        return best

    def document_vectors(self, docs: Array) -> Array:
        """The direction of the mean of each one's passages; zeros where it has none."""
        sums = np.zeros((len(docs), self._dimensions))
        for base, part, arrays in self._parts:
            _check(part, add_passages(arrays, base, docs, sums))
        lengths = np.sqrt(np.einsum("ij,ij->i", sums, sums))[:, None]
        return np.asarray((sums / np.where(lengths, lengths, 1)).astype(np.float32))

    def matches(self) -> Array:
        """A mask of the live documents that have a vector."""
        mask = np.zeros(self._size, np.bool_)
        for base, part, arrays in self._parts:
            mask[base + part.alive(Scanned(*arrays).passage_docs).astype(np.int64)] = True
        return read_only(mask)


def _scanned(part: Part) -> tuple[Array, ...]:
    file = part.segment.file
    codes, vectors = file.read_ranges("codes", []), file.read_ranges("vectors", [])
    return (codes, *map(file.read, Scanned._fields[1:-1]), vectors)


def _check(part: Part, row: int) -> None:
    if row != INTACT:
        raise damaged(part.segment.file.path, f"fails its checksum at vector {row:,}")
