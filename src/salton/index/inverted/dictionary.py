"""The term dictionary: sorted keys, front-coded in blocks, each with the sizes of its lists.

    a block:   the keys' size | keys | where its first postings and positions start | counts
    a key:     its suffix's size and the bytes that it shares with the key before | the suffix
    a count:   one byte for the usual case, and varints for what does not fit there

A look-up is a binary search of the blocks' first eight bytes, and then a scan of one block.
"""

import numpy as np

from salton.index.inverted.layout import ENTRY, postings_size
from salton.kernels.arrays import Array, Record
from salton.kernels.bits import compare_bytes, leading_bytes, varint_at, write_varint
from salton.kernels.elias_fano import size_of
from salton.kernels.jit import (
    byte_at,
    int64_at,
    kernel,
    loop,
    new_record,
    prefetch,
    step,
    u,
    uint32_at,
    wide,
)

BLOCK_KEYS = 32
_SHARED_BITS = 4
_MAX_SHARED = (1 << _SHARED_BITS) - 1
# The byte of counts has three bits for the plain list, three for positions, and two for the coded
# list. A count that fills its bits is given again as a varint.
_MANY, _MANY_CODED = 7, 3
_MAX_OVERHEAD = 32  # No key's sizes and counts, and no block's header, take more bytes than this.


