"""Finding strings among sorted ones. UTF-8 bytes sort as Python's strings do."""

import numpy as np

from salton.arrays import Array, read_only
from salton.jit import kernel, step, u, wide

IN_ORDER = read_only(np.empty(0, np.uint32))


@kernel
def locate(
    offsets: Array, data: Array, order: Array, wanted_offsets: Array, wanted: Array
) -> tuple[Array, Array]:
    """For each sorted wanted string, how many strings sort before it, and whether it is there.

    `order` sorts the strings, or is `IN_ORDER`.
    """
    size, count = len(offsets) - 1, len(wanted_offsets) - 1
    ranks, found = np.empty(count, np.int64), np.empty(count, np.bool_)
    low = 0
    for i in range(count):
        string = wanted[wanted_offsets[i] : wanted_offsets[i + 1]]
        stride = max(1, (size - low) // (count - i))
        while low + stride <= size and _compare(offsets, data, order, low + stride - 1, string) < 0:
            low += stride
            stride *= 2
        high = min(low + stride - 1, size)
        while low < high:
            middle = (low + high) >> 1
            if _compare(offsets, data, order, middle, string) < 0:
                low = middle + 1
            else:
                high = middle
        ranks[i] = low
        found[i] = low < size and _compare(offsets, data, order, low, string) == 0
    return ranks, found


@kernel
def ranges_of(
    offsets: Array, data: Array, starts: Array, wanted_offsets: Array, wanted: Array
) -> Array:
    """For each sorted wanted string, its start and the next one's; an empty range if absent."""
    ranks, found = locate(offsets, data, IN_ORDER, wanted_offsets, wanted)
    ranges = np.empty((len(ranks), 2), np.int64)
    for i in range(len(ranks)):
        ranges[i, 0], ranges[i, 1] = starts[ranks[i]], starts[ranks[i] + found[i]]
    return ranges


@step
def _compare(offsets: Array, data: Array, order: Array, rank: int, string: Array) -> int:
    row = wide(order[u(rank)]) if len(order) else rank
    start = offsets[u(row)]
    size = offsets[u(row + 1)] - start
    for i in range(min(size, len(string))):
        if data[u(start + i)] != string[u(i)]:
            return -1 if data[u(start + i)] < string[u(i)] else 1
    return int(size - len(string))
