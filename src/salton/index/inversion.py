"""Inverts texts into the sorted dictionaries, postings and positions of a segment."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.analysis.analyzer import Analyzer
from salton.analysis.scanner import GAP, scan
from salton.analysis.tokens import prepared, tokenize
from salton.errors import StorageError
from salton.index.postings import COUNT_BITS, MAX_COUNT, MAX_SEGMENT_DOCUMENTS
from salton.kernels.arrays import TEXT, Array, Strings, starts_of
from salton.kernels.jit import kernel, loop, prefetch, step, u, wide

_BLOCK = 512
_TURN = 4096


class Inverted(NamedTuple):
    terms: Strings
    posting_starts: Array
    postings: Array
    words: Strings
    position_starts: Array
    positions: Array
    lengths: Array
    distinct: Array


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


def invert(batches: Sequence[tuple[Strings, Strings]], analyzer: Analyzer) -> Inverted:
    if (count := sum(len(titles.offsets) - 1 for titles, _ in batches)) > MAX_SEGMENT_DOCUMENTS:
        raise StorageError(
            f"a segment's postings can number {MAX_SEGMENT_DOCUMENTS:,} documents, not {count:,}"
        )
    pieces, stream = scan(batches)
    words, piece_words, terms, piece_terms = _analyze(pieces, analyzer)
    occurrences = np.zeros(len(pieces), np.int64)
    _count(stream, occurrences)

    position_starts = starts_of(piece_words.totals(occurrences, len(words))).astype(np.uint32)
    positions = np.empty(position_starts[-1], np.uint32)
    _place_words(stream, *piece_words, position_starts.copy(), positions)

    # Each list gets room for every occurrence, after one slot that matches no document.
    room = starts_of(piece_terms.totals(occurrences, len(terms)) + 1).astype(np.uint32)
    postings = np.empty(room[-1], np.uint32)
    postings[room[:-1]] = np.iinfo(np.uint32).max
    lengths, distinct = np.zeros((2, occurrences[GAP] // 2), np.uint32)
    last = room.copy()
    _place_terms(stream, *piece_terms, last, postings, lengths, distinct)
    posting_starts = starts_of(last[:-1] - room[:-1]).astype(np.uint32)
    _close_gaps(postings, room, posting_starts)
    return Inverted(
        Strings.from_arrow(terms),
        posting_starts,
        postings[: posting_starts[-1]],
        Strings.from_arrow(words),
        position_starts,
        positions,
        lengths,
        distinct,
    )


def _analyze(pieces: pa.Array, analyzer: Analyzer) -> tuple[pa.Array, _Lists, pa.Array, _Lists]:
    """Returns the sorted words, each piece's words, the sorted terms, and each piece's terms."""
    is_ascii = pc.string_is_ascii(pieces).to_numpy(False)
    plain, others = np.flatnonzero(is_ascii), np.flatnonzero(~is_ascii)
    folded = _in_turns(lambda some: prepared("\n".join(some)).split("\n"), pieces.take(others))
    order = np.concatenate([plain, others])
    texts = pa.concat_arrays([pieces.take(plain), *folded])
    found_forms, found_words = tokenize(Strings.from_arrow(texts))
    forms, form_owners = found_forms.strings.to_arrow(), order[found_forms.owners]
    # The gap is a word too.
    word_owners = np.append(GAP, order[found_words.owners])
    words, word_numbers = _dictionary(
        pa.concat_arrays([pieces[:1], found_words.strings.to_arrow()])
    )
    stems = _in_turns(analyzer.stems, words)
    terms, numbers = _dictionary(pa.concat_arrays([*stems, forms]))
    # Term 0 is "", the stem of the gap and of stop words.
    term_numbers = np.concatenate([numbers[word_numbers], numbers[len(words) :]]) - 1
    term_owners = np.concatenate([word_owners, form_owners])
    return (
        words,
        _Lists.group(word_owners, word_numbers, len(pieces)),
        terms[1:],
        _Lists.group(term_owners, term_numbers, len(pieces)),
    )


def _in_turns(convert: Callable[[list[str]], list[str]], strings: pa.Array) -> list[pa.Array]:
    """Works on a few at a time, so that other segments' threads get Python's lock in between."""
    starts = range(0, len(strings), _TURN)
    return [pa.array(convert(strings[at : at + _TURN].to_pylist()), TEXT) for at in starts]


def _dictionary(strings: pa.Array) -> tuple[pa.Array, Array]:
    """Returns the distinct strings in order, and the number there of each one given."""
    prefixes = _prefixes(*Strings.from_arrow(strings))
    order = np.argsort(prefixes)  # Numbers sort many times faster than strings.
    prefixes = prefixes[order]
    is_tied = (prefixes[1:] == prefixes[:-1]) & (prefixes[1:] & 0xFF != 0)
    tied = np.flatnonzero(np.append(is_tied, False) | np.append(False, is_tied))
    order[tied] = order[tied][pc.sort_indices(strings.take(order[tied])).to_numpy()]
    ordered = strings.take(order)
    is_new = np.append(True, pc.not_equal(ordered[1:], ordered[:-1]).to_numpy(False))
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(is_new) - 1
    return ordered.filter(is_new), numbers


@kernel
def _prefixes(offsets: Array, data: Array) -> Array:
    """Returns each string's first eight bytes, filled up with zeros, which no token holds."""
    prefixes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(prefixes)):
        prefix = u(0)
        for at in range(offsets[row], offsets[row] + 8):
            prefix = prefix << u(8) | u(data[u(at)] if at < offsets[row + 1] else 0)
        prefixes[row] = prefix
    return prefixes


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


