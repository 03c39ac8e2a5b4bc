"""Finds the live documents that have all of some terms, or any, in a field that has weight."""

import numpy as np

from salton.index.inverted.layout import SEGMENT, is_live
from salton.index.inverted.postings import POSTINGS, code_at, code_in, open_postings, open_term
from salton.kernels.arrays import Array, Record
from salton.kernels.elias_fano import MAX_BLOCK, SPARE, read_all, read_block
from salton.kernels.jit import count_ones, float64_at, kernel, loop, lowest_one, new_record, u, wide
from salton.lexical.similarities import FORMULA
from salton.lexical.terms import counts_of, weigh_query
from salton.lexical.weighting import WEIGHTING, count_of

_AT_A_TIME = 4


@kernel
def documents_with_all(
    segment_rows: Array, weighting_rows: Array, constants: Array, spelt: Array
) -> tuple[bool, Array]:
    """Takes the rarest term's documents, and keeps those that each other term has too."""
    segments, weightings = segment_rows.view(SEGMENT), weighting_rows.view(WEIGHTING)
    formula, pair = constants.view(FORMULA)[0], np.empty(2, POSTINGS)
    query = weigh_query(segments, len(weightings), formula, wide(spelt.ctypes.data))
    rarest = 0
    for term in range(len(query.terms)):
        rarest = term if query.terms[term].df < query.terms[rarest].df else rarest
    room = 0
    for entry in query.entries[: query.starts[-1]]:
        room += (entry.plain + entry.coded) * (entry.term == rarest)
    docs, lists, count = np.empty(room, np.uint32), np.empty(room + SPARE, np.uint32), 0
    for number in range(len(weightings) * query.is_checked):
        segment, weighting = segments[number], weightings[number]
        entries = query.entries[query.starts[number] : query.starts[number + 1]]
        if len(entries) < len(query.terms):
            continue
        plain = _read(segment, weighting, entries[rarest], wide(0), pair[0], lists)
        coded = _read(segment, weighting, entries[rarest], wide(1), pair[0], lists[plain:])
        matches = docs[count : count + plain + coded]
        _merge(lists[:plain], lists[plain : plain + coded], matches)
        for entry in entries:
            if entry.term != rarest:
                open_term(segment, entry, pair)
                kept = 0
                for doc in matches:
                    matches[u(kept)], code = doc, code_in(pair, wide(doc))
                    kept += code >= 0 and count_of(weighting, code) > 0
                matches = matches[:kept]
        for i in range(len(matches)):
            matches[i] += segment.base
        count += len(matches)
    return query.is_checked, docs[:count]


@kernel
def documents_with_any(
    segment_rows: Array,
    weighting_rows: Array,
    constants: Array,
    spelt: Array,
    allowed: Array,
    is_any_void: bool,
) -> tuple[bool, Array]:
    """Finds those that score above 0, by marking each term's documents in a bitmap."""
    segments, weightings = segment_rows.view(SEGMENT), weighting_rows.view(WEIGHTING)
    formula, cursor = constants.view(FORMULA)[0], new_record(POSTINGS)
    query = weigh_query(segments, len(weightings), formula, wide(spelt.ctypes.data))
    room = size = count = 0
    for entry in query.entries[: query.starts[-1]]:
        room += entry.plain + entry.coded
    for segment in segments[: len(weightings)]:
        size += segment.size
    docs, block = (
        np.empty(min(room, size) + _AT_A_TIME, np.uint32),
        np.empty(MAX_BLOCK + SPARE, np.uint32),
    )
    for number in range(len(weightings) * query.is_checked):
        segment, marks = segments[number], np.zeros((segments[number].size >> 6) + 1, np.int64)
        for entry in query.entries[query.starts[number] : query.starts[number + 1]]:
            term = query.terms[entry.term]
            for is_coded in range(2 * (term.factor > 0)):
                open_postings(segment, entry, is_coded, cursor)
                _mark(cursor, counts_of(weightings[number], term), is_any_void, block, marks)
        count += _marked(segment, marks, allowed, docs[count:])
    return query.is_checked, docs[:count]


