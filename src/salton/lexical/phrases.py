"""Matches phrases by their words' positions, which count through a whole segment."""

from collections.abc import Collection as Fields
from collections.abc import Sequence

import numpy as np

from salton.analysis.analyzer import Analyzer
from salton.index.inverted.dictionary import find, prefix_range, read_entries, read_entry
from salton.index.inverted.layout import ENTRY, SEGMENT, is_live, marker_of
from salton.index.inverted.postings import POSTINGS, has_positions, open_positions
from salton.kernels.arrays import Array, Record, read_only
from salton.kernels.elias_fano import END, SPARE, advance, read_all, seek
from salton.kernels.jit import byte_at, kernel, lowest_one, new_record, u, wide
from salton.lexical.statistics import Collection, prefixed, spelt
from salton.lexical.terms import string_end


def documents_with_phrase(
    collection: Collection,
    words: Sequence[str],
    is_prefix: bool,
    fields: Fields[str],
    after: Sequence[str] = (),
) -> Array:
    """Returns the live documents that have these words in a row, in one of the fields.

    Given `after`, one of those words must come just before.
    """
    searchable, wanted, others = collection.snapshot.weights, [], []
    if len(fields) < len(searchable):
        wanted, others = list(fields), [field for field in searchable if field not in fields]
        if not wanted:
            return read_only(np.empty(0, np.uint32))
    whole, prefix = (words[:-1], words[-1]) if is_prefix else (words, "")
    strings = spelt([whole, [*map(marker_of, wanted)], [*map(marker_of, others)], after])
    searched = len(collection.snapshot.readers)
    return read_only(*collection.run(_documents, searched, strings, *prefixed(prefix)))


def terms_of_prefix(collection: Collection, analyzer: Analyzer, prefix: str) -> list[str]:
    """Returns the terms with the prefix, and the stems of words with it: "run" for "runn"."""
    whole, terms, words = Collection(collection.whole), set(), set()
    for reader in whole.snapshot.readers:
        keys = reader.segment.inverted.keys(prefix)
        terms.update(keys.strings.filter(keys.frequencies > 0).to_pylist())
        words.update(keys.strings.filter(keys.entries["occurrences"] > 0).to_pylist())
    fields = whole.snapshot.weights
    for word, stem in zip(words, analyzer.stems(list(words)), strict=True):
        if stem and stem not in terms and len(documents_with_phrase(whole, [word], False, fields)):
            terms.add(stem)
    return sorted(terms)


@kernel
def _documents(
    segment_rows: Array, searched: int, strings: Array, prefix: Array, prefix_size: int
) -> tuple[bool, Array]:
    segments = segment_rows.view(SEGMENT)
    docs, count, is_checked = np.empty(0, np.uint32), 0, True
    for segment in segments[:searched]:
        words, has_all, address = _look_up(segment, wide(strings.ctypes.data))
        if not has_all:
            continue
        wanted, _, address = _look_up(segment, address)
        others, _, address = _look_up(segment, address)
        openers, has_openers = _look_up(segment, address)[0], byte_at(address) != 0
        first = stop = 0
        if prefix_size:
            first, stop = prefix_range(segment, wide(prefix.ctypes.data), prefix_size)
        endings, ends = read_entries(segment, first, stop), new_record(ENTRY)
        read_entry(segment, wide(0), ends)  # The first key is the marker of documents.
        is_checked &= has_positions(segment, ends)
        for entries in (words, wanted, others, openers, endings):
            for entry in entries:
                is_checked &= has_positions(segment, entry)
        if is_checked:
            positions = _matches(segment, words, endings, prefix_size > 0)
            if has_openers:
                positions = _following(segment, positions, openers)
            if len(others):
                positions = _in_fields(segment, positions, wanted, others)
            # Room for every document would be mapped and unmapped anew by each call.
            docs, earlier = np.empty(count + min(len(positions), segment.size) + 1, np.uint32), docs
            for i in range(count):
                docs[i] = earlier[i]
            count = _append_documents(segment, positions, ends, docs, count)
    return is_checked, docs[:count]


