"""A segment's postings by document, from which TF-IDF works out a norm."""

import tempfile
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from salton.index.inverted.dictionary import read_keys
from salton.index.inverted.postings import POSTINGS, code_at, open_postings
from salton.index.segment import Segment
from salton.kernels.arrays import Array, Record, Strings, address_of, starts_of
from salton.kernels.bits import HEADER_WORDS, pack, packed_at, packed_zeros, write_bits
from salton.kernels.elias_fano import SPARE, read_all
from salton.kernels.jit import kernel, new_record, u, wide

_MIN_MAPPED_BYTES = 1 << 20


class TermVectors(NamedTuple):
    """Both arrays are packed. A posting is its term's rank, above its code."""

    starts: Array
    postings: Array
    code_width: int

    @property
    def nbytes(self) -> int:
        return self.starts.nbytes + self.postings.nbytes * self.postings.flags.writeable


def term_vectors(segment: Segment) -> TermVectors:
    inverted = segment.inverted
    inverted.check("postings")
    starts, code_width = (
        starts_of(inverted.distinct_counts()),
        len(inverted.count_patterns).bit_length(),
    )
    postings = packed_zeros(int(starts[-1]), inverted.summary.keys.bit_length() + code_width)
    _transpose(inverted.record(), inverted.keys().entries, code_width, starts.copy(), postings)
    if postings.nbytes >= _MIN_MAPPED_BYTES:
        # The system can take back the pages of a file. Without room for one, they stay in memory.
        with suppress(OSError), tempfile.TemporaryFile() as file:
            file.write(postings.data)
            file.flush()
            postings = np.memmap(file, np.uint64, "r").view(np.ndarray)
    return TermVectors(pack(starts), postings, code_width)


def terms_in(segment: Segment, vectors: TermVectors, docs: Array) -> pa.Array:
    """Returns the terms of some documents, with repeats."""
    addresses = address_of(vectors.starts), address_of(vectors.postings)
    return Strings(
        *_terms(segment.inverted.record(), *addresses, vectors.code_width, docs)
    ).to_arrow()


@kernel
def _transpose(segment: Record, entries: Array, code_width: int, free: Array, words: Array) -> None:
    cursor, docs, width = (
        new_record(POSTINGS),
        np.empty(segment.size + SPARE, np.uint32),
        wide(words[0]),
    )
    for entry in entries:
        for is_coded in range(2 * (entry.plain + entry.coded > 0)):
            open_postings(segment, entry, is_coded, cursor)
            for i in range(read_all(cursor, docs)):
                posting = wide(entry.rank) << code_width | code_at(cursor, i)
                write_bits(words, 64 * HEADER_WORDS + free[docs[i]] * width, posting)
                free[docs[i]] += 1


@kernel
def _terms(
    segment: Record, starts: int, postings: int, code_width: int, docs: Array
) -> tuple[Array, Array]:
    count = 0
    for doc in docs:
        count += packed_at(starts, doc + 1) - packed_at(starts, doc)
    offsets, data, count = np.zeros(count + 1, np.int64), np.empty(16 * count, np.uint8), 0
    for doc in docs:
        for at in range(packed_at(starts, doc), packed_at(starts, doc + 1)):
            rank = packed_at(postings, at) >> code_width
            ends, block = read_keys(segment, rank, rank + 1)
            offsets[count + 1] = offsets[count] + ends[1] - ends[0]
            if offsets[count + 1] > len(data):
                data, before = np.empty(2 * offsets[count + 1], np.uint8), data
                for i in range(offsets[count]):
                    data[u(i)] = before[u(i)]
            for i in range(ends[1] - ends[0]):
                data[u(offsets[count] + i)] = block[u(ends[0] + i)]
            count += 1
    return offsets, data
