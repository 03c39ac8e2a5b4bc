"""A segment less its deleted documents."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from salton.index.inverted.reader import DELETIONS, NO_DELETIONS
from salton.index.segment import Segment
from salton.kernels.arrays import Array, address_of, read_only
from salton.store.array_file import ArrayFile, FileId

# To a kernel, an empty mask lets every document through.
EVERYTHING = read_only(np.empty(0, np.bool_))
_NOBODY = np.empty(0, np.int64)
_DOCUMENTS_PER_TALLY = 16


@dataclass(frozen=True, eq=False)
class SegmentReader:
    """Each is made from the one before it, so a commit costs in proportion to what it deletes."""

    segment: Segment
    live: Array
    count: int
    lengths: list[int]  # of the segment's searchable fields, in terms
    passage_count: int
    deleted: Array  # in the order in which this process learnt of them
    tallies: Array  # shared with later readers; see `live_frequency`
    deletions: FileId | None = None  # None while `live` is not on disk, or has nothing to say

    @classmethod
    def whole(cls, segment: Segment) -> "SegmentReader":
        lengths = segment.inverted.summary.lengths
        passages = segment.passages.count_in() if segment.has_passages else 0
        return cls(segment, EVERYTHING, segment.size, lengths, passages, _NOBODY, _NOBODY)

    def mask(self) -> Array:
        return self.live.copy() if len(self.live) else np.ones(self.segment.size, np.bool_)

    def alive(self, docs: Array) -> Array:
        return docs[self.live[docs]] if len(self.live) else docs

    def without(self, docs: Array) -> "SegmentReader":
        """No document may be given twice."""
        if not len(docs := np.sort(self.alive(docs))):
            return self
        live = self.mask()
        live[docs] = False
        return self._less(docs, live, None)

    def with_deletions(self, file: ArrayFile) -> "SegmentReader":
        live = np.unpackbits(file.read("live"), count=self.segment.size).view(np.bool_)
        changed = (live != self.live if len(self.live) else ~live).nonzero()[0]
        if live[changed].any():  # A backup has been restored.
            return SegmentReader.whole(self.segment).with_deletions(file)
        return self._less(changed, live, file.id)

    def moved_to(self, copy: Segment) -> "SegmentReader":
        """Returns a reader that lacks the same documents of a copy of its segment."""
        return replace(SegmentReader.whole(copy).without(self.deleted), deletions=self.deletions)

    @cached_property
    def deletions_row(self) -> bytes:
        """The last fields of its SEGMENT."""
        if not len(self.live):
            return NO_DELETIONS
        live, deleted, tallies = map(address_of, (self.live, self.deleted, self.tallies))
        tally_bits = len(self.tallies).bit_length() - 1
        return DELETIONS.pack(live, deleted, len(self.deleted), tallies, tally_bits)

    @cached_property
    def row(self) -> bytes:
        """Its SEGMENT, less the number of its first document."""
        return self.segment.inverted.row + self.deletions_row

    @cached_property
    def columns(self) -> list[str]:
        """The field columns in which a live document has a value."""
        if not len(self.live):
            return self.segment.columns
        return list(filter(self._has_value, self.segment.columns))

    def _has_value(self, column: str) -> bool:
        values = self.segment.column(column)
        count = len(values) - values.null_count
        return bool(
            count > len(self.deleted) or count > values.is_valid().take(self.deleted).true_count
        )

    def _less(self, docs: Array, live: Array, deletions: FileId | None) -> "SegmentReader":
        segment, tallies = self.segment, self.tallies
        if not len(tallies):
            tallies = np.zeros(1 << (segment.size // _DOCUMENTS_PER_TALLY).bit_length(), np.int64)
        lost = zip(self.lengths, segment.inverted.lengths_of(docs), strict=True)
        return SegmentReader(
            segment,
            read_only(live),
            self.count - len(docs),
            [before - length for before, length in lost],
            self.passage_count - (segment.passages.count_in(docs) if segment.has_passages else 0),
            np.concatenate((self.deleted, docs)),
            tallies,
            deletions,
        )
