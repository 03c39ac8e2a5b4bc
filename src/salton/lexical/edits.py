"""Finds the keys within an edit or two of a word, by walking each dictionary as a trie.

An edit drops, adds or changes a letter, or swaps two. Only the letters that some key has at a place
are tried there, so the work depends little on the size of the vocabulary.
"""

import numpy as np

from salton.analysis.characters import character_size
from salton.index.inverted.dictionary import block_for, key_at, prefix_range, rank_in
from salton.index.inverted.layout import SEGMENT
from salton.kernels.arrays import Array, Record
from salton.kernels.bits import compare_bytes
from salton.kernels.jit import byte_at, kernel, loop, step, u, wide
from salton.lexical.statistics import Collection, spelt

MAX_WORD_BYTES = 64
# A row holds a string with bytes to spare, its size, and where its edit ends.
_ROW = MAX_WORD_BYTES + 32
_SIZE, _EDITED = _ROW - 2, _ROW - 1
_MAX_ROWS = 4096
_FIRST_LETTER = ord("a")
# Characters from this first byte on are of scripts without an alphabet.
_LAST_START = 0xE2


def near_keys(collection: Collection, word: str, edits: int, is_prefix: bool) -> set[str]:
    """With `is_prefix`, returns the starts of keys instead. Two edits keep the first letter."""
    (found,) = collection.run(_near_keys, spelt([[word]]), len(word.encode()), edits, is_prefix)
    return set(found.tobytes().decode().split()) - {word}


@kernel
def _near_keys(
    segment_rows: Array, word: Array, size: int, edits: int, is_prefix: bool
) -> tuple[bool, Array]:
    rows, found, end = np.empty((2, _MAX_ROWS, _ROW), np.uint8), np.empty(1 << 16, np.uint8), 0
    given = np.zeros(_ROW, np.uint8)
    for i in range(size):
        given[i] = word[i]
    given[_SIZE], given[_EDITED] = size, character_size(word[0]) * (edits > 1)
    for segment in segment_rows.view(SEGMENT):
        count = _edit(segment, given, rows[0])
        if edits == 1:
            end = _append_keys(segment, rows[0, :count], is_prefix, found, end)
        for row in rows[0, : count * (edits > 1)]:
            twice = rows[1, : _edit(segment, row, rows[1])]
            end = _append_keys(segment, twice, is_prefix, found, end)
    return True, found[:end]


@loop
def _edit(segment: Record, given: Array, rows: Array) -> int:
    """Write each edit of a row after its last one, while some key starts as the row does."""
    size, at, count = wide(given[_SIZE]), wide(given[_EDITED]), 0
    probe, key = rows[_MAX_ROWS - 1], rows[_MAX_ROWS - 2]
    while at <= size and count < _MAX_ROWS - 8:
        own = character_size(given[at]) if at < size else 0
        after = at + own
        if own:
            count = _spliced(given, at, after, given[:0], rows, count)
        if own and after < size:
            next_size = character_size(given[after])
            for i in range(own + next_size):
                key[i] = given[after + i] if i < next_size else given[at + i - next_size]
            count = _spliced(given, at, after + next_size, key[: own + next_size], rows, count)

        for i in range(at):
            probe[i] = given[i]
        probe[at], length, goes_on = _FIRST_LETTER, at + 1, False
        while count < _MAX_ROWS - 8 and _key_from(segment, probe, length, key) > at:
            if _differs(key, given, at) or key[at] > _LAST_START:
                break
            length = at + character_size(key[at])
            if length != after or _differs(key, given, after):
                count = _spliced(given, at, at, key[at:length], rows, count)
                if own:
                    count = _spliced(given, at, after, key[at:length], rows, count)
            else:
                goes_on = True
                if after == size or _differs(given[after:], given[at:], own):
                    count = _spliced(given, at, at, key[at:length], rows, count)
            for i in range(at, length):
                probe[i] = key[i]
            probe[length], length = 0xFF, length + 1
        if not goes_on:
            break
        at = after
    return count


@step
def _differs(a: Array, b: Array, size: int) -> bool:
    return compare_bytes(wide(a.ctypes.data), size, wide(b.ctypes.data), size) != 0


@step
def _key_from(segment: Record, probe: Array, size: int, key: Array) -> int:
    """Write the start of the first key that is not before the probe. Returns its size, or 0."""
    address = wide(probe.ctypes.data)
    rank = rank_in(segment, block_for(segment, address, size), address, size)[0]
    return key_at(segment, rank, key[: _SIZE - 8]) if rank < segment.key_count else 0


@loop
def _spliced(given: Array, start: int, end: int, middle: Array, rows: Array, count: int) -> int:
    """Append a row that has other bytes from `start` to `end`."""
    row, size, edited = rows[u(count)], wide(given[_SIZE]), start + len(middle)
    for i in range(start):
        row[i] = given[i]
    for i in range(len(middle)):
        row[start + i] = middle[i]
    for i in range(size - end):
        row[edited + i] = given[end + i]
    row[_SIZE], row[_EDITED] = edited + size - end, edited
    return count + 1


@loop
def _append_keys(segment: Record, rows: Array, is_prefix: bool, found: Array, end: int) -> int:
    for row in rows:
        address, size = wide(row.ctypes.data), wide(row[_SIZE])
        if is_prefix:
            kept, row[size] = row[size], 0xFF
            first, stop = prefix_range(segment, address, size)
            row[size], is_there = kept, first < stop
        else:
            is_there = rank_in(segment, block_for(segment, address, size), address, size)[1]
        if is_there and end + size < len(found):
            for i in range(size):
                found[end + i] = byte_at(address + i)
            found[end + size], end = 32, end + size + 1
    return end
