"""Sorts the keys of a dictionary."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.kernels.arrays import Array, Strings
from salton.kernels.jit import kernel, u


def sorted_keys(strings: pa.Array) -> tuple[pa.Array, Array]:
    """Returns the distinct strings in order, and the number there of each one given."""
    prefixes = _prefixes(*Strings.from_arrow(strings))
    order = np.argsort(prefixes)  # Numbers sort many times faster than strings.
    prefixes = prefixes[order]
    is_tied = (prefixes[1:] == prefixes[:-1]) & (prefixes[1:] & 0xFF != 0)
    tied = np.flatnonzero(np.append(is_tied, False) | np.append(False, is_tied))
    order[tied] = order[tied][pc.sort_indices(strings.take(order[tied])).to_numpy()]
    ordered = strings.take(order)
    is_new = np.append(True, pc.not_equal(ordered[1:], ordered[:-1]).to_numpy(False))
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(is_new) - 1
    return ordered.filter(is_new), numbers


@kernel
def _prefixes(offsets: Array, data: Array) -> Array:
    """Returns each string's first eight bytes, filled up with zeros, which no key holds."""
    prefixes = np.empty(len(offsets) - 1, np.uint64)
    for row in range(len(prefixes)):
        prefix = u(0)
        for at in range(offsets[row], offsets[row] + 8):
            prefix = prefix << u(8) | u(data[u(at)] if at < offsets[row + 1] else 0)
        prefixes[row] = prefix
    return prefixes
