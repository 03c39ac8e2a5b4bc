"""Makes one term of several spellings, as Lucene's SynonymQuery does, for BM25 to score.

A document's count is the largest that any of the spellings has there. The result is written as a
segment's lists are, so every kernel reads it as it does a stored term.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from salton.index.inverted.dictionary import find, prefix_range, read_entries
from salton.index.inverted.layout import ENTRY, SEGMENT, is_live, postings_size
from salton.index.inverted.postings import (
    POSTINGS,
    code_at,
    has_postings,
    open_postings,
    write_postings,
)
from salton.kernels.arrays import Array, Record, address_of, read_only
from salton.kernels.bits import bit_length
from salton.kernels.elias_fano import SPARE, read_all
from salton.kernels.jit import byte_at, count_ones, float64_at, kernel, loop, new_record, u, wide
from salton.kernels.sorted_sets import gallop, keep
from salton.lexical.phrases import documents_with_phrase
from salton.lexical.scorer import LexicalIndex
from salton.lexical.statistics import prefixed, spelt
from salton.lexical.terms import UNION, UNION_COUNTS, UNION_ONE, Union, string_end
from salton.lexical.weighting import WEIGHTING, count_of

_WHOLE_WORD_BOOST = 2.0


class Phrase(NamedTuple):
    words: tuple[str, ...]
    is_prefix: bool = False  # If so, the last word may go on.


class Expansion(NamedTuple):
    """A term of a query that a document has if it has any of some terms or phrases."""

    label: str
    terms: tuple[str, ...] = ()
    phrases: tuple[Phrase, ...] = ()
    prefix: str = ""  # Every term that starts so counts too.
    whole: tuple[str, ...] = ()  # These terms count double: the prefix is a word by itself.
    # A document with all of these has what was typed, and gets nothing for another spelling.
    replaces: tuple[str, ...] = ()
    boost: float = 1.0


def union_of(lexical: LexicalIndex, expansion: Expansion, df: int | None = None) -> Union:
    """A shard is given the `df` of the whole index."""
    strings = spelt([expansion.terms, expansion.whole])
    docs, counts = lexical.run(_postings_of_any, strings, *prefixed(expansion.prefix))
    if matches := list(_phrase_matches(lexical, expansion.phrases)):
        weights = (np.full(len(own), weight, np.float32) for own, weight in matches)
        docs, counts = _largest_of_each(
            np.concatenate([docs, *(own for own, _ in matches)]),
            np.concatenate([counts, *weights]),
            lexical.collection.snapshot.bases[-1],
        )
    typed = 0
    if expansion.replaces and len(docs):
        exact = lexical.documents_with_all(list(expansion.replaces))
        others, typed = keep(read_only(docs), exact, present=False), len(exact)
        docs, counts = others.copy(), counts[np.searchsorted(docs, others)]
    bases = np.array(lexical.collection.snapshot.bases)
    # Counting the typed spelling's documents too keeps a rare one from outscoring it.
    df = len(docs) + typed if df is None else df
    header, *held = _written(bases, docs, counts, df, expansion.boost, address_of(UNION_COUNTS))
    return Union(expansion.label, expansion.boost, df, read_only(docs), header, held)


def _phrase_matches(
    lexical: LexicalIndex, phrases: tuple[Phrase, ...]
) -> Iterator[tuple[Array, float]]:
    """A phrase counts once, in the field of most weight that has it."""
    for weight in set(lexical.weights.values()) - {0} if phrases else ():
        fields = [field for field, own in lexical.weights.items() if own == weight]
        for words, is_prefix in phrases:
            if len(docs := documents_with_phrase(lexical.collection, words, is_prefix, fields)):
                yield docs, weight


@kernel
def _postings_of_any(
    segment_rows: Array,
    weighting_rows: Array,
    constants: Array,
    strings: Array,
    prefix: Array,
    prefix_size: int,
) -> tuple[bool, Array, Array]:
    """Returns the live documents with any of the terms, in order, and each one's largest count."""
    segments, weightings = segment_rows.view(SEGMENT), weighting_rows.view(WEIGHTING)
    entries = _entries_of(segments[: len(weightings)], strings, prefix, prefix_size)
    room, is_checked = 0, True
    for entry in entries:
        room += entry.plain + entry.coded
        is_checked &= has_postings(segments[entry.term >> 1], entry)
    docs, counts, found = np.empty(room + SPARE, np.uint32), np.empty(room, np.float32), 0
    for entry in entries[: len(entries) * is_checked]:
        number, boost = entry.term >> 1, _WHOLE_WORD_BOOST if entry.term & 1 else 1.0
        found = _append(segments[number], weightings[number], entry, boost, docs, counts, found)
    last = segments[len(weightings) - 1]
    distinct, largest = _largest_of_each(docs[:found], counts, last.base + last.size)
    return is_checked, distinct, largest


