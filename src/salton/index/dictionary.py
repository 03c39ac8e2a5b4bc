"""Finds strings among sorted ones. UTF-8 bytes sort as Python's strings do."""

import numpy as np

from salton.kernels.arrays import Array, read_only
from salton.kernels.jit import kernel, prefetch, step, u, wide

IN_ORDER = read_only(np.empty(0, np.uint32))
_IN_STEP = 16


@kernel
def locate(
    offsets: Array, data: Array, order: Array, wanted_offsets: Array, wanted: Array
) -> tuple[Array, Array]:
    """Returns how many strings sort before each wanted one, and whether it is there.

    `order` sorts the strings, or is `IN_ORDER`. A few searches go in step, so that they wait for
    memory together.
    """
    total, count = len(offsets) - 1, len(wanted_offsets) - 1
    ranks, found = np.zeros(count, np.int64), np.zeros(count, np.bool_)
    for first in range(0, count, _IN_STEP):
        low, last = ranks[first - 1] if first else 0, min(first + _IN_STEP, count)
        size = 2 + (total - low) * (last - first) // (count - first)
        while low + size <= total + 1:
            if (
                _compare(offsets, data, order, low + size - 2, wanted_offsets, wanted, last - 1)
                >= 0
            ):
                break
            size *= 2
        size = min(size, total + 1 - low)
        for i in range(first, last):
            ranks[i] = low
        while size > 1:
            half = size >> 1
            for i in range(first, last):
                prefetch(wide(data.ctypes.data) + offsets[u(_row(order, ranks[i] + half - 1))])
            for i in range(first, last):
                sign = _compare(
                    offsets, data, order, ranks[i] + half - 1, wanted_offsets, wanted, i
                )
                ranks[i] += half * (sign < 0)
                found[i] |= sign == 0
            size -= half
    return ranks, found


@kernel
def ranges_of(
    offsets: Array, data: Array, starts: Array, wanted_offsets: Array, wanted: Array
) -> Array:
    """Returns each wanted string's start and the next one's. An absent one has an empty range."""
    ranks, found = locate(offsets, data, IN_ORDER, wanted_offsets, wanted)
    ranges = np.empty((len(ranks), 2), np.int64)
    for i in range(len(ranks)):
        ranges[i, 0], ranges[i, 1] = starts[ranks[i]], starts[ranks[i] + found[i]]
    return ranges


@step
def _row(order: Array, rank: int) -> int:
    return wide(order[u(rank)]) if len(order) else rank


@step
def _compare(
    offsets: Array, data: Array, order: Array, rank: int, starts: Array, wanted: Array, number: int
) -> int:
    """Compares the string at a rank with a wanted one."""
    row = _row(order, rank)
    stored = data[offsets[u(row)] : offsets[u(row + 1)]]
    string = wanted[starts[u(number)] : starts[u(number + 1)]]
    for i in range(min(len(stored), len(string))):
        if stored[i] != string[i]:
            return wide(stored[i]) - wide(string[i])
    return len(stored) - len(string)
