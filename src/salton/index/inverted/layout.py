"""The inverted part of a segment as it is built, and as kernels find it on disk.

The dictionary's *keys* are terms, which have postings, and words, which have positions. One key
can be both. Positions count through the whole segment. Two kinds of *marker* take a position as
words do: one ends each value of a field, and one ends each document.

A term has two lists of documents. The *plain* list has those with the segment's most frequent
pattern of counts, usually once in the text. The *coded* list has the others, and after it come
their codes. The plain list is long but can add little to a score, so a search often skips it.
"""

from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array, Record, Strings, record_type
from salton.kernels.bits import bit_at
from salton.kernels.elias_fano import size_of
from salton.kernels.jit import array_at, step, wide
from salton.store.array_file import BLOCK

DOCUMENT_MARKER = ""
# The cache of deleted postings keeps two counts of documents and a tag in 64 bits.
DOCUMENT_BITS = 21
MAX_SEGMENT_DOCUMENTS = (1 << DOCUMENT_BITS) - 1


def marker_of(field: str) -> str:
    """Returns the word that ends a value of a field. No text has such a word."""
    return f"\1{field!a}"


class Inverted(NamedTuple):
    """Key `i` has the postings from `posting_starts[i]`, and the positions likewise."""

    fields: list[str]  # in the order of their names
    keys: Strings  # sorted
    posting_starts: Array
    docs: Array
    codes: Array
    count_patterns: Array
    position_starts: Array
    positions: Array
    length_codes: Array  # of each document
    length_patterns: Array
    distinct: Array  # the number of different terms in each document


# One kernel call reaches any number of segments through an array of these. All fields but the
# counts are addresses.
SEGMENT = record_type(
    **dict.fromkeys(("base", "size", "position_count", "key_count"), "i8"),
    **dict.fromkeys(("prefixes", "block_offsets", "dictionary", "postings", "positions"), "i8"),
    **dict.fromkeys(("file", "file_blocks", "block_states"), "i8"),
    **dict.fromkeys(("live", "deleted", "deleted_count", "tallies", "tally_bits"), "i8"),
)
# This is what the dictionary says of a key. Its lists are given by their bit addresses.
ENTRY = record_type(
    postings="i8",
    positions="i8",
    plain="i4",
    coded="i4",
    code_width="i4",
    occurrences="i4",  # the number of positions
    rank="i4",  # among the segment's keys
    term="i4",  # among the strings that were looked up
)


@step
def postings_size(plain: int, coded: int, code_width: int, documents: int) -> int:
    """Returns the size in bits of a term's two lists and its codes."""
    return size_of(plain, documents) + size_of(coded, documents) + coded * code_width


@step
def is_live(segment: Record, doc: int) -> bool:
    return not segment.live or bit_at(segment.live, wide(doc)) != 0


@step
def is_checked(segment: Record, bit: int, size: int) -> bool:
    """Tells whether some bits have passed their checksums, and asks for those that have not."""
    states = array_at(segment.block_states, 2 * segment.file_blocks, np.uint8)
    first, are_all = (bit >> 3) - segment.file, True
    last = ((bit + size - 1) >> 3) - segment.file
    for block in range(first // BLOCK, last // BLOCK + 1 if size else 0):
        if states[block]:
            states[segment.file_blocks + block], are_all = 1, False
    return are_all
