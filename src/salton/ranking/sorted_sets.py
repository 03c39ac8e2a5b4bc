"""Sets of documents or of positions, as ascending arrays of 32-bit numbers."""

from collections.abc import Sequence

import numpy as np

from salton.arrays import Array, read_only
from salton.jit import kernel, step, u

NOTHING = read_only(np.empty(0, np.uint32))


@step
def gallop(ordered: Array, low: int, end: int, target: int) -> int:
    """The first place from `low` whose value is at least `target`, or `end`."""
    stride = 1
    while low + stride <= end and ordered[u(low + stride - 1)] < target:
        low += stride
        stride *= 2
    size = min(stride - 1, end - low)
    while size:
        half = size >> 1
        is_before = ordered[u(low + half)] < target
        low, size = (low + half + 1, size - half - 1) if is_before else (low, half)
    return low


def keep(members: Array, others: Array, shift: int = 0, present: bool = True) -> Array:
    """The members m for which m + shift is among the others; or is not, unless `present`."""
    return read_only(_keep(members, others, shift, present))


def union(sets: Sequence[Array]) -> Array:
    if len(sets) == 1:
        return sets[0]
    members = np.concatenate([NOTHING, *sets])
    members.sort()
    is_first = np.ones(len(members), np.bool_)
    is_first[1:] = members[1:] != members[:-1]
    return read_only(members[is_first])


@kernel
def _keep(members: Array, others: Array, shift: int, present: bool) -> Array:
    kept, count, at = np.empty(len(members), np.uint32), 0, 0
    for member in members:
        at = gallop(others, at, len(others), member + shift)
        kept[u(count)] = member
        count += (at < len(others) and others[u(at)] == member + shift) == present
    return kept[:count]
