"""A segment's ids: by document, and in sorted order to find a document by its id."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.kernels.arrays import Array, Strings, address_of, flat
from salton.kernels.bits import HEADER_WORDS, compare_bytes, pack, packed_at, unpack
from salton.kernels.ids import string_at
from salton.kernels.jit import kernel, prefetch, step, u
from salton.store.array_file import ArrayFile

_IN_STEP = 16


def id_arrays(ids: pa.Array | pa.ChunkedArray) -> dict[str, Array]:
    offsets, data = Strings.from_arrow(ids := flat(ids))
    order = pc.sort_indices(ids).to_numpy()
    return {"id_offsets": pack(offsets), "id_data": data, "id_order": pack(order)}


class IdReader:
    def __init__(self, file: ArrayFile) -> None:
        self._file = file

    @cached_property
    def addresses(self) -> tuple[int, int]:
        """Those of the packed offsets, and of the bytes."""
        return self._file.address_of("id_offsets"), self._file.address_of("id_data")

    def read(self, doc: int) -> str:
        offsets, width, data = self._views
        bit = 64 * HEADER_WORDS + doc * width
        both = int.from_bytes(offsets[bit >> 3 : (bit >> 3) + 16], "little") >> (bit & 7)
        mask = (1 << width) - 1
        return str(data[both & mask : both >> width & mask], "utf-8")

    def to_arrow(self) -> pa.Array:
        return Strings(unpack(self._file.read("id_offsets")), self._file.read("id_data")).to_arrow()

    def sorted(self) -> Strings:
        return Strings.from_arrow(self.to_arrow().take(unpack(self._file.read("id_order"))))

    def find(self, sorted_ids: Strings) -> Array:
        """Returns the documents that have any of these ids."""
        wanted = np.append(sorted_ids.data, np.zeros(8, np.uint8))  # It is read by the word.
        stored = (*self.addresses, self._order)
        return _find(stored, self._count, sorted_ids.offsets, address_of(wanted))

    @cached_property
    def _order(self) -> int:
        return self._file.address_of("id_order")

    @cached_property
    def _count(self) -> int:
        return int(self._file.read("id_order")[1])

    @cached_property
    def _views(self) -> tuple[memoryview, int, memoryview]:
        offsets = self._file.read_bytes("id_offsets")
        return offsets, offsets[0], self._file.read_bytes("id_data")


@kernel
def _find(stored: tuple[int, int, int], total: int, offsets: Array, wanted: int) -> Array:
    """A few binary searches go in step, so that they wait for memory together."""
    count, found = len(offsets) - 1, 0
    ranks, docs = np.zeros(count, np.int64), np.empty(count, np.int64)
    for first in range(0, count, _IN_STEP):
        low, last = ranks[first - 1] if first else 0, min(first + _IN_STEP, count)
        size = 2 + (total - low) * (last - first) // (count - first)
        while low + size <= total + 1:
            if _compare(stored, low + size - 2, offsets, wanted, last - 1) >= 0:
                break
            size *= 2
        size = min(size, total + 1 - low)
        for i in range(first, last):
            ranks[i] = low
        while size > 1:
            half = size >> 1
            for i in range(first, last):
                prefetch(_id_of_rank(stored, ranks[i] + half - 1)[0])
            for i in range(first, last):
                ranks[i] += half * (_compare(stored, ranks[i] + half - 1, offsets, wanted, i) < 0)
            size -= half
        for i in range(first, last):
            if ranks[i] < total and not _compare(stored, ranks[i], offsets, wanted, i):
                docs[found] = packed_at(stored[2], ranks[i])
                found += 1
    return docs[:found]


@step
def _id_of_rank(stored: tuple[int, int, int], rank: int) -> tuple[int, int]:
    offsets, data, order = stored
    return string_at(offsets, data, packed_at(order, rank))


@step
def _compare(stored: tuple[int, int, int], rank: int, offsets: Array, wanted: int, i: int) -> int:
    address, size = _id_of_rank(stored, rank)
    return compare_bytes(address, size, wanted + offsets[u(i)], offsets[u(i + 1)] - offsets[u(i)])
