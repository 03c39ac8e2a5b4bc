"""Orders documents by their fields, and then by id.

A document's values become one *sort key*, whose bytes compare as the values do. Each segment is
sorted by those once. A search then marks its matches' ranks, and merges the segments.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError
from salton.index.segment import Segment
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, Record, Strings, address_of, flat, record_type
from salton.kernels.bits import compare_bytes
from salton.kernels.ids import has_later_id
from salton.kernels.jit import int64_at, kernel, lowest_one, step, u, uint32_at, wide
from salton.query.columns import MOMENTS, NUMBERS, scalar_field, stored_kinds, values_in

MAX_SORT_FIELDS = 16
_COMPARED_CHARACTERS = 1000
# Where a field has values of several families, they come in this order in either direction.
_FAMILIES = (NUMBERS, MOMENTS, ("time",), ("duration",), ("boolean",), ("string",))
_BYTES = pa.large_binary()
_MISSING = pa.scalar(b"\xff", _BYTES)
_LARGEST_INT64 = np.nextafter(2.0**63, 0)
# All but the size are addresses. The keys are in the order of their ranks.
_SORTED = record_type(size="i8", ranks="i8", docs="i8", key_offsets="i8", key_bytes="i8")


class SortField(NamedTuple):
    name: str
    is_descending: bool


class _SortedSegment(NamedTuple):
    row: bytes  # its _SORTED
    held: tuple[Array, ...]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.held)


class FieldOrder:
    def __init__(self, snapshot: Snapshot, ids: Array, sort: Sequence[str]) -> None:
        """A minus sign before a field's name asks for the highest value first."""
        if len(sort) > MAX_SORT_FIELDS:
            raise InputError(f"sort takes at most {MAX_SORT_FIELDS} fields, not {len(sort):,}")
        fields = [_sort_field(snapshot, spelt) for spelt in sort]
        key = "sorted", *fields, *snapshot.moves.items()
        self._ids = ids
        self._segments = [
            (segment := reader.segment).cache.get_or_compute(
                key, partial(_sorted, snapshot, segment, fields)
            )
            for reader in snapshot.readers
        ]
        self._rows = np.frombuffer(b"".join([own.row for own in self._segments]), np.int64)

    def first(self, docs: Array, k: int) -> Array:
        """Returns the first k of some documents, which are given in ascending order."""
        return _first(self._rows, self._ids, docs, min(k, len(docs)))


def _sort_field(snapshot: Snapshot, spelt: str) -> SortField:
    is_descending = spelt.startswith("-") and spelt not in snapshot.field_names
    return SortField(scalar_field(snapshot, spelt[is_descending:], "sort by"), is_descending)


def _sorted(snapshot: Snapshot, segment: Segment, fields: list[SortField]) -> _SortedSegment:
    nothing = pa.scalar(b"", _BYTES)
    parts = (_keys(snapshot, segment, field) for field in fields)
    keys = pc.binary_join_element_wise(pa.repeat(nothing, segment.size), *parts, nothing)
    table = pa.table({"key": keys, "id": segment.ids.to_arrow()})
    docs = pc.sort_indices(table, [("key", "ascending"), ("id", "ascending")]).to_numpy()
    ranks = np.empty(segment.size, np.uint32)
    ranks[docs] = np.arange(segment.size)
    offsets, data = Strings.from_bytes(keys.take(docs))
    # Keys are compared eight bytes at a time.
    held = ranks, docs.astype(np.uint32), offsets, np.append(data, np.zeros(8, np.uint8))
    return _SortedSegment(np.array([segment.size, *map(address_of, held)]).tobytes(), held)


def _keys(snapshot: Snapshot, segment: Segment, field: SortField) -> pa.Array:
    """No key is the start of another, so those of several fields can be joined."""
    each = [pa.repeat(_MISSING, segment.size)]
    kinds = stored_kinds(segment, field.name)
    for number, family in enumerate(_FAMILIES):
        for kind in filter(kinds.__contains__, family):
            if (values := values_in(snapshot, segment, field.name, kind)) is None:
                continue
            offsets, data = (
                _of_texts(values, field.name != "id") if kind == "string" else _of_numbers(values)
            )
            data = ~data if field.is_descending else data
            buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
            keys = pa.Array.from_buffers(_BYTES, len(values), buffers)
            marks = pa.scalar(bytes([number]), _BYTES), pa.scalar(b"", _BYTES)
            keys = pc.binary_join_element_wise(marks[0], keys, marks[1])
            each.append(pc.if_else(values.is_valid(), keys, None))
    return pc.coalesce(*reversed(each))