@kernel
def write_dictionary(offsets: Array, data: Array, entries: Array) -> tuple[Array, Array, Array]:
    """Returns the blocks' bytes, prefixes and offsets. The entries' addresses count from 0."""
    blocks = -(-len(entries) // BLOCK_KEYS)
    written = np.empty(len(data) + _MAX_OVERHEAD * (len(entries) + blocks), np.uint8)
    prefixes, block_offsets, at = np.zeros(blocks, np.uint64), np.empty(blocks, np.uint32), 0
    for block in range(blocks):
        first, stop = block * BLOCK_KEYS, min((block + 1) * BLOCK_KEYS, len(entries))
        for i in range(min(8, offsets[first + 1] - offsets[first])):
            prefixes[block] |= u(data[offsets[first] + i]) << u(56 - 8 * i)
        block_offsets[block] = at
        # The keys are written twice, since their size comes before them.
        size = _write_keys(offsets, data, first, stop, written, at) - at
        at = write_varint(written, at, size)
        at = _write_keys(offsets, data, first, stop, written, at)
        at = write_varint(written, at, entries[first].postings)
        at = write_varint(written, at, entries[first].positions)
        for rank in range(first, stop):
            at = _write_counts(entries[rank], written, at)
    return written[:at], prefixes, block_offsets


@loop
def _write_keys(offsets: Array, data: Array, first: int, stop: int, written: Array, at: int) -> int:
    for rank in range(first, stop):
        start, end, shared = offsets[rank], offsets[rank + 1], 0
        if rank > first:
            before = offsets[rank - 1]
            most = min(_MAX_SHARED, end - start, start - before)
            while shared < most and data[u(before + shared)] == data[u(start + shared)]:
                shared += 1
        at = write_varint(written, at, (end - start - shared) << _SHARED_BITS | shared)
        for i in range(start + shared, end):
            written[u(at)] = data[u(i)]
            at += 1
    return at


@step
def _write_counts(entry: Record, written: Array, at: int) -> int:
    plain, occurrences, coded = wide(entry.plain), wide(entry.occurrences), wide(entry.coded)
    written[at] = min(plain, _MANY) | min(occurrences, _MANY) << 3 | min(coded, _MANY_CODED) << 6
    at += 1
    if plain >= _MANY:
        at = write_varint(written, at, plain)
    if occurrences >= _MANY:
        at = write_varint(written, at, occurrences)
    if coded >= _MANY_CODED:
        at = write_varint(written, at, coded)
    return write_varint(written, at, wide(entry.code_width)) if coded else at


@step
def _read_counts(segment: Record, at: int, entry: Record) -> int:
    """Move an entry on to the next key, whose counts are at an address. Returns their end."""
    entry.postings += postings_size(entry.plain, entry.coded, entry.code_width, segment.size)
    entry.positions += size_of(entry.occurrences, segment.position_count)
    byte, at = wide(byte_at(at)), at + 1
    plain, occurrences, coded = byte & _MANY, byte >> 3 & _MANY, byte >> 6
    if plain == _MANY:
        plain, at = varint_at(at)
    if occurrences == _MANY:
        occurrences, at = varint_at(at)
    if coded == _MANY_CODED:
        coded, at = varint_at(at)
    width, at = byte_at(at) & -wide(coded > 0), at + (coded > 0)
    entry.plain, entry.occurrences, entry.coded, entry.code_width = plain, occurrences, coded, width
    entry.rank += 1
    return at


@step
def _keys_of(segment: Record, block: int) -> tuple[int, int]:
    """Returns the addresses at which a block's keys start and end."""
    size, at = varint_at(segment.dictionary + wide(uint32_at(segment.block_offsets + 4 * block)))
    return at, at + size


@step
def _before_block(segment: Record, block: int, entry: Record) -> int:
    """Put an entry just before a block's first key. Returns the address of that key's counts."""
    postings, at = varint_at(_keys_of(segment, block)[1])
    positions, at = varint_at(at)
    entry.postings, entry.positions = (
        postings + 8 * segment.postings,
        positions + 8 * segment.positions,
    )
    entry.plain = entry.coded = entry.code_width = entry.occurrences = 0
    entry.rank = block * BLOCK_KEYS - 1
    return at


@loop
def block_for(segment: Record, key: int, size: int) -> int:
    """Returns the block that would hold the key at an address, and starts to load it."""
    prefix, low, count = leading_bytes(key, size), 0, -(-segment.key_count // BLOCK_KEYS)
    while count > 1:
        half = count >> 1
        other = u(int64_at(segment.prefixes + 8 * (low + half)))
        is_before = other < prefix
        if other == prefix:
            header, at = varint_at(_keys_of(segment, low + half)[0])
            is_before = compare_bytes(at, header >> _SHARED_BITS, key, size) <= 0
        low, count = low + half * is_before, count - half
    at = segment.dictionary + wide(uint32_at(segment.block_offsets + 4 * low))
    for line in range(4):
        prefetch(at + 64 * line)
    return low


@loop
def rank_in(segment: Record, block: int, key: int, size: int) -> tuple[int, bool]:
    """Returns how many keys sort before the one at an address, and whether it is there."""
    at, end = _keys_of(segment, block)
    rank, matched = block * BLOCK_KEYS, 0  # The last key and the wanted one share `matched` bytes.
    while at < end:
        header, at = varint_at(at)
        shared, suffix = header & _MAX_SHARED, header >> _SHARED_BITS
        if shared <= matched:  # Otherwise it differs from the wanted key as the last one did.
            matched, length = shared, shared + suffix
            while matched < min(length, size):
                own, wanted = byte_at(at + matched - shared), byte_at(key + matched)
                if own > wanted:
                    return rank, False
                if own < wanted:
                    break
                matched += 1
            if matched == size:
                return rank, length == size
        rank, at = rank + 1, at + suffix
    return rank, False


@loop
def read_entry(segment: Record, rank: int, entry: Record) -> None:
    own = new_record(ENTRY)  # The compiler keeps this one in registers.
    at = _before_block(segment, rank // BLOCK_KEYS, own)
    for _ in range(rank % BLOCK_KEYS + 1):
        at = _read_counts(segment, at, own)
    entry.postings, entry.positions, entry.rank = own.postings, own.positions, own.rank
    entry.plain, entry.coded, entry.code_width = own.plain, own.coded, own.code_width
    entry.occurrences = own.occurrences


@loop
def find(segment: Record, key: int, size: int, entry: Record) -> bool:
    """Fill in the entry of the key at an address, if the segment has it."""
    rank, is_there = rank_in(segment, block_for(segment, key, size), key, size)
    if is_there:
        read_entry(segment, rank, entry)
    return is_there


@loop
def prefix_range(segment: Record, prefix: int, size: int) -> tuple[int, int]:
    """Returns the ranks of the keys with a prefix, which is followed by a byte above all others."""
    first = rank_in(segment, block_for(segment, prefix, size), prefix, size)[0]
    return first, rank_in(segment, block_for(segment, prefix, size + 1), prefix, size + 1)[0]


@loop
def key_at(segment: Record, rank: int, key: Array) -> int:
    """Write as much of a key as fits, its shared bytes at least. Returns that size."""
    at, size = _keys_of(segment, rank // BLOCK_KEYS)[0], 0
    for _ in range(rank % BLOCK_KEYS + 1):
        header, at = varint_at(at)
        shared, suffix = header & _MAX_SHARED, header >> _SHARED_BITS
        size = min(shared + suffix, len(key))
        for i in range(shared, size):
            key[u(i)] = byte_at(at + i - shared)
        at += suffix
    return size


@kernel
def read_entries(segment: Record, first: int, stop: int) -> Array:
    """Returns the entries of a range of ranks."""
    entries, entry, at = np.empty(stop - first, ENTRY), new_record(ENTRY), 0
    for rank in range(first - first % BLOCK_KEYS, stop):
        if not rank % BLOCK_KEYS:
            at = _before_block(segment, rank // BLOCK_KEYS, entry)
        at = _read_counts(segment, at, entry)
        if rank >= first:
            entries[rank - first] = entry
    return entries


@kernel
def read_keys(segment: Record, first: int, stop: int) -> tuple[Array, Array]:
    """Returns the offsets and bytes of the keys in a range of ranks."""
    blocks, room = range(first // BLOCK_KEYS, -(-stop // BLOCK_KEYS)), 0
    for block in blocks:
        at, end = _keys_of(segment, block)
        room += end - at + BLOCK_KEYS * _MAX_SHARED
    offsets, data = np.zeros(len(blocks) * BLOCK_KEYS + 1, np.int64), np.empty(room, np.uint8)
    count = 0
    for block in blocks:
        at, end = _keys_of(segment, block)
        while at < end:
            header, at = varint_at(at)
            shared, suffix, to = header & _MAX_SHARED, header >> _SHARED_BITS, offsets[count]
            for i in range(shared):
                data[u(to + i)] = data[u(offsets[count - 1] + i)]
            for i in range(suffix):
                data[u(to + shared + i)] = byte_at(at + i)
            count, at = count + 1, at + suffix
            offsets[count] = to + shared + suffix
    skipped = first % BLOCK_KEYS
    return offsets[skipped : skipped + stop - first + 1], data
