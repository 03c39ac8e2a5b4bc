"""Grades documents by how closely they have all of some words, and whether in their titles.

Each document's positions are laid out as a row of bit masks, with a bit for each word and for each
kind of marker. One pass over that row then sees each value of each field.
"""

from collections.abc import Sequence

import numpy as np

from salton.index.inverted.dictionary import find, prefix_range, read_entries, read_entry
from salton.index.inverted.layout import ENTRY, SEGMENT, marker_of
from salton.index.inverted.postings import POSTINGS, has_positions, open_positions
from salton.index.segment import Segment
from salton.kernels.arrays import Array, Record, address_of
from salton.kernels.elias_fano import END, SPARE, advance, read_all, seek
from salton.kernels.jit import byte_at, kernel, loop, new_record, step, u, uint32_at, wide
from salton.kernels.sorted_sets import gallop
from salton.lexical.scoring import in_order
from salton.lexical.statistics import Collection, prefixed, spelt
from salton.lexical.terms import string_end
from salton.types.weights import Weights

MAX_WORDS = 12
# A value of a field has the words in a row, or else near, in order or both. They are near if at
# most _SLACK others lie in each gap, on average. Outside the title, order alone counts for nothing.
NEAR, IN_ORDER, IN_A_ROW, IN_TITLE, STARTS_TITLE = 1, 2, 4, 5, 1
_SLACK = 2
_TITLE_END, _OTHER_END, _IGNORED_END = (1 << MAX_WORDS + n for n in range(3))


class Proximity:
    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._ends = [_document_ends(reader.segment) for reader in collection.snapshot.readers]
        self._addresses = np.array([*map(address_of, self._ends)])

    def grades(
        self,
        docs: Array,
        words: Sequence[str],
        prefix: str,
        places: Sequence[int],
        weights: Weights,
    ) -> Array:
        """`places` says where each word, and then any prefix, stands in the query."""
        markers: list[list[str]] = [[], [], []]
        for field, weight in weights.items():
            markers[2 if not weight else field != "title"].append(marker_of(field))
        query = spelt([words, *markers]), *prefixed(prefix), np.array(places)
        return self._collection.run(_grades, self._addresses, docs, *query)[0]  # type: ignore[no-any-return]


def _document_ends(segment: Segment) -> Array:
    def read() -> Array:
        rows = segment.inverted.rows()
        while not len(ends := _ends(rows)):
            segment.file.check_wanted()
        return ends

    return segment.cache.get_or_compute("document ends", read)  # type: ignore[no-any-return]


@kernel
def _ends(rows: Array) -> Array:
    """Returns 0 and the position after each document; or nothing, if they need checking."""
    segment, entry, cursor = rows.view(SEGMENT)[0], new_record(ENTRY), new_record(POSTINGS)
    ends = np.zeros(segment.size + 1 + SPARE, np.uint32)
    read_entry(segment, wide(0), entry)
    if not has_positions(segment, entry):
        return ends[:0]
    open_positions(segment, entry, cursor)
    for doc in range(read_all(cursor, ends[1:])):
        ends[doc + 1] += 1
    return ends


@kernel
def _grades(
    segment_rows: Array,
    ends: Array,
    given: Array,
    strings: Array,
    prefix: Array,
    prefix_size: int,
    places: Array,
) -> tuple[bool, Array]:
    segments, (docs, order) = segment_rows.view(SEGMENT), in_order(given)
    grades, last_seen = np.zeros(len(docs), np.int64), np.empty(len(places), np.int64)
    # The rows say where each document starts and stops in the segment, and starts among the masks.
    spans, entry, is_checked, stop = np.empty((3, len(docs)), np.int64), new_record(ENTRY), True, 0
    for number in range(len(segments)):
        segment, first, size = segments[number], stop, 0
        stop = gallop(docs, first, len(docs), segment.base + segment.size)
        if first == stop:
            continue
        for i in range(first, stop):
            at = ends[number] + 4 * (docs[i] - segment.base)
            spans[0, i], spans[1, i], spans[2, i] = uint32_at(at), uint32_at(at + 4), size
            size += spans[1, i] - spans[0, i]
        masks, own = (
            np.zeros(size, np.uint16),
            (spans[0, first:stop], spans[1, first:stop], spans[2, first:stop]),
        )
        address, bit = wide(strings.ctypes.data), 1
        for group in range(4):
            while byte_at(address):
                length = string_end(address) - address
                if find(segment, address, length, entry):
                    mask = _TITLE_END << group - 1 if group else bit
                    is_checked &= _mark(segment, entry, mask, own, masks)
                address, bit = address + length + 1, bit << (not group)
            address += 1
        if prefix_size:
            low, high = prefix_range(segment, wide(prefix.ctypes.data), prefix_size)
            for ending in read_entries(segment, low, high):
                is_checked &= _mark(segment, ending, bit, own, masks)
        for i in range(first, stop):
            row = masks[spans[2, i] : spans[2, i] + spans[1, i] - spans[0, i]]
            grades[order[i]] = _grade(row, places, last_seen)
    return is_checked, grades


@loop
def _mark(
    segment: Record, entry: Record, mask: int, spans: tuple[Array, Array, Array], masks: Array
) -> bool:
    """Set a bit wherever the documents have a word. Returns whether its positions were checked."""
    if not entry.occurrences or not has_positions(segment, entry):
        return not entry.occurrences
    (starts, stops, offsets), cursor, i = spans, new_record(POSTINGS), 0
    open_positions(segment, entry, cursor)
    while i < len(starts) and seek(cursor, starts[i]) != END:
        while cursor.value < stops[i]:
            masks[u(offsets[i] + cursor.value - starts[i])] |= mask
            advance(cursor)
        i = gallop(stops, i + 1, len(stops), cursor.value + 1)
    return True


@step
def _grade(masks: Array, places: Array, last_seen: Array) -> int:
    every, span = (1 << len(places)) - 1, places[-1] - places[0]
    best = seen = closeness = start = 0
    starts_value = False
    for position in range(len(masks)):
        mask = masks[position]
        if mask >= _TITLE_END:
            if seen == every and mask == _TITLE_END:
                closeness += IN_TITLE + STARTS_TITLE * starts_value
            elif closeness == IN_ORDER:
                closeness = 0
            best = best if mask == _IGNORED_END else max(best, closeness)
            seen, closeness, start, starts_value = 0, 0, position + 1, False
        elif mask:
            seen, is_in_a_row = seen | mask, position - span >= start
            for word in range(len(places)):
                last_seen[word] = position if mask >> word & 1 else last_seen[word]
            if seen != every:
                continue
            first, is_in_order = position, True
            for word in range(len(places)):
                first = min(first, last_seen[word])
                is_in_order &= not word or last_seen[word - 1] < last_seen[word]
                is_in_a_row = (
                    is_in_a_row and masks[u(position - places[-1] + places[word])] >> word & 1
                )
            if is_in_a_row:
                closeness, starts_value = IN_A_ROW, starts_value or position - places[-1] == start
            else:
                is_near = len(places) - 1 <= position - first <= span + _SLACK * (len(places) - 1)
                if closeness != IN_A_ROW:
                    closeness |= NEAR * is_near + IN_ORDER * is_in_order
    return best
