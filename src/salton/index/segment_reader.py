"""A segment less its deleted documents."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from salton.index.inverted.reader import DELETIONS, NO_DELETIONS
from salton.index.segment import Segment
from salton.kernels.arrays import Array, address_of, read_only
from salton.kernels.bits import bit_at
from salton.kernels.jit import int64_at, kernel, wide
from salton.store.array_file import ArrayFile, FileId

# To a kernel, an empty mask lets every document through.
EVERYTHING = read_only(np.empty(0, np.bool_))
_NO_BITS = read_only(np.empty(0, np.uint8))
_NOBODY = np.empty(0, np.int64)
_DOCUMENTS_PER_TALLY = 16


@dataclass(frozen=True, eq=False)
class SegmentReader:
    """Each is made from the one before it, so a commit costs in proportion to what it deletes."""

    segment: Segment
    bits: Array  # one for each document, set if it is live; or none at all if none is deleted
    count: int
    lengths: list[int]  # of the segment's searchable fields, in terms
    passage_count: int
    deleted: Array  # in the order in which this process learnt of them
    tallies: Array  # see `live_frequency`
    # Tallies hold only for readers whose `deleted` continue one another. So the first reader that
    # is made from this one takes them from this list, and any other starts its own.
    bequest: list[Array]
    deletions: FileId | None = None  # None while `bits` is not on disk, or has nothing to say

    @classmethod
    def whole(cls, segment: Segment) -> "SegmentReader":
        lengths = segment.inverted.summary.lengths
        passages = segment.passages.count_in() if segment.has_passages else 0
        return cls(segment, _NO_BITS, segment.size, lengths, passages, _NOBODY, _NOBODY, [])

    @property
    def has_deletions(self) -> bool:
        return self.count < self.segment.size

    @cached_property
    def live(self) -> Array:
        """A mask of the live documents, or EVERYTHING. Only work on a whole segment needs it."""
        return read_only(self.mask()) if self.has_deletions else EVERYTHING

    def mask(self) -> Array:
        return np.unpackbits(self._all_bits(), count=self.segment.size).view(np.bool_)

    def alive(self, docs: Array) -> Array:
        return docs[self.bits[docs >> 3] & 128 >> (docs & 7) != 0] if self.has_deletions else docs

    def without(self, docs: Array) -> "SegmentReader":
        """No document may be given twice."""
        if not len(docs := np.sort(self.alive(docs))):
            return self
        bits = self._all_bits().copy()
        np.bitwise_xor.at(bits, docs >> 3, (128 >> (docs & 7)).astype(np.uint8))
        return self._less(docs, read_only(bits), None)

    def with_deletions(self, file: ArrayFile) -> "SegmentReader":
        bits = file.read("live")
        docs, is_any_back = _cleared(self._all_bits(), bits, self.segment.size)
        if is_any_back:  # A backup has been restored.
            return SegmentReader.whole(self.segment).with_deletions(file)
        return self._less(docs, bits, file.id)

    def differs_at(self, other: "SegmentReader") -> Array:
        """Returns the documents that are live in only one of two readers of a segment."""
        shorter, longer = sorted((self.deleted, other.deleted), key=len)
        if np.array_equal(longer[: len(shorter)], shorter):
            return longer[len(shorter) :]
        return np.setxor1d(shorter, longer)

    def moved_to(self, copy: Segment) -> "SegmentReader":
        """Returns a reader that lacks the same documents of a copy of its segment."""
        return replace(SegmentReader.whole(copy).without(self.deleted), deletions=self.deletions)

    @cached_property
    def deletions_row(self) -> bytes:
        """The last fields of its SEGMENT."""
        if not self.has_deletions:
            return NO_DELETIONS
        live, deleted, tallies = map(address_of, (self.bits, self.deleted, self.tallies))
        tally_bits = len(self.tallies).bit_length() - 1
        return DELETIONS.pack(live, deleted, len(self.deleted), tallies, tally_bits)

    @cached_property
    def row(self) -> bytes:
        """Its SEGMENT, less the number of its first document."""
        return self.segment.inverted.row + self.deletions_row

    @cached_property
    def columns(self) -> list[str]:
        """The field columns in which a live document has a value."""
        if not self.has_deletions:
            return self.segment.columns
        return list(filter(self._has_value, self.segment.columns))

    def _has_value(self, column: str) -> bool:
        values = self.segment.column(column)
        count = len(values) - values.null_count
        return bool(
            count > len(self.deleted) or count > values.is_valid().take(self.deleted).true_count
        )

    def _all_bits(self) -> Array:
        if self.has_deletions:
            return self.bits
        return read_only(np.full(-(-self.segment.size // 8), 255, np.uint8))

    def _less(self, docs: Array, bits: Array, deletions: FileId | None) -> "SegmentReader":
        segment = self.segment
        try:
            tallies = self.bequest.pop()
        except IndexError:
            tallies = np.zeros(1 << (segment.size // _DOCUMENTS_PER_TALLY).bit_length(), np.int64)
        lost = zip(self.lengths, segment.inverted.lengths_of(docs), strict=True)
        return SegmentReader(
            segment,
            bits,
            self.count - len(docs),
            [before - length for before, length in lost],
            self.passage_count - (segment.passages.count_in(docs) if segment.has_passages else 0),
            np.concatenate((self.deleted, docs)),
            tallies,
            [tallies],
            deletions,
        )


@kernel
def _cleared(before: Array, after: Array, size: int) -> tuple[Array, bool]:
    """Returns the documents whose bits were cleared, and whether any other bit was set."""
    docs, count, is_any_set = np.empty(size, np.int64), 0, False
    old, new = wide(before.ctypes.data), wide(after.ctypes.data)
    for first in range(0, size, 64):
        if first + 64 > size or int64_at(old + (first >> 3)) != int64_at(new + (first >> 3)):
            for doc in range(first, min(first + 64, size)):
                was, is_now = bit_at(old, doc), bit_at(new, doc)
                docs[count], is_any_set = doc, is_any_set or is_now > was
                count += was > is_now
    return docs[:count], is_any_set