@loop
def _count(stream: Array, occurrences: Array) -> None:
    """Does what `np.bincount` does, without its 64-bit copy of the stream."""
    for piece in stream:
        occurrences[piece] += 1


@step
def _expand(
    stream: Array, at: int, gaps: int, starts: Array, members: Array, found: Array
) -> tuple[int, int, int]:
    """Write a block of the pieces' members to `found`, each with its document.

    Returns where to go on, the gaps passed, and the block's size. Apart from their placing, so
    that neither loop has a branch that waits for memory.
    """
    count = 0
    while at < len(stream) and count < _BLOCK:
        piece = stream[u(at)]
        first, size = wide(starts[piece]), wide(starts[u(piece + 1)] - starts[piece])
        found[u(count), 0], found[u(count), 1] = members[u(first)], gaps >> 1
        if size > 1:
            for i in range(1, size):
                found[u(count + i), 0], found[u(count + i), 1] = members[u(first + i)], gaps >> 1
        at, gaps, count = at + 1, gaps + (piece == GAP), count + size
    return at, gaps, count


@kernel
def _place_words(
    stream: Array, starts: Array, words: Array, longest: int, free: Array, positions: Array
) -> None:
    found, at, gaps, position = np.empty((_BLOCK + longest, 2), np.uint32), 0, 0, 0
    while at < len(stream):
        at, gaps, count = _expand(stream, at, gaps, starts, words, found)
        for i in range(count):
            word = found[i, 0]
            positions[free[word]] = position + i
            free[word] += 1
        position += count


@kernel
def _place_terms(
    stream: Array,
    starts: Array,
    terms: Array,
    longest: int,
    last: Array,
    postings: Array,
    lengths: Array,
    distinct: Array,
) -> None:
    found, at, gaps = np.empty((_BLOCK + longest, 2), np.uint32), 0, 0
    while at < len(stream):
        at, gaps, count = _expand(stream, at, gaps, starts, terms, found)
        for i in range(count):
            prefetch(wide(postings.ctypes.data) + 4 * wide(last[found[i, 0]]))
        for i in range(count):
            term, doc = found[i, 0], u(found[i, 1])
            posting = postings[last[term]]
            is_new = u(posting >> COUNT_BITS) != doc
            needs_slot = is_new | (posting & MAX_COUNT == MAX_COUNT)
            last[term] += needs_slot
            postings[last[term]] = (doc << u(COUNT_BITS) if needs_slot else u(posting)) + u(1)
            lengths[doc] += 1
            distinct[doc] += is_new


@loop
def _close_gaps(postings: Array, room: Array, starts: Array) -> None:
    for term in range(len(starts) - 1):
        for i in range(starts[term + 1] - starts[term]):
            postings[u(starts[term] + i)] = postings[u(room[term] + 1 + i)]
