"""The vectors of one segment, as the kernels in `scan` take them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from salton.index.projection import NAMES, Projection
from salton.index.snapshot import SegmentReader
from salton.kernels.arrays import Array, read_only
from salton.store.array_file import damaged
from salton.vectors.pruning import Pruning, project
from salton.vectors.scan import INTACT, QueryBatch, VectorArrays, scan

_MIN_PRUNED_ROWS = 1000
_NO_PROJECTION = Projection._make(
    read_only(np.empty((0,) * dimensions, kind))
    for dimensions, kind in ((2, "f"), (1, "f"), (2, "b"), (1, "f"), (1, "f"))
)
_NO_PRUNING = Pruning(
    codes=_NO_PROJECTION.codes,
    residuals=_NO_PROJECTION.residuals,
    query_codes=np.empty((0, 0), np.int16),
    constants=np.empty((0, 3), np.float32),
)


class CandidateRows(NamedTuple):
    """For each query, a row of documents and a row of their scores."""

    docs: Array
    scores: Array

    @classmethod
    def none(cls, queries: int, k: int) -> "CandidateRows":
        return cls(np.zeros((queries, k), np.int64), np.full((queries, k), -np.inf))


class SegmentVectors:
    def __init__(self, base: int, reader: SegmentReader) -> None:
        self.base, self.reader, self.file = base, reader, reader.segment.file
        self.arrays = VectorArrays(
            codes=self.file.read_ranges("codes", []),
            code_scales=self.file.read("code_scales"),
            code_errors=self.file.read("code_errors"),
            passage_docs=self.file.read("passage_docs"),
            passage_starts=self.file.read("passage_starts"),
            spans=self.file.read("spans"),
            vector_sums=self.file.read("vector_sums"),
            vectors=self.file.read_ranges("vectors", []),
        )

    @cached_property
    def _projection(self) -> Projection:
        """Checks what only a scan reads, so that reading a few vectors costs no more than that."""
        self.file.read("codes")
        if NAMES[0] not in self.file.names():
            return _NO_PROJECTION
        return Projection._make(map(self.file.read, NAMES))

    def pruning_for(self, queries: Array, share: float) -> Pruning:
        """Prunes nothing where a scan of this share of the rows would not repay projecting."""
        own = self._projection
        if share * len(own.codes) < _MIN_PRUNED_ROWS:
            return _NO_PRUNING
        query_codes, constants = project(own.axes, own.scales, own.error, queries)
        return Pruning(own.codes, own.residuals, query_codes, constants)

    def scan(
        self,
        pruning: Pruning,
        docs: range,
        allowed: Array,
        batch: QueryBatch,
        ids: Array,
        hits: CandidateRows,
    ) -> None:
        """Offers a range of the segment's documents to each query's hits."""
        base = self.base
        mask = allowed[base : base + self.reader.segment.size] if len(allowed) else self.reader.live
        self.check(
            scan(
                self.arrays,
                pruning,
                docs.start,
                docs.stop,
                base,
                mask,
                batch,
                ids,
                hits.docs,
                hits.scores,
            )
        )

    def check(self, row: int) -> None:
        if row != INTACT:
            raise damaged(self.file.path, f"fails its checksum at vector {row:,}")