@loop
def _mark(cursor: Record, counts: int, is_any_void: bool, block: Array, marks: Array) -> None:
    """Codes are read only if some stand for no count, as in a field without weight."""
    while cursor.index < cursor.count:
        first, size = cursor.index, read_block(cursor, wide(block.ctypes.data))
        for i in range(size):
            doc = wide(block[u(i)])
            counts_any = not is_any_void or float64_at(counts + 8 * code_at(cursor, first + i)) > 0
            marks[u(doc >> 6)] |= wide(counts_any) << (doc & 63)


@kernel
def _marked(segment: Record, marks: Array, allowed: Array, docs: Array) -> int:
    """Write the marked documents that are live and allowed. Returns their number."""
    filled, words, count, base = np.empty(len(marks), np.int32), 0, 0, segment.base
    for at in range(len(marks)):
        filled[u(words)] = at
        words += marks[u(at)] != 0
    for at in filled[:words]:
        word, first = marks[u(at)], base + 64 * wide(at)
        end = count + count_ones(word)
        while count < end:  # A few are written at a time, since a branch for each would mispredict.
            for i in range(_AT_A_TIME):
                docs[u(count + i)], word = first + lowest_one(word), word & word - 1
            count += _AT_A_TIME
        count = end
    if not (segment.live or len(allowed)):
        return count
    kept = 0
    for doc in docs[:count]:
        docs[u(kept)] = doc
        kept += allowed[doc] if len(allowed) else is_live(segment, doc - segment.base)
    return kept


@kernel
def add_squares(
    segment_rows: Array, weighting_rows: Array, constants: Array, spelt: Array, squares: Array
) -> tuple[bool]:
    """Add the square of x · idf to each document's sum, for each term that can add to a score."""
    segments, weightings = segment_rows.view(SEGMENT), weighting_rows.view(WEIGHTING)
    formula, cursor = constants.view(FORMULA)[0], new_record(POSTINGS)
    query = weigh_query(segments, len(weightings), formula, wide(spelt.ctypes.data))
    for number in range(len(weightings) * query.is_checked):
        segment, docs = segments[number], np.empty(segments[number].size + SPARE, np.uint32)
        for entry in query.entries[query.starts[number] : query.starts[number + 1]]:
            term = query.terms[entry.term]
            counts = counts_of(weightings[number], term)
            for is_coded in range(2 * (term.factor > 0)):
                open_postings(segment, entry, is_coded, cursor)
                for i in range(read_all(cursor, docs)):
                    x = float64_at(counts + 8 * code_at(cursor, i)) * is_live(segment, docs[i])
                    squares[u(segment.base + docs[i])] += (x * term.idf) ** 2
    return (query.is_checked,)


@loop
def _read(
    segment: Record, weighting: Record, entry: Record, is_coded: int, cursor: Record, docs: Array
) -> int:
    """Write the documents of one list that count. Returns their number."""
    open_postings(segment, entry, is_coded, cursor)
    kept = 0
    for i in range(read_all(cursor, docs)):
        doc = docs[u(kept)] = docs[i]
        kept += (count_of(weighting, code_at(cursor, i)) > 0) & is_live(segment, wide(doc))
    return kept


@loop
def _merge(first: Array, second: Array, docs: Array) -> None:
    a = b = 0
    while a < len(first) and b < len(second):  # This loop has no branch on the documents.
        is_first = first[u(a)] < second[u(b)]
        docs[u(a + b)] = min(first[u(a)], second[u(b)])
        a, b = a + is_first, b + 1 - is_first
    for i in range(a, len(first)):
        docs[u(i + b)] = first[u(i)]
    for i in range(b, len(second)):
        docs[u(len(first) + i)] = second[u(i)]
