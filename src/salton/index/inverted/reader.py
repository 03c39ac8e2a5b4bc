"""Opens the inverted part of a segment, for kernels and for the little that Python reads."""

import struct
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from salton.index.inverted.dictionary import prefix_range, read_entries, read_keys
from salton.index.inverted.layout import SEGMENT
from salton.index.inverted.patterns import field_totals
from salton.kernels.arrays import Array, Record, Strings, address_of
from salton.kernels.bits import unpack
from salton.store.array_file import ArrayFile

# These are the fields of a SEGMENT that follow its base, and then those for its deletions.
_FIXED, DELETIONS = struct.Struct("11q"), struct.Struct("5q")
NO_DELETIONS = bytes(DELETIONS.size)


class Summary(NamedTuple):
    documents: int
    positions: int
    keys: int
    fields: list[str]  # those searchable ones that the segment has, in the order of their names
    lengths: list[int]  # of each field, in terms


class Keys(NamedTuple):
    """Some of a dictionary's keys, in order, and the ENTRY of each."""

    strings: pa.Array
    entries: Array

    @property
    def frequencies(self) -> Array:
        """Each key's number of postings, those of deleted documents too."""
        counts: Array = self.entries["plain"] + self.entries["coded"]
        return counts


_SUMMARY = msgspec.json.Decoder(Summary)


class InvertedReader:
    """Each array is checked when it is first used; postings and positions a block at a time."""

    def __init__(self, file: ArrayFile) -> None:
        self.file = file
        self.summary = _SUMMARY.decode(file.read_bytes("summary"))

    @cached_property
    def row(self) -> bytes:
        """The fields of its SEGMENT that no commit changes."""
        file, summary = self.file, self.summary
        return _FIXED.pack(
            *(summary.documents, summary.positions, summary.keys),
            *map(file.address_of, ("prefixes", "block_offsets", "dictionary")),
            *(file.address_of(name, is_checked=False) for name in ("postings", "positions")),
            *(file.address, file.blocks, file.states_address),
        )

    def rows(self, deletions: bytes = NO_DELETIONS) -> Array:
        """Returns one SEGMENT, numbered from 0, as the integers that a kernel takes quickest."""
        return np.frombuffer(bytes(8) + self.row + deletions, np.int64)

    def record(self, deletions: bytes = NO_DELETIONS) -> Record:
        return self.rows(deletions).copy().view(SEGMENT)[0]

    def keys(self, prefix: str = "") -> Keys:
        """Returns the keys that start so."""
        spelt = np.frombuffer(prefix.encode() + b"\xff" + bytes(8), np.uint8)
        record = self.record()
        first, stop = prefix_range(record, address_of(spelt), len(spelt) - 9)
        strings = Strings(*read_keys(record, first, stop)).to_arrow()
        return Keys(strings, read_entries(record, first, stop))

    def check(self, name: str) -> None:
        """Check all postings or all positions, for a kernel that reads them whole."""
        self.file.address_of(name)

    @cached_property
    def count_patterns(self) -> Array:
        return self.file.read("count_patterns")

    @cached_property
    def length_patterns(self) -> Array:
        return self.file.read("length_patterns")

    def length_codes(self, docs: Array | None = None) -> Array:
        return unpack(self.file.read("length_codes"), docs)

    def distinct_counts(self) -> Array:
        return unpack(self.file.read("distinct"))

    def lengths_of(self, docs: Array) -> list[int]:
        """Returns the number of terms that some documents have in each field."""
        return self._totals(self.length_patterns, self.length_codes(docs))

    def counts_of(self, code: int) -> dict[str, int]:
        """Returns a term's count in each field that has it, given its posting's code."""
        counts = self._totals(self.count_patterns, np.array([code]))
        return {f: count for f, count in zip(self.summary.fields, counts, strict=True) if count}

    def _totals(self, patterns: Array, codes: Array) -> list[int]:
        return field_totals(patterns, codes, len(self.summary.fields) + 1).tolist()[:-1]  # type: ignore[no-any-return]
