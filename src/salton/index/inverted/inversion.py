"""Inverts texts into the dictionary, postings and positions of a segment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from salton.analysis.analyzer import Analyzer
from salton.analysis.scanner import Batch, scan
from salton.index.inverted.layout import DOCUMENT_MARKER, Inverted, marker_of
from salton.index.inverted.patterns import NO_PARENT, PatternSet, extended, tally
from salton.index.inverted.pieces import analyze_pieces
from salton.kernels.arrays import Array, Strings, starts_of
from salton.kernels.jit import kernel, loop, prefetch, step, u, wide

_BLOCK = 512
_AHEAD = 16  # What a term's postings touch is prefetched this many terms ahead.
_FIRST_PATTERNS = 1 << 15


class _Lists(NamedTuple):
    """For each piece, a list of numbers."""

    starts: Array
    members: Array  # with one to spare
    longest: int

    @classmethod
    def group(cls, owners: Array, members: Array, pieces: int) -> "_Lists":
        """Groups the members by piece, and leaves out those that are -1."""
        return cls(*_grouped(owners, members, pieces))

    def totals(self, occurrences: Array, size: int) -> Array:
        """Returns how often each number occurs, given how often each piece does."""
        return _totals(self.starts, self.members, occurrences, size)


class _TermVectors(NamedTuple):
    """Each document's distinct terms in a row, with the codes of their counts."""

    terms: Array
    codes: Array
    distinct: Array  # how many each document has
    length_codes: Array


def invert(batches: Sequence[Batch], fields: list[str], analyzer: Analyzer) -> Inverted:
    """`fields` are the names that the batches number, in sorted order."""
    pieces, stream = scan(batches, len(fields))
    markers = [DOCUMENT_MARKER, *map(marker_of, fields)]
    keys, words, terms = analyze_pieces(pieces, markers, analyzer)
    piece_words, piece_terms = (_Lists.group(*own, len(pieces)) for own in (words, terms))
    occurrences = np.zeros(len(pieces), np.int64)
    tally(stream, occurrences)

    position_starts = starts_of(piece_words.totals(occurrences, len(keys)))
    positions = np.empty(position_starts[-1], np.uint32)
    _place_words(stream, *piece_words, position_starts.astype(np.uint32), positions)

    size, documents = (
        piece_terms.totals(occurrences, len(keys) + len(markers)).sum(),
        occurrences[0],
    )
    terms, codes = np.empty((2, size), np.uint32)
    vectors = _TermVectors(terms, codes, np.empty(documents, np.int64), np.empty(documents, "u4"))
    room = int(min(size + len(stream), _FIRST_PATTERNS))
    while True:
        counts, lengths = PatternSet.with_room(room), PatternSet.with_room(room)
        frequencies = _count_terms(stream, *piece_terms, len(keys), counts, lengths, vectors)
        if not counts.is_full and not lengths.is_full:
            break
        room *= 8
    posting_starts = starts_of(frequencies)
    docs, codes = np.empty((2, posting_starts[-1]), np.uint32)
    _place_postings(vectors, posting_starts.astype(np.uint32), docs, codes)
    return Inverted(
        fields=fields,
        keys=Strings.from_arrow(keys),
        posting_starts=posting_starts,
        docs=docs,
        codes=codes,
        count_patterns=counts.patterns(),
        position_starts=position_starts,
        positions=positions,
        length_codes=vectors.length_codes,
        length_patterns=lengths.patterns(),
        distinct=vectors.distinct,
    )


@kernel
def _grouped(owners: Array, members: Array, pieces: int) -> tuple[Array, Array, int]:
    starts, longest = np.zeros(pieces + 2, np.uint32), 1
    for i in range(len(owners)):
        starts[owners[i] + 2] += members[i] >= 0
    for piece in range(2, len(starts)):
        longest = max(longest, wide(starts[piece]))
        starts[piece] += starts[piece - 1]
    grouped = np.zeros(wide(starts[-1]) + 1, np.uint32)
    for i in range(len(owners)):
        if members[i] >= 0:
            grouped[starts[owners[i] + 1]] = members[i]
            starts[owners[i] + 1] += 1
    return starts[:-1], grouped, longest


