"""A segment's postings by document, from which TF-IDF works out a norm."""

import tempfile
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from salton.index.inverted.dictionary import BLOCK_KEYS, read_entries, read_keys
from salton.index.inverted.layout import SEGMENT
from salton.index.inverted.postings import POSTINGS, code_at, open_postings
from salton.index.segment import Segment
from salton.kernels.arrays import Array, address_of
from salton.kernels.bits import HEADER_WORDS, bit_length, packed_at, write_bits
from salton.kernels.elias_fano import SPARE, read_all
from salton.kernels.jit import kernel, new_record, u, wide

_MIN_MAPPED_BYTES = 1 << 20


class TermVectors(NamedTuple):
    starts: Array  # of each document's postings
    postings: Array  # packed; each is its term's rank, above its code
    code_width: int

    @property
    def nbytes(self) -> int:
        return self.starts.nbytes + self.postings.nbytes * self.postings.flags.writeable


def term_vectors(segment: Segment) -> TermVectors:
    def made() -> TermVectors:
        inverted = segment.inverted
        inverted.check("postings")
        code_width = len(inverted.count_patterns).bit_length()
        starts, postings = _transposed(
            inverted.rows(), segment.file.address_of("distinct"), code_width
        )
        if postings.nbytes >= _MIN_MAPPED_BYTES:
            # The system can take back a file's pages. Without room for one, they stay in memory.
            with suppress(OSError), tempfile.TemporaryFile() as file:
                file.write(postings.data)
                file.flush()
                postings = np.memmap(file, np.uint64, "r").view(np.ndarray)
        return TermVectors(starts, postings, code_width)

    return segment.cache.get_or_compute("term vectors", made)  # type: ignore[no-any-return]


def terms_of(segment: Segment, docs: Array | None = None) -> list[str]:
    """Returns the terms of some documents, or of all."""
    if docs is None:
        return _keys_at(segment, _ranks_of_terms(segment.inverted.rows()))
    return _keys_at(segment, np.unique(_postings_of(segment, docs)[0]))


def occurrences_in(segment: Segment, docs: Array, counts: Array) -> dict[str, float]:
    """Adds up each term's counts in some documents. `counts` has what each code stands for."""
    ranks, codes = _postings_of(segment, docs)
    distinct, places = np.unique(ranks, return_inverse=True)
    totals = np.bincount(places, counts[codes]).tolist()
    return dict(zip(_keys_at(segment, distinct), totals, strict=True))


def _postings_of(segment: Segment, docs: Array) -> tuple[Array, Array]:
    """Returns the ranks and the codes."""
    starts, packed, code_width = term_vectors(segment)
    postings = _unpacked(starts, address_of(packed), docs)
    return postings >> code_width, postings & (1 << code_width) - 1


def _keys_at(segment: Segment, ranks: Array) -> list[str]:
    return _spelt(segment.inverted.rows(), ranks).tobytes().decode().split("\0")[:-1]


@kernel
def _transposed(rows: Array, distinct: int, code_width: int) -> tuple[Array, Array]:
    segment, cursor = rows.view(SEGMENT)[0], new_record(POSTINGS)
    # Each document's start is kept one place late, where filling it in moves it to its end.
    starts = np.zeros(segment.size + 2, np.uint32)
    for doc in range(segment.size):
        starts[doc + 2] = starts[doc + 1] + packed_at(distinct, doc)
    width, count = bit_length(segment.key_count) + code_width, wide(starts[-1])
    words = np.zeros(HEADER_WORDS + count * width // 64 + 2, np.uint64)
    words[0], words[1] = width, count
    docs = np.empty(segment.size + SPARE, np.uint32)
    for entry in read_entries(segment, wide(0), segment.key_count):
        for is_coded in range(2 * (entry.plain + entry.coded > 0)):
            open_postings(segment, entry, is_coded, cursor)
            for i in range(read_all(cursor, docs)):
                posting, at = wide(entry.rank) << code_width | code_at(cursor, i), u(docs[i] + 1)
                write_bits(words, 64 * HEADER_WORDS + starts[at] * width, posting)
                starts[at] += 1
    return starts[:-1], words


@kernel
def _ranks_of_terms(rows: Array) -> Array:
    segment = rows.view(SEGMENT)[0]
    ranks, count = np.empty(segment.key_count, np.int64), 0
    for entry in read_entries(segment, wide(0), segment.key_count):
        ranks[count] = entry.rank
        count += entry.plain + entry.coded > 0
    return ranks[:count]


@kernel
def _unpacked(starts: Array, packed: int, docs: Array) -> Array:
    count = 0
    for doc in docs:
        count += wide(starts[doc + 1]) - starts[doc]
    postings, count = np.empty(count, np.int64), 0
    for doc in docs:
        for at in range(wide(starts[doc]), wide(starts[doc + 1])):
            postings[count], count = packed_at(packed, at), count + 1
    return postings


@kernel
def _spelt(rows: Array, ranks: Array) -> Array:
    """Returns the keys of ascending ranks, each followed by a zero."""
    segment, spelt, size = rows.view(SEGMENT)[0], np.empty(0, np.uint8), 0
    first, (offsets, data) = -BLOCK_KEYS, read_keys(segment, wide(0), wide(0))
    for rank in ranks:
        if rank >= first + BLOCK_KEYS:
            first = rank - rank % BLOCK_KEYS
            offsets, data = read_keys(segment, first, min(first + BLOCK_KEYS, segment.key_count))
        key = data[offsets[rank - first] : offsets[rank - first + 1]]
        if size + len(key) >= len(spelt):
            spelt, before = np.zeros(2 * (size + len(key)) + 64, np.uint8), spelt
            for i in range(size):
                spelt[i] = before[i]
        for i in range(len(key)):
            spelt[u(size + i)] = key[i]
        size += len(key) + 1
    return spelt[:size]
