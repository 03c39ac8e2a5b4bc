"""Sets of documents or of positions, as ascending arrays of 32-bit numbers."""

from collections.abc import Sequence

import numpy as np

from salton.kernels.arrays import Array, read_only
from salton.kernels.jit import loop, step, u

NOTHING = read_only(np.empty(0, np.uint32))


@step
def gallop(ordered: Array, low: int, end: int, target: int) -> int:
    """Returns the first place from `low` whose value is at least `target`, or `end`."""
    stride = 1
    while low + stride <= end and ordered[u(low + stride - 1)] < target:
        low += stride
        stride *= 2
    size = min(stride - 1, end - low)
    while size > 1:  # A branch on the values could not be predicted, so this loop has none.
        half = size >> 1
        low += half * (ordered[u(low + half - 1)] < target)
        size -= half
    return low + (size and ordered[u(low)] < target)


def set_of(docs: Array) -> Array:
    """Takes distinct documents in any order."""
    return read_only(np.sort(docs.astype(np.uint32)))


def set_of_mask(mask: Array) -> Array:
    return read_only(np.flatnonzero(mask).astype(np.uint32))


def keep(members: Array, others: Array, present: bool = True) -> Array:
    kept = np.empty(len(members), np.uint32)
    return read_only(kept[: _retain(members, others, present, kept)])


def union(sets: Sequence[Array]) -> Array:
    if len(sets) == 1:
        return sets[0]
    members = np.concatenate([NOTHING, *sets])
    members.sort()
    is_first = np.ones(len(members), np.bool_)
    is_first[1:] = members[1:] != members[:-1]
    return read_only(members[is_first])


def with_few(members: Array, few: Array) -> Array:
    """Returns a union, without sorting the larger set again."""
    new = keep(few, members, present=False)
    return read_only(np.insert(members, members.searchsorted(new), new)) if len(new) else members


@loop
def _retain(members: Array, others: Array, present: bool, kept: Array) -> int:
    """Write the members that are among the others; or are not, unless `present`. Counts them."""
    count = at = 0
    for member in members:
        at = gallop(others, at, len(others), member)
        kept[u(count)] = member
        count += (at < len(others) and others[u(at)] == member) == present
    return count


@loop
def sort(values: Array) -> None:
    """This is Shell's sort. It is quick on a few values, and Numba's own is slow to compile."""
    gap = len(values)
    while gap > 1:
        gap = 1 if gap < 16 else gap // 3 | 1
        for i in range(gap, len(values)):
            value, at = values[u(i)], i
            while at >= gap and values[u(at - gap)] > value:
                values[u(at)] = values[u(at - gap)]
                at -= gap
            values[u(at)] = value