def _of_texts(values: pa.Array, is_folded: bool) -> Strings:
    texts = flat(values).fill_null("")
    if is_folded:
        texts = pc.utf8_normalize(pc.utf8_slice_codeunits(texts, 0, _COMPARED_CHARACTERS), "NFKD")
        texts = pc.utf8_lower(pc.replace_substring_regex(texts, r"[\x{300}-\x{36f}]", ""))
    texts = pc.replace_substring(texts, "\0", "\1").cast(_BYTES)
    ends = pa.scalar(b"\0", _BYTES), pa.scalar(b"", _BYTES)
    return Strings.from_bytes(pc.binary_join_element_wise(texts, *ends))


def _of_numbers(values: pa.Array) -> Strings:
    """A key is the nearest float, and then what a whole number differs from that by."""
    keys = np.empty(len(values), [("float", ">u8"), ("rest", ">u2")])
    if pa.types.is_floating(values.type) or pa.types.is_large_string(values.type):
        floats, rests = values.cast(pa.float64()).fill_null(0).to_numpy() + 0.0, 0
    else:
        values = values.cast(pa.timestamp("us")) if pa.types.is_date(values.type) else values
        whole = values.cast(pa.int64()).fill_null(0).to_numpy()
        floats = np.minimum(whole.astype(np.float64), _LARGEST_INT64)
        rests = whole - floats.astype(np.int64)
    bits = floats.view(np.uint64)
    keys["float"], keys["rest"] = np.where(floats < 0, ~bits, bits | u(1 << 63)), rests + (1 << 15)
    return Strings(np.arange(len(keys) + 1) * keys.itemsize, keys.view(np.uint8))


@kernel
def _first(rows: Array, ids: Array, docs: Array, k: int) -> Array:
    segments = rows.view(_SORTED)
    # Each segment has a bit for each rank, and one after them that is always set.
    starts = np.zeros(len(segments) + 1, np.int64)
    for number in range(len(segments)):
        starts[number + 1] = starts[number] + (segments[number].size >> 6) + 1
    marks, heads, at = np.zeros(starts[-1], np.int64), np.empty(len(segments), np.int64), 0
    for number in range(len(segments)):
        own, base, size = marks[starts[number] :], ids[number, 0], segments[number].size
        ranks = segments[number].ranks - 4 * base
        while at < len(docs) and docs[u(at)] < base + size:
            rank = wide(uint32_at(ranks + 4 * wide(docs[u(at)])))
            own[u(rank >> 6)] |= 1 << (rank & 63)
            at += 1
        own[size >> 6] |= 1 << (size & 63)
        heads[number] = _next_marked(own, 0)
    found = np.empty(k, np.int64)
    for place in range(k):
        best = -1
        for number in range(len(segments)):
            if heads[number] == segments[number].size:
                continue
            doc = ids[number, 0] + uint32_at(segments[number].docs + 4 * heads[number])
            if best >= 0:
                sign = _compare(segments[number], heads[number], segments[best], heads[best])
                if sign > 0 or (sign == 0 and has_later_id(ids, doc, found[place])):
                    continue
            best, found[place] = number, doc
        heads[best] = _next_marked(marks[starts[best] :], heads[best] + 1)
    return found


@step
def _next_marked(marks: Array, rank: int) -> int:
    at = rank >> 6
    word = marks[u(at)] & -1 << (rank & 63)
    while not word:
        at += 1
        word = marks[u(at)]
    return 64 * at + lowest_one(word)


@step
def _compare(one: Record, rank: int, other: Record, other_rank: int) -> int:
    start, end = int64_at(one.key_offsets + 8 * rank), int64_at(one.key_offsets + 8 * rank + 8)
    at = other.key_offsets + 8 * other_rank
    size = int64_at(at + 8) - int64_at(at)
    return compare_bytes(one.key_bytes + start, end - start, other.key_bytes + int64_at(at), size)
