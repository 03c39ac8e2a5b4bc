"""Ascending lists of numbers in the code of Elias and Fano, as Vigna (2013) uses it for postings.

    the low bits of each number | the high bits, in unary | skip pointers

The high bits name a *bucket*. Each number adds a one to the unary part, and each bucket's end a
zero. A list of n numbers below U takes about n · (2 + log2(U / n)) bits, so its size follows from
n and U, and lists lie end to end without offsets.
"""

import numpy as np

from salton.kernels.arrays import Array, Record
from salton.kernels.bits import MAX_WIDTH, bit_length, bits_at, write_bits
from salton.kernels.jit import (
    count_ones,
    loop,
    new_record,
    prefetch,
    set_int64,
    step,
    trailing_zeros,
    u,
    wide,
)
from salton.kernels.simd import join_bits

END = 1 << 62  # A cursor has this value after the last number.
# A cursor is a record with at least these fields. It stands on one number, its `value`.
CURSOR_FIELDS = dict.fromkeys(
    ("value", "index", "high", "count", "width", "lows", "highs", "skips"), "i8"
)
# A skip pointer counts the numbers before every 2 ** _SKIP_SHIFT buckets.
_SKIP_SHIFT = 9
_SKIP_BITS = 32
_WORD_MASK = (1 << MAX_WIDTH) - 1
# Row b has the places of the ones in the byte b.
_ONES = np.argsort(1 - (np.arange(256)[:, None] >> np.arange(8) & 1), kind="stable").astype("u1")
# For each of those ones, this has a byte with the number of zeros before it.
_ZEROS_BEFORE = np.maximum(_ONES - np.arange(8), 0).astype("u1").view("<i8").ravel()
_EACH_BYTE = 0x0101010101010101
MAX_BLOCK = 4 * MAX_WIDTH  # The zeros of a block are counted in a byte.
SPARE = 8  # Numbers are written eight at a time, so their array needs this many to spare.
MAX_UNIVERSE = 1 << 29
_BUCKETS = np.dtype([("bytes", "u1", MAX_BLOCK + 8)])


@step
def _low_width(count: int, universe: int) -> int:
    """Returns log2(universe / count), rounded down."""
    width = bit_length(universe) - bit_length(count)
    return width - (count << width > universe)


@step
def size_of(count: int, universe: int) -> int:
    """Returns a list's size in bits."""
    width = _low_width(count, universe)  # For no numbers, it leaves only one bucket.
    last_bucket = (universe - 1) >> width
    return count * (width + 1) + last_bucket + _SKIP_BITS * (last_bucket >> _SKIP_SHIFT)


@loop
def write_list(words: Array, bit: int, values: Array, universe: int) -> int:
    """Returns the bit after the list."""
    count = len(values)
    if not count:
        return bit
    width = _low_width(count, universe)
    highs, last_bucket = bit + count * width, (universe - 1) >> width
    for i in range(count):
        write_bits(words, bit + i * width, values[i] & (1 << width) - 1)
        high = highs + (values[i] >> width) + i
        words[u(high >> 6)] |= u(1) << u(high & 63)
    bit, before = highs + count + last_bucket, 0
    for skip in range(1, (last_bucket >> _SKIP_SHIFT) + 1):
        while before < count and values[u(before)] >> width < skip << _SKIP_SHIFT:
            before += 1
        write_bits(words, bit, before)
        bit += _SKIP_BITS
    return bit


@step
def prefetch_list(bit: int, count: int, universe: int) -> None:
    prefetch(bit >> 3)
    prefetch((bit + count * _low_width(count, universe)) >> 3)


@loop
def start(cursor: Record, bit: int, count: int, universe: int) -> None:
    """Put a cursor on the first number of the list at a bit address."""
    width = _low_width(count, universe)
    cursor.count, cursor.width, cursor.lows, cursor.highs = count, width, bit, bit + count * width
    cursor.skips = cursor.highs + count + ((universe - 1) >> width)
    rewind(cursor)


