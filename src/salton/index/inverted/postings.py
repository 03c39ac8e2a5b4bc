"""A key's postings and positions. A reader has had them checked, by `has_postings`."""

import numpy as np

from salton.index.inverted.layout import DOCUMENT_BITS, is_checked, postings_size
from salton.kernels.arrays import Array, Record, record_type
from salton.kernels.bits import bit_at, bits_at, write_bits
from salton.kernels.elias_fano import (
    CURSOR_FIELDS,
    MAX_BLOCK,
    SPARE,
    advance,
    prefetch_list,
    read_block,
    rewind,
    seek,
    size_of,
    start,
    write_list,
)
from salton.kernels.jit import (
    array_at,
    loop,
    new_record,
    step,
    u,
    uint32_at,
    wide,
)

# This is a cursor on one of a term's two lists. A plain list's codes have no bits, and so are 0.
POSTINGS_FIELDS = CURSOR_FIELDS | {"codes": "i8", "code_width": "i8"}
POSTINGS = record_type(**POSTINGS_FIELDS)
_BLOCK = np.dtype([("docs", "u4", MAX_BLOCK + SPARE)])
_DOCUMENT_MASK = (1 << DOCUMENT_BITS) - 1
_MIN_TALLIED = 8  # A shorter list is counted about as fast as its tally is found.
_SEEK_COST = 24  # A seek takes about as long as reading this many postings.


@loop
def write_postings(words: Array, entry: Record, lists: Array, documents: int) -> None:
    """`lists` has three rows: the plain list, the coded list, and its codes."""
    bit = write_list(words, entry.postings, lists[0, : entry.plain], documents)
    bit = write_list(words, bit, lists[1, : entry.coded], documents)
    for i in range(entry.coded):
        write_bits(words, bit + i * entry.code_width, wide(lists[2, i]))


@step
def has_postings(segment: Record, entry: Record) -> bool:
    """Tells whether a term's postings have been checked, and asks for it if not."""
    size = postings_size(entry.plain, entry.coded, entry.code_width, segment.size)
    return is_checked(segment, entry.postings, size)


@step
def has_positions(segment: Record, entry: Record) -> bool:
    return is_checked(segment, entry.positions, size_of(entry.occurrences, segment.position_count))


@step
def prefetch_postings(segment: Record, entry: Record) -> None:
    prefetch_list(entry.postings, wide(entry.plain), segment.size)
    prefetch_list(
        entry.postings + size_of(entry.plain, segment.size), wide(entry.coded), segment.size
    )


@loop
def open_postings(segment: Record, entry: Record, is_coded: int, cursor: Record) -> None:
    bit, count, cursor.code_width = entry.postings, wide(entry.plain), 0
    if is_coded:
        bit += size_of(count, segment.size)
        count, cursor.code_width = wide(entry.coded), entry.code_width
    start(cursor, bit, count, segment.size)
    cursor.codes = bit + size_of(count, segment.size)


@step
def open_term(segment: Record, entry: Record, pair: Array) -> None:
    """Put a pair of cursors on a term's two lists."""
    for is_coded in range(2):
        open_postings(segment, entry, is_coded, pair[is_coded])


@step
def open_positions(segment: Record, entry: Record, cursor: Record) -> None:
    start(cursor, entry.positions, wide(entry.occurrences), segment.position_count)


@step
def code_at(cursor: Record, index: int) -> int:
    return bits_at(cursor.codes + index * cursor.code_width, cursor.code_width)


@step
def code_in(pair: Array, doc: int) -> int:
    """Move a term's cursors on to a document. Returns its code, or -1 if it lacks the term."""
    if seek(pair[0], doc) == doc:
        return 0
    return code_at(pair[1], pair[1].index) if seek(pair[1], doc) == doc else -1


@step
def next_posting(pair: Array) -> tuple[int, int]:
    """Returns the next document and code of either list, of which one must have more."""
    cursor = pair[u(pair[1].value < pair[0].value)]
    doc, code = cursor.value, code_at(cursor, cursor.index)
    advance(cursor)
    return doc, code


@loop
def live_frequency(segment: Record, entry: Record, pair: Array) -> int:
    """Returns how many live documents have a term.

    A segment's deletions only grow, in a known order. So a *tally* remembers how many of the first
    so many had the term, and only later ones are looked for. A tally is one word, which threads
    can share without a lock: the rest of the term's rank, the deletions seen, and the count.
    """
    df, deletions = wide(entry.plain) + entry.coded, segment.deleted_count
    if not deletions or not df:
        return df  # type: ignore[no-any-return]
    tallies = array_at(segment.tallies, 1 << segment.tally_bits, np.int64)
    slot, tag = entry.rank & len(tallies) - 1, wide(entry.rank) >> segment.tally_bits
    tally = tallies[u(slot)] if df >= _MIN_TALLIED else 0
    seen, dead = tally >> DOCUMENT_BITS & _DOCUMENT_MASK, tally & _DOCUMENT_MASK
    if tally >> 2 * DOCUMENT_BITS != tag or seen > deletions:
        seen = dead = 0
    if seen == deletions:
        return df - dead  # type: ignore[no-any-return]
    open_term(segment, entry, pair)
    if (deletions - seen) * 2 * _SEEK_COST < df:
        last, later = 0, array_at(segment.deleted + 8 * seen, deletions - seen, np.int64)
        for doc in later:
            if doc < last:
                rewind(pair[0])
                rewind(pair[1])
            dead, last = dead + (code_in(pair, doc) >= 0), doc
    else:
        dead, block, live = df, wide(new_record(_BLOCK).docs.ctypes.data), segment.live
        for cursor in pair:
            while cursor.index < cursor.count:
                for i in range(read_block(cursor, block)):
                    dead -= bit_at(live, wide(uint32_at(block + 4 * i)))
    if df >= _MIN_TALLIED and tag >> 63 - 2 * DOCUMENT_BITS == 0:
        tallies[u(slot)] = (tag << DOCUMENT_BITS | deletions) << DOCUMENT_BITS | dead
    return df - dead  # type: ignore[no-any-return]
