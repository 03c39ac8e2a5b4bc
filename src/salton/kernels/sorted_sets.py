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


def keep(members: Array, others: Array, present: bool = True) -> Array:
    kept = np.empty(len(members), np.uint32)
    return read_only(kept[: retain(members, others, 0, present, kept)])


def union(sets: Sequence[Array]) -> Array:
    if len(sets) == 1:
        return sets[0]
    members = np.concatenate([NOTHING, *sets])
    members.sort()
    is_first = np.ones(len(members), np.bool_)
    is_first[1:] = members[1:] != members[:-1]
    return read_only(members[is_first])


@loop
def retain(members: Array, others: Array, shift: int, present: bool, kept: Array) -> int:
    """Write the members m for which m + shift is among the others; or is not, unless `present`.

    `kept` may be `members`. Returns their number.
    """
    count = at = 0
    for member in members:
        at = gallop(others, at, len(others), member + shift)
        kept[u(count)] = member
        count += (at < len(others) and others[u(at)] == member + shift) == present
    return count