@loop
def rewind(cursor: Record) -> None:
    _settle(cursor, wide(0), wide(0), wide(0))


@step
def _settle(cursor: Record, index: int, high: int, target: int) -> int:
    """Move to the first number that reaches the target, from an index and its unary place."""
    width, value = cursor.width, END
    while index < cursor.count:
        word = bits_at(cursor.highs + high, MAX_WIDTH)
        if not word:
            high += MAX_WIDTH
            continue
        high += trailing_zeros(word)
        value = (high - index) << width | bits_at(cursor.lows + index * width, width)
        if value >= target:
            break
        index, high, value = index + 1, high + 1, END
    cursor.value, cursor.index, cursor.high = value, index, high
    return value


@step
def advance(cursor: Record) -> int:
    return _settle(cursor, cursor.index + 1, cursor.high + 1, wide(0))


@step
def seek(cursor: Record, target: int) -> int:
    """Move to the first number that is at least the target, which is below the universe."""
    return cursor.value if cursor.value >= target else _seek(cursor, target)


@loop
def _seek(cursor: Record, target: int) -> int:
    index, high, bucket = cursor.index + 1, cursor.high + 1, target >> cursor.width
    zeros = bucket - (high - index)
    if zeros <= 0:
        return _settle(cursor, index, high, target)
    if zeros > 1 << _SKIP_SHIFT:
        skip, zeros = bucket >> _SKIP_SHIFT, bucket & (1 << _SKIP_SHIFT) - 1
        high = bits_at(cursor.skips + _SKIP_BITS * (skip - 1), _SKIP_BITS) + (skip << _SKIP_SHIFT)
    while zeros:
        word = bits_at(cursor.highs + high, MAX_WIDTH) ^ _WORD_MASK
        if count_ones(word) >= zeros:
            high += _select(word, zeros - 1) + 1
            break
        high, zeros = high + MAX_WIDTH, zeros - count_ones(word)
    return _settle(cursor, high - bucket, high, target)


@step
def _select(word: int, rank: int) -> int:
    """Returns the place of the one that has `rank` ones below it. It takes no branch."""
    place = 0
    for half in (32, 16, 8):
        below = count_ones(word >> place & (1 << half) - 1)
        is_above = -wide(below <= rank)
        place, rank = place + (half & is_above), rank - (below & is_above)
    return place + wide(_ONES[u(word >> place & 255), u(rank)])


@loop
def read_block(cursor: Record, address: int) -> int:
    """Write up to MAX_BLOCK numbers from the cursor's on, as uint32, and count them.

    After this the cursor is good only for more blocks. The unary bits are read a byte at a time
    through a table, since a branch for each would often be mispredicted.
    """
    index, high, width, left = cursor.index, cursor.high, cursor.width, cursor.count - cursor.index
    buckets = wide(new_record(_BUCKETS).bytes.ctypes.data)
    count = zeros = 0
    for _ in range(MAX_BLOCK // MAX_WIDTH):
        word = bits_at(cursor.highs + cursor.high, MAX_WIDTH)
        for shift in range(0, MAX_WIDTH, 8):
            byte = word >> shift & 255
            set_int64(buckets + count, _ZEROS_BEFORE[u(byte)] + zeros * _EACH_BYTE)
            count, zeros = count + count_ones(byte), zeros + 8 - count_ones(byte)
        cursor.high += MAX_WIDTH
        if count >= left:
            break
    count = min(count, left)
    first, low = high - index, cursor.lows + index * width
    for i in range((count + 7) >> 3):
        join_bits(
            address + 32 * i, buckets + 8 * i, first, ((low >> 3) + width * i, low & 7), width
        )
    cursor.index += count
    return count


@step
def read_all(cursor: Record, values: Array) -> int:
    """Write the numbers of a list whose cursor is at its start, and count them."""
    while cursor.index < cursor.count:
        read_block(cursor, wide(values.ctypes.data) + 4 * cursor.index)
    return cursor.count  # type: ignore[no-any-return]