@kernel
def _entries_of(segments: Array, strings: Array, prefix: Array, prefix_size: int) -> Array:
    """An entry's `term` is twice its segment's number, and 1 more if it is of a whole word."""
    ranges, room = np.zeros((len(segments), 2), np.int64), len(strings) * len(segments)
    for number in range(len(segments) * (prefix_size > 0)):
        first, stop = prefix_range(segments[number], wide(prefix.ctypes.data), prefix_size)
        ranges[number, 0], ranges[number, 1], room = first, stop, room + stop - first
    entries, count = np.empty(room, ENTRY), 0
    for number in range(len(segments)):
        segment, address = segments[number], wide(strings.ctypes.data)
        for is_whole in range(2):
            while byte_at(address):
                size, entries[count].term = string_end(address) - address, 2 * number + is_whole
                count += find(segment, address, size, entries[count])
                address += size + 1
            address += 1
        for entry in read_entries(segment, ranges[number, 0], ranges[number, 1]):
            entry.term = 2 * number
            entries[count] = entry
            count += entry.plain + entry.coded > 0
    return entries[:count]


@loop
def _append(
    segment: Record,
    weighting: Record,
    entry: Record,
    boost: float,
    docs: Array,
    counts: Array,
    found: int,
) -> int:
    """Append a term's live documents and counts. Returns their new number."""
    cursor = new_record(POSTINGS)
    for is_coded in range(2):
        if entry.coded if is_coded else entry.plain:
            open_postings(segment, entry, is_coded, cursor)
            own = docs[found:]
            for i in range(read_all(cursor, own)):
                doc, x = wide(own[i]), boost * count_of(weighting, code_at(cursor, i))
                docs[u(found)], counts[u(found)] = segment.base + doc, x
                found += (x > 0) & is_live(segment, doc)
    return found


@kernel
def _largest_of_each(docs: Array, counts: Array, universe: int) -> tuple[Array, Array]:
    """A bitmap puts the documents in order, and the ones before a bit give its place."""
    marks, before = np.zeros(universe // 64 + 1, np.int64), np.empty(universe // 64 + 1, np.int32)
    for doc in docs:
        marks[doc >> 6] |= 1 << (doc & 63)
    size = 0
    for word in range(len(marks)):
        before[word], size = size, size + count_ones(marks[word])
    distinct, largest = np.empty(size, np.uint32), np.zeros(size, np.float32)
    for i in range(len(docs)):
        doc = docs[i]
        place = u(before[doc >> 6] + count_ones(marks[doc >> 6] & (1 << (doc & 63)) - 1))
        distinct[place], largest[place] = doc, max(largest[place], counts[i])
    return distinct, largest


@kernel
def _written(
    bases: Array, docs: Array, counts: Array, df: int, boost: float, table: int
) -> tuple[Array, Array, Array]:
    """Returns a UNION, its entry for each segment, and their postings."""
    entries, codes = np.zeros(len(bases) - 1, ENTRY), counts.view(np.int32)
    bit = end = most = 0
    for number in range(len(entries)):
        entry, start, bits = entries[number], end, 0
        end = gallop(docs, start, len(docs), bases[number + 1])
        for i in range(start, end):
            most, bits = max(most, codes[i] >> 16), bits | codes[i] >> 16 ^ UNION_ONE
            entry.coded += codes[i] >> 16 != UNION_ONE
        entry.postings, entry.plain, entry.code_width = (
            bit,
            end - start - entry.coded,
            bit_length(bits),
        )
        size = bases[number + 1] - bases[number]
        bit += postings_size(entry.plain, entry.coded, entry.code_width, size)

    words, lists, start = (
        np.zeros(bit // 64 + 10, np.uint64),
        np.empty((3, len(docs) + 1), np.uint32),
        0,
    )
    for number in range(len(entries)):
        entry, size, plain, coded = entries[number], bases[number + 1] - bases[number], 0, 0
        for i in range(start, start + entry.plain + entry.coded):
            lists[0, plain] = lists[1, coded] = docs[i] - bases[number]
            lists[2, coded] = code = codes[i] >> 16 ^ UNION_ONE
            plain, coded = plain + (code == 0), coded + (code != 0)
        write_postings(words, entry, lists, size)
        entry.postings, start = entry.postings + 8 * wide(words.ctypes.data), start + plain + coded
    header = np.empty(1, UNION)
    union = header[0]
    union.entries, union.counts, union.df, union.boost = entries.ctypes.data, table, df, boost
    union.max_count = float64_at(table + 8 * (most ^ UNION_ONE))
    return header.view(np.int64), entries.view(np.int64), words
