"""The vectors of one segment, as the kernels in `scan` take them."""

from typing import NamedTuple

import numpy as np

from salton.index.segment_reader import SegmentReader
from salton.index.stored.projection import NO_PROJECTION
from salton.kernels.arrays import Array
from salton.store.array_file import damaged
from salton.vectors.pruning import Pruning, project
from salton.vectors.scan import INTACT, QueryBatch, scan

_MIN_PRUNED_ROWS = 1000
_NO_PRUNING = Pruning(
    codes=NO_PROJECTION.codes,
    residuals=NO_PROJECTION.residuals,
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
        self.arrays = reader.segment.passages.arrays

    def pruning_for(self, queries: Array, share: float) -> Pruning:
        """Prunes nothing where a scan of this share of the rows would not repay projecting."""
        own = self.reader.segment.passages.projection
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
