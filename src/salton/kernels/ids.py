"""Documents' ids, as kernels read them: by address, through `Snapshot.id_table`."""

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.bits import compare_bytes, leading_bytes, packed_at
from salton.kernels.jit import byte_at, kernel, loop, step, u

_NEVER_IN_UTF8 = 0xFF


def ids_of(ids: Array, docs: Array) -> list[str]:
    text: str = str(_joined_ids(ids, docs), "utf-8", "surrogateescape")  # type: ignore[call-overload]
    names = text.split(text[-1])
    del names[-2:]
    return names


@kernel
def _joined_ids(ids: Array, docs: Array) -> Array:
    """Joins ids, each followed by a byte that none holds, which then comes once more.

    Zero is tried first, since it decodes quickest.
    """
    total = 1
    for doc in docs:
        total += _id_bytes(ids, doc)[1] + 1
    spelt = np.empty(total, np.uint8)
    for separator in (0, _NEVER_IN_UTF8):
        at, is_held = 0, False
        for doc in docs:
            address, size = _id_bytes(ids, doc)
            for i in range(size):
                spelt[u(at + i)] = byte_at(address + i)
                is_held |= byte_at(address + i) == separator
            spelt[u(at + size)] = separator
            at += size + 1
        spelt[at] = separator
        if not is_held:
            break
    return spelt


@step
def segment_of(table: Array, doc: int) -> int:
    """Finds a document's row in a table whose rows start with their segments' first documents."""
    low, size = 0, len(table)
    while size > 1:  # A branch on the document could not be predicted, so this loop has none.
        half = size >> 1
        low += half * (table[u(low + half), 0] <= doc)
        size -= half
    return low


@step
def _id_bytes(ids: Array, doc: int) -> tuple[int, int]:
    """Returns the address and size of a document's id."""
    low = segment_of(ids, doc)
    return string_at(ids[u(low), 1], ids[u(low), 2], doc - ids[u(low), 0])


@step
def string_at(offsets: int, data: int, row: int) -> tuple[int, int]:
    """Returns the address and size of a string, given the addresses of packed offsets and bytes."""
    start = packed_at(offsets, row)
    return data + start, packed_at(offsets, row + 1) - start


@step
def id_prefix(ids: Array, doc: int) -> int:
    """Returns a number that orders two ids, wherever it differs between them."""
    address, size = _id_bytes(ids, doc)
    return leading_bytes(address, size)


@loop
def has_later_id(ids: Array, doc: int, other: int) -> bool:
    address, size = _id_bytes(ids, doc)
    other_address, other_size = _id_bytes(ids, other)
    return compare_bytes(address, size, other_address, other_size) > 0
