"""Turns many texts into a stream of numbers, so that the analyser sees each piece once.

The scanner only cuts where the analyser would too: at ASCII characters that no token holds.
"""

import string
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from salton.analysis.characters import is_small
from salton.kernels.arrays import Array, Strings, address_of
from salton.kernels.jit import array_at, byte_at, int64_at, loop, prefetch, step, u, wide

# These say where in a piece a byte may stand. Each allows more than the one before.
_CUTS, _JOINS, _ENDS, _STARTS = range(4)
_ROLE = np.full(256, _CUTS, np.uint8)
_ROLE[list(b".-:,'&/")] = _JOINS
_ROLE[list(b"+#")] = _ENDS
_ROLE[[*f"{string.ascii_letters}{string.digits}_".encode(), *range(128, 256)]] = _STARTS
_SPREAD = u(0x9E3779B97F4A7C15)


class Values(NamedTuple):
    """The texts that some documents have in one field."""

    field: int
    starts: Array  # document `d` has strings `starts[d]` up to `starts[d + 1]`
    strings: Strings


class Batch(NamedTuple):
    documents: int
    values: list[Values]  # in the order of their fields


class Scan(NamedTuple):
    """The first pieces are empty markers: 0 ends a document, and 1 + f a value of field f."""

    pieces: pa.Array
    stream: Array


