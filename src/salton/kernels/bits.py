"""Whole numbers in as few bits as they need, read by address.

A *bit address* is eight times a byte's address, plus 0 to 7. A *packed array* is 64-bit words: the
width of its numbers, how many there are, and then their bits. Reads take eight bytes at a time, so
whatever is read needs eight to spare after it. An array file has them.
"""

import numpy as np

from salton.kernels.arrays import Array, address_of
from salton.kernels.jit import (
    byte_at,
    int64_at,
    kernel,
    leading_zeros,
    loop,
    step,
    swap_bytes,
    u,
    wide,
)

MAX_WIDTH = 56  # One read gives at least this many bits, wherever it starts.
HEADER_WORDS = 2


@step
def bit_length(value: int) -> int:
    return 64 - leading_zeros(wide(value))


@step
def bits_at(bit: int, width: int) -> int:
    return int64_at(bit >> 3) >> (bit & 7) & (1 << width) - 1


@step
def bit_at(address: int, index: int) -> int:
    """Reads a mask that `np.packbits` made."""
    return wide(byte_at(address + (index >> 3))) >> (~index & 7) & 1


@step
def write_bits(words: Array, bit: int, value: int) -> None:
    """Set bits that are still zero. `words` needs one to spare."""
    words[u(bit >> 6)] |= u(value) << u(bit & 63)
    words[u((bit >> 6) + 1)] |= u(value) >> u(1) >> u(63 - (bit & 63))


@step
def packed_at(address: int, index: int) -> int:
    width = int64_at(address)
    return bits_at(8 * address + 64 * HEADER_WORDS + index * width, width)


def packed_zeros(count: int, width: int) -> Array:
    words = np.zeros(HEADER_WORDS + count * width // 64 + 2, np.uint64)
    words[:HEADER_WORDS] = width, count
    return words


def pack(values: Array, unit: int = 1) -> Array:
    """The width is a multiple of `unit`. Whole bytes are quicker to read."""
    width = -(-int(values.max(initial=0)).bit_length() // unit) * unit
    words = packed_zeros(len(values), width)
    _pack(values.astype(np.int64), width, words)
    return words


@loop
def _pack(values: Array, width: int, words: Array) -> None:
    for i in range(len(values)):
        write_bits(words, 64 * HEADER_WORDS + i * width, values[i])


def unpack(words: Array, rows: Array | None = None) -> Array:
    """Returns the numbers of a packed array, or some of them."""
    rows = np.arange(int(words[1])) if rows is None else rows.astype(np.int64)
    return _take(address_of(words), rows)


@kernel
def _take(address: int, rows: Array) -> Array:
    values = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        values[i] = packed_at(address, rows[i])
    return values


@step
def varint_at(address: int) -> tuple[int, int]:
    """Reads seven bits a byte, lowest first. Returns the number, and the address after it."""
    byte = wide(byte_at(address))
    value, shift = byte & 127, 7
    while byte > 127:
        address += 1
        byte = wide(byte_at(address))
        value, shift = value | (byte & 127) << shift, shift + 7
    return value, address + 1


@step
def write_varint(data: Array, at: int, value: int) -> int:
    """Returns where the number ends."""
    while value > 127:
        data[u(at)] = value & 127 | 128
        at, value = at + 1, value >> 7
    data[u(at)] = value
    return at + 1


@step
def leading_bytes(address: int, size: int) -> int:
    """Returns up to eight bytes as a number that sorts as they do."""
    unused = u(64 - 8 * min(size, 8))
    return swap_bytes(u(int64_at(address))) >> unused << unused if size else u(0)


@step
def compare_bytes(address: int, size: int, other: int, other_size: int) -> int:
    """Returns a number whose sign orders two strings. UTF-8 sorts as Python's strings do."""
    for at in range(0, min(size, other_size), 8):
        own = leading_bytes(address + at, size - at)
        others = leading_bytes(other + at, other_size - at)
        if own != others:
            return 1 if own > others else -1
    return size - other_size