@kernel
def _totals(starts: Array, members: Array, occurrences: Array, size: int) -> Array:
    totals = np.zeros(size, np.int64)
    for piece in range(len(occurrences)):
        for i in range(starts[piece], starts[piece + 1]):
            totals[members[u(i)]] += occurrences[piece]
    return totals


@step
def _expand(stream: Array, at: int, starts: Array, members: Array, found: Array) -> tuple[int, int]:
    """Write a block of the pieces' members to `found`. Returns where to go on, and their number.

    This is apart from their placing, so that neither loop has a branch that waits for memory.
    """
    count = 0
    while at < len(stream) and count < _BLOCK:
        piece = stream[u(at)]
        first, size = wide(starts[piece]), wide(starts[u(piece + 1)] - starts[piece])
        found[u(count)] = members[u(first)]
        if size > 1:
            for i in range(1, size):
                found[u(count + i)] = members[u(first + i)]
        at, count = at + 1, count + size
    return at, count


@kernel
def _place_words(
    stream: Array, starts: Array, words: Array, longest: int, free: Array, positions: Array
) -> None:
    found, at, position = np.empty(_BLOCK + longest, np.uint32), 0, 0
    while at < len(stream):
        at, count = _expand(stream, at, starts, words, found)
        for i in range(count):
            positions[free[found[i]]] = position + i
            free[found[i]] += 1
        position += count


@kernel
def _count_terms(
    stream: Array,
    starts: Array,
    members: Array,
    longest: int,
    keys: int,
    counts: PatternSet,
    lengths: PatternSet,
    vectors: _TermVectors,
) -> Array:
    """Fill in the term vectors. Returns each key's number of documents."""
    terms, codes = vectors.terms, vectors.codes
    # Each key has its count in the present value, and one past its latest place in `terms`.
    states, frequencies = np.zeros((keys, 2), np.uint32), np.zeros(keys, np.int64)
    found, met = np.empty(_BLOCK + longest, np.uint32), np.empty(keys + 1, np.uint32)
    at = doc = size = first = met_count = length = 0
    length_code = NO_PARENT
    while at < len(stream):
        at, count = _expand(stream, at, starts, members, found)
        for term in found[:count]:
            prefetch(wide(states.ctypes.data) + 8 * term)
        for term in found[:count]:
            if term < keys:
                met[u(met_count)] = term
                met_count += states[term, 0] == 0
                states[term, 0] += 1
                length += 1
            elif term == keys:
                if length_code == NO_PARENT:
                    length_code = extended(lengths, length_code, wide(0), wide(0))
                vectors.distinct[doc], vectors.length_codes[doc] = size - first, length_code
                doc, first, length_code = doc + 1, size, NO_PARENT
            elif length:
                field = term - keys - 1
                once = extended(counts, wide(NO_PARENT), field, wide(1))
                for own in met[:met_count]:
                    times, place = wide(states[own, 0]), wide(states[own, 1]) - 1
                    if place >= first:
                        codes[place] = extended(counts, wide(codes[place]), field, times)
                    else:
                        code = (
                            once if times == 1 else extended(counts, wide(NO_PARENT), field, times)
                        )
                        terms[u(size)], codes[u(size)] = own, code
                        states[own, 1] = size = size + 1
                    states[own, 0] = 0
                length_code = extended(lengths, length_code, field, length)
                met_count = length = 0
    tally(terms[:size], frequencies)
    return frequencies


@loop
def _place_postings(vectors: _TermVectors, free: Array, docs: Array, codes: Array) -> None:
    terms, at = vectors.terms, 0
    for doc in range(len(vectors.distinct)):
        for _ in range(vectors.distinct[doc]):
            later = wide(free[terms[u(min(at + _AHEAD, len(docs) - 1))]])
            prefetch(wide(docs.ctypes.data) + 4 * later)
            prefetch(wide(codes.ctypes.data) + 4 * later)
            place = free[terms[u(at)]]
            docs[place], codes[place], free[terms[u(at)]] = doc, vectors.codes[u(at)], place + 1
            at += 1
