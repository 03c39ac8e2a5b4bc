"""Adds one segment's postings into a window of documents: the inner loops of MaxScore.

A place in the window holds its sum above the window's number, so no window has to be emptied.
"""

import numpy as np

from salton.index.inverted.postings import POSTINGS, code_at
from salton.kernels.arrays import Array, Record
from salton.kernels.bits import HEADER_WORDS, bits_at
from salton.kernels.elias_fano import MAX_BLOCK, read_block
from salton.kernels.jit import (
    array_at,
    float64_at,
    int64_at,
    loop,
    lowest_one,
    set_int64,
    step,
    u,
    uint32_at,
    wide,
)
from salton.lexical.terms import SUM_BITS, weight_of
from salton.lexical.weighting import length_of

WIDTH = 16384
NO_DOCUMENT = 0xFFFFFFFF
# A list is decoded a block ahead. `docs` and `shares` are the addresses of that block, which starts
# at the posting `first`, ends in NO_DOCUMENT, and has been read up to `at`. `factor` and `bound`,
# the most that a posting adds, are in fixed point.
LIST = np.dtype(
    [("cursor", POSTINGS), ("factor", "f8"), ("bound", "f8")]
    + [(name, "i8") for name in ("term", "counts", "docs", "shares", "first", "at")]
)
# The window covers the documents from `start` to `stop`. A sum of 0 is stored as `zero` or less. A
# document is marked once its sum reaches `cut`; the last marks have a bit for each word of marks.
WINDOW = np.dtype(
    [(name, "i8") for name in ("start", "stop", "zero", "cut")]
    + [(name, "f8") for name in ("alpha", "beta", "gamma")]
    + [("lengths", "f8", MAX_BLOCK), ("marks", "i8", WIDTH // 64 + WIDTH // 4096)]
    + [("sums", "i8", WIDTH)]
)
_TURN = 2 << SUM_BITS
_LAST_TURN = (1 << 63) - 2 * _TURN


@loop
def clear(window: Record, places: int) -> None:
    """Only so many of its places will be used."""
    sums, marks, window.zero = window.sums, window.marks, 0
    for place in range(min(places, WIDTH)):
        sums[place] = 0
    for word in range(len(marks)):
        marks[word] = 0


@step
def move(window: Record, start: int, stop: int, cut: int) -> None:
    if window.zero >= _LAST_TURN:
        clear(window, wide(WIDTH))
    window.zero += _TURN
    window.start, window.stop, window.cut = start, stop, window.zero + cut


@step
def _share(window: Record, own: Record, x: float, length: float) -> float:
    """Returns what a posting adds. The bound matters only where a length is itself a bound."""
    return _bounded(x, length, (window.alpha, window.beta, window.gamma, own.factor, own.bound))


@step
def _bounded(x: float, length: float, constants: tuple[float, ...]) -> float:
    alpha, beta, gamma, factor, bound = constants
    share = weight_of(x, length, alpha, beta, gamma) * factor
    return np.ceil(share if share < bound else bound)  # type: ignore[no-any-return]


@step
def share_of(window: Record, weighting: Record, own: Record, index: int, doc: int) -> int:
    """Returns what the posting at an index of a list adds."""
    x = float64_at(own.counts + 8 * code_at(own.cursor, index))
    return wide(_share(window, own, x, length_of(weighting, doc)))


@step
def next_document(own: Record) -> int:
    """Returns where a list that has been added to a window goes on, or NO_DOCUMENT."""
    return wide(uint32_at(own.docs + 4 * own.at))


@step
def _next_block(own: Record) -> int:
    """Decode a list's next block if the last one is used up. Returns its size, or else 0."""
    cursor = own.cursor
    if next_document(own) != NO_DOCUMENT or cursor.index == cursor.count:
        return 0
    own.first, own.at, count = cursor.index, 0, 0
    while not count and cursor.index < cursor.count:
        count = read_block(cursor, own.docs)
    set_int64(own.docs + 4 * count, wide(NO_DOCUMENT))
    return count


@step
def _score_block(window: Record, weighting: Record, own: Record, count: int) -> None:
    """Each step has a loop of its own, so that loads overlap and the divisions are vectorised.

    It spells out `length_of`, so that its operands stay in registers.
    """
    docs, lengths, shares = own.docs, window.lengths, array_at(own.shares, count, np.float64)
    width, codes = int64_at(weighting.length_codes), weighting.length_codes + 8 * HEADER_WORDS
    table, counts, code_width = weighting.lengths, own.counts, own.cursor.code_width
    for i in range(count):
        code = uint32_at(codes + uint32_at(docs + 4 * i) * (width >> 3)) & (1 << width) - 1
        lengths[i] = float64_at(table + 8 * code)
    constants = window.alpha, window.beta, window.gamma, own.factor, own.bound
    if code_width:
        first = own.cursor.codes + own.first * code_width
        for i in range(count):
            shares[i] = float64_at(counts + 8 * bits_at(first + i * code_width, code_width))
        for i in range(count):
            shares[i] = _bounded(shares[i], lengths[i], constants)
    else:
        x = float64_at(counts)
        for i in range(count):
            shares[i] = _bounded(x, lengths[i], constants)


@step
def _mark(window: Record, doc: int) -> None:
    place, marks = doc - window.start, window.marks
    marks[u(place >> 6)] |= 1 << (place & 63)
    marks[u(WIDTH // 64 + (place >> 12))] |= 1 << (place >> 6 & 63)


@loop
def add_all(window: Record, weighting: Record, own: Record) -> None:
    """Add each of a list's postings in the window."""
    sums = wide(window.sums.ctypes.data) - 8 * window.start
    stop, zero, cut, docs, shares = window.stop, window.zero, window.cut, own.docs, own.shares
    while True:
        at = own.at
        doc = wide(uint32_at(docs + 4 * at))
        while doc < stop:
            total = max(int64_at(sums + 8 * doc), zero) + wide(float64_at(shares + 8 * at))
            set_int64(sums + 8 * doc, total)
            if total >= cut:
                _mark(window, doc)
            at += 1
            doc = wide(uint32_at(docs + 4 * at))
        own.at = at
        count = _next_block(own)
        if not count:
            return
        _score_block(window, weighting, own, count)


@loop
def add_some(window: Record, weighting: Record, own: Record, least: int) -> None:
    """Add a list's postings only where the sum is `least` already. The others are not scored."""
    sums = wide(window.sums.ctypes.data) - 8 * window.start
    stop, least, docs = window.stop, window.zero + least, own.docs
    while True:
        at = own.at
        doc = wide(uint32_at(docs + 4 * at))
        while doc < stop:
            total = int64_at(sums + 8 * doc)
            if total >= least:
                total += share_of(window, weighting, own, own.first + at, doc)
                set_int64(sums + 8 * doc, total)
                if total >= window.cut:
                    _mark(window, doc)
            at += 1
            doc = wide(uint32_at(docs + 4 * at))
        own.at = at
        if not _next_block(own):
            return


@step
def take_marked(window: Record, docs: Array, sums: Array, count: int) -> int:
    """Append the marked documents, in order, with their sums. Returns their new number."""
    marks = window.marks
    for group in range(WIDTH // 64, len(marks)):
        while marks[group]:
            word = 64 * (group - WIDTH // 64) + lowest_one(marks[group])
            place = 64 * word + lowest_one(marks[u(word)])
            docs[u(count)], sums[u(count)] = (
                window.start + place,
                window.sums[u(place)] - window.zero,
            )
            marks[u(word)] &= marks[u(word)] - 1
            marks[group] &= marks[group] - (marks[u(word)] == 0)
            count += 1
    return count
