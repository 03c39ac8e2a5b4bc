"""Refuses an id that comes twice in one batch, without comparing every two of its segments."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError, listing
from salton.index.segment import Segment
from salton.kernels.arrays import TEXT, Array, Strings
from salton.kernels.jit import kernel, u
from salton.types.location import FILE_COLUMN

_BITS = 28
_SPREAD = u(0x9E3779B97F4A7C15)


class UniqueIds:
    def __init__(self) -> None:
        self.segments: list[Segment] = []
        self._seen: Array | None = None  # It has a bit for the hash of each id.

    def append(self, segment: Segment) -> None:
        ids = (sorted_ids := segment.ids.sorted()).to_arrow()
        repeats = [ids[1:].filter(pc.equal(ids[1:], ids[:-1]))]
        if self.segments:
            if self._seen is None:
                self._seen = np.zeros(1 << _BITS - 3, np.uint8)
                _mark(self._seen, *self.segments[0].ids.sorted())
            suspects = Strings.from_arrow(ids.filter(_mark(self._seen, *sorted_ids)))
            for each in self.segments:
                repeats.append(pa.array(map(each.ids.read, each.ids.find(suspects).tolist()), TEXT))
        if repeated := pa.concat_arrays(repeats).unique().to_pylist():
            cure = "give each document its own"
            if FILE_COLUMN in segment.columns:
                cure += ", name another column with --id, or number the rows with --id ''"
            raise InputError(f"duplicate ids in one batch: {listing(repeated)}; {cure}")
        self.segments.append(segment)


@kernel
def _mark(seen: Array, offsets: Array, data: Array) -> Array:
    """Set each string's bit. Returns whether it was set before."""
    was_set = np.empty(len(offsets) - 1, np.bool_)
    for row in range(len(was_set)):
        key = u(1)
        for byte in data[offsets[row] : offsets[row + 1]]:
            key = (key ^ key >> u(32) ^ u(byte)) * _SPREAD
        place, bit = key >> u(67 - _BITS), u(1) << (key >> u(64 - _BITS) & u(7))
        was_set[row] = seen[place] & bit
        seen[place] |= bit
    return was_set