@kernel
def _look_up(segment: Record, address: int) -> tuple[Array, bool, int]:
    """Returns the entries of those of some words that occur, whether all do, and their end."""
    count, end = 0, address
    while byte_at(end):
        count, end = count + 1, string_end(end) + 1
    entries, found = np.empty(count, ENTRY), 0
    while address < end:
        size = string_end(address) - address
        found += find(segment, address, size, entries[found]) and entries[found].occurrences > 0
        address += size + 1
    return entries[:found], found == count, end + 1


@kernel
def _matches(segment: Record, words: Array, endings: Array, has_prefix: bool) -> Array:
    """Returns where each match starts. A match is the words, and then one of any `endings`."""
    cursor = new_record(POSTINGS)
    # The positions of a prefix are a bitmap, which puts them in order.
    bitmap, room = np.zeros((segment.position_count // 64 + 1) * has_prefix, np.int64), 0
    for entry in endings:
        open_positions(segment, entry, cursor)
        room += entry.occurrences
        while cursor.value != END:
            bitmap[u(cursor.value >> 6)] |= 1 << (cursor.value & 63)
            advance(cursor)
    if not len(words):
        return _ones(bitmap, room)

    rarest = 0
    for word in range(len(words)):
        rarest = word if words[word].occurrences < words[rarest].occurrences else rarest
    positions = np.empty(words[rarest].occurrences + SPARE, np.uint32)
    open_positions(segment, words[rarest], cursor)
    count = read_all(cursor, positions)
    for word in range(len(words) + has_prefix):
        if word == rarest or not count:
            continue
        if word < len(words):
            open_positions(segment, words[word], cursor)
        kept = 0
        for position in positions[:count]:
            positions[u(kept)], other = position, position + word - rarest
            if 0 <= other < segment.position_count:
                if word < len(words):
                    kept += seek(cursor, other) == other
                else:
                    kept += bitmap[u(other >> 6)] >> (other & 63) & 1
        count = kept
    for i in range(count):
        positions[i] -= rarest
    return positions[:count]


@kernel
def _following(segment: Record, positions: Array, words: Array) -> Array:
    """Keeps the positions that come just after any of some words."""
    cursors, kept = np.empty(len(words), POSTINGS), 0
    for i in range(len(words)):
        open_positions(segment, words[i], cursors[i])
    for position in positions:
        follows, before = False, wide(position) - 1
        for cursor in cursors:
            follows |= seek(cursor, before) == before
        positions[u(kept)] = position
        kept += follows
    return positions[:kept]


@kernel
def _ones(bitmap: Array, room: int) -> Array:
    places, count = np.empty(room, np.uint32), 0
    for word in range(len(bitmap)):
        bits = bitmap[word]
        while bits:
            places[u(count)] = 64 * word + lowest_one(bits)
            count, bits = count + 1, bits & bits - 1
    return places[:count]


@kernel
def _in_fields(segment: Record, positions: Array, wanted: Array, others: Array) -> Array:
    """Keeps the positions whose next marker is a wanted field's."""
    cursors, kept = np.empty(len(wanted) + len(others), POSTINGS), 0
    for i in range(len(cursors)):
        open_positions(
            segment, wanted[i] if i < len(wanted) else others[i - len(wanted)], cursors[i]
        )
    for position in positions:
        nearest = 0
        for i in range(len(cursors)):
            nearest = i if seek(cursors[i], wide(position)) < cursors[nearest].value else nearest
        positions[u(kept)] = position
        kept += nearest < len(wanted)
    return positions[:kept]


@kernel
def _append_documents(
    segment: Record, positions: Array, ends: Record, docs: Array, count: int
) -> int:
    """A position's document is the number of documents that end before it."""
    cursor, last = new_record(POSTINGS), -1
    open_positions(segment, ends, cursor)
    for position in positions:
        seek(cursor, wide(position))
        docs[u(count)] = segment.base + cursor.index
        count += cursor.index != last and is_live(segment, cursor.index)
        last = cursor.index
    return count