def scan(batches: Sequence[Batch], fields: int) -> Scan:
    parts = [values.strings for batch in batches for values in batch.values]
    size = sum(len(part.data) for part in parts)
    longest = max((np.diff(part.offsets).max(initial=0) for part in parts), default=0)
    markers = sum(len(part.offsets) for part in parts) + sum(batch.documents for batch in batches)
    stream = np.empty(size // 2 + 2 * markers, np.uint32)
    # Bytes are read eight at a time, so these two have some to spare.
    lowered, spelling = np.empty(longest + 8, np.uint8), np.empty(size + 8, np.uint8)
    scratch = lowered, np.empty(longest + 2, np.uint32), np.empty(longest // 2 + 1, np.uint64)
    # The vocabulary of English text grows about so (Heaps' law).
    bits = max(8, int(64 * size**0.55 + 4 * fields).bit_length())
    while True:
        table = np.zeros((1 << bits, 2), np.uint64)
        ends = np.zeros((1 << bits) // 2 + 2, np.int64)
        known, length, count = (table, 64 - bits, spelling, ends), 0, 1 + fields
        for documents, values in batches:
            rows = [(own.field, *map(address_of, (own.starts, *own.strings))) for own in values]
            columns = np.array(rows, np.int64).reshape(-1, 4)
            length, count = _scan(documents, columns, scratch, known, stream, length, count)
            if not count:
                bits += 2
                break
        else:
            return Scan(Strings(ends[: count + 1], spelling).to_arrow(), stream[:length])


@loop
def _scan(
    documents: int,
    columns: Array,
    scratch: tuple[Array, Array, Array],
    known: tuple[Array, int, Array, Array],
    stream: Array,
    length: int,
    count: int,
) -> tuple[int, int]:
    """Returns the stream's new length and number of pieces, or zeros if the table is full."""
    for doc in range(documents):
        for column in range(len(columns)):
            starts, offsets, data = columns[column, 1], columns[column, 2], columns[column, 3]
            for value in range(int64_at(starts + 8 * doc), int64_at(starts + 8 * doc + 8)):
                start, end = int64_at(offsets + 8 * value), int64_at(offsets + 8 * value + 8)
                text, before = array_at(data + start, end - start, np.uint8), length
                length, count = _scan_text(text, scratch, known, stream, length, count)
                if not count:
                    return 0, 0
                stream[u(length)] = 1 + columns[column, 0]
                length += length > before
        stream[u(length)] = 0
        length += 1
    return length, count


@step
def _scan_text(
    text: Array,
    scratch: tuple[Array, Array, Array],
    known: tuple[Array, int, Array, Array],
    stream: Array,
    length: int,
    count: int,
) -> tuple[int, int]:
    lowered, edges, keys = scratch
    table, shift, address = known[0], known[1], wide(lowered.ctypes.data)
    found = 0
    for run in range(_find_runs(text, lowered, edges)):
        start, end = wide(edges[u(2 * run)]), wide(edges[u(2 * run + 1)])
        while start < end and _ROLE[lowered[u(start)]] != _STARTS:
            start += 1
        if start == end:
            continue
        end -= _ROLE[lowered[u(end - 1)]] == _JOINS  # The usual case takes no branch.
        while _ROLE[lowered[u(end - 1)]] == _JOINS:
            end -= 1
        keys[u(found)] = _key(address + start, end - start)
        prefetch(wide(table.ctypes.data) + 16 * wide(_row(keys[u(found)], shift)))
        edges[u(2 * found)], edges[u(2 * found + 1)] = start, end - start
        found += 1
    # A loop of its own, by when the table's rows have come from memory.
    for run in range(found):
        start, size = wide(edges[u(2 * run)]), wide(edges[u(2 * run + 1)])
        piece = _number(address + start, size, keys[run], known, count)
        stream[u(length)] = piece
        length += 1
        count += piece == count
        if 2 * count > len(table):
            return 0, 0
    return length, count


@step
def _find_runs(data: Array, lowered: Array, edges: Array) -> int:
    """Returns where runs of bytes that do not cut start and end.

    A branch on each would be mispredicted.
    """
    count, was_inside = 0, False
    for at in range(len(data)):
        is_inside = _ROLE[data[at]] != _CUTS
        edges[u(count)] = at
        count += is_inside != was_inside
        was_inside = is_inside
    edges[u(count)] = len(data)
    # A capital that only starts a word changes no token, so "The" and "the" are one piece. That
    # does not hold for I, which is another letter in Turkish.
    for at in range(len(data)):
        lowered[at] = data[at]
    for at in range(len(data) - 2):
        first = data[at + 1]
        is_initial = (data[at] == 32) & (first >= 65) & (first <= 90) & (first != 73)
        lowered[at + 1] = first | 32 * (is_initial & is_small(data[at + 2]))
    return (count + 1) >> 1


@step
def _eight(address: int, size: int) -> int:
    """Returns up to eight bytes, as a number that is distinct for each string of that size."""
    return u(int64_at(address)) << u(64 - 8 * min(size, 8))


@step
def _key(address: int, size: int) -> int:
    key = _eight(address, size)
    for i in range(8, size, 8):
        key = (key ^ key >> u(29)) * _SPREAD + _eight(address + i, size - i)
    return key


@step
def _row(key: int, shift: int) -> int:
    return (key ^ key >> u(32)) * _SPREAD >> u(shift)


@step
def _number(
    address: int, size: int, key: int, known: tuple[Array, int, Array, Array], unused: int
) -> int:
    """Returns the piece's number, by linear probing. A row is a key, and a size above a number."""
    table, shift, spelling, ends = known
    row = _row(key, shift)
    while table[row, 1]:
        if table[row, 0] == key and table[row, 1] >> u(32) == u(size):
            piece = wide(table[row, 1] & u(0xFFFFFFFF))
            differs = u(0)
            # If these bytes and the key are equal, so are the last bytes.
            for i in range(0, size - 8, 8):
                stored = wide(spelling.ctypes.data) + ends[u(piece)]
                differs |= u(int64_at(stored + i) ^ int64_at(address + i))
            if not differs:
                return piece
        row = (row + u(1)) & u(len(table) - 1)
    table[row, 0], table[row, 1] = key, size << 32 | unused
    for i in range(size):
        spelling[u(ends[unused] + i)] = byte_at(address + i)
    ends[unused + 1] = ends[unused] + size
    return unused
