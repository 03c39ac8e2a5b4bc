"""Documents' passages and their vectors: as an Arrow column on the way in, as arrays on disk.

Every vector has 8-bit codes. A *quantised* one has nothing else: it is its codes, at length 1.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from salton.index.stored.projection import NAMES, NO_PROJECTION, Projection, projection_of
from salton.kernels.arrays import Array, address_of, flat, read_only, starts_of
from salton.kernels.jit import byte_at, kernel, loop, step, u, uint32_at, wide
from salton.store.array_file import ArrayFile, Parts

COLUMN = "passages"
KEY = np.dtype("S16")
_ROWS_AT_ONCE = 1 << 14
# These arrays have a row for each passage. Quantised vectors lack the last two.
_BY_ROW = ("spans", "keys", "vector_sums", "codes", "code_scales", "code_errors", "vectors")


class Passages(NamedTuple):
    starts: Array  # document `d` has passages `starts[d]` up to `starts[d + 1]`
    spans: Array  # each passage's characters in its document's text
    keys: Array  # a hash of what was embedded and how; zeros for a user's vector
    vectors: Array

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray) -> "Passages":
        lists = flat(column)
        spans, keys, vectors = (
            member.flatten().to_numpy().reshape(-1, member.type.list_size)
            for member in lists.flatten().flatten()
        )
        offsets = lists.offsets.to_numpy()
        return cls(offsets - offsets[0], spans, keys.view(KEY).ravel(), vectors)

    def added_to(self, table: pa.Table) -> pa.Table:
        members = (self.spans, self.keys.view(np.uint8).reshape(-1, KEY.itemsize), self.vectors)
        lists = [pa.FixedSizeListArray.from_arrays(m.ravel(), m.shape[1]) for m in members]
        rows = pa.StructArray.from_arrays(lists, ["span", "key", "vector"])
        return table.append_column(COLUMN, pa.LargeListArray.from_arrays(self.starts, rows))

    def to_arrays(self, is_quantized: bool) -> dict[str, Parts]:
        codes, scales, errors, sums = _quantize(self.vectors, is_quantized)
        arrays = self.spans, self.keys, sums, codes, scales, errors, self.vectors
        rows = dict(zip(_BY_ROW, arrays, strict=True))

        def read(name: str) -> Iterator[Array]:
            starts = range(0, len(codes) or 1, _ROWS_AT_ONCE)
            return (rows[name][start : start + _ROWS_AT_ONCE] for start in starts)

        return _arrays(np.diff(self.starts), read, is_quantized)


class VectorArrays(NamedTuple):
    """One segment's arrays. `codes` is checked before a scan, and single rows by their sums."""

    codes: Array
    code_scales: Array
    code_errors: Array  # empty if quantised, like `vectors`
    passage_docs: Array
    passage_starts: Array
    spans: Array
    vector_sums: Array
    vectors: Array


class PassageReader:
    """Reads a segment's passages, or the vectors of a checkpoint."""

    def __init__(self, file: ArrayFile) -> None:
        self.file = file
        self.is_quantized = "vectors" not in file.names()

    @cached_property
    def arrays(self) -> VectorArrays:
        file, nothing = self.file, read_only(np.empty((0, 0), np.float32))
        return VectorArrays(
            codes=file.unchecked("codes"),
            code_scales=file.read("code_scales"),
            code_errors=nothing.ravel() if self.is_quantized else file.read("code_errors"),
            passage_docs=file.read("passage_docs"),
            passage_starts=file.read("passage_starts"),
            spans=file.read("spans"),
            vector_sums=file.read("vector_sums"),
            vectors=nothing if self.is_quantized else file.unchecked("vectors"),
        )

    @cached_property
    def addresses(self) -> tuple[int, int, int, int, int]:
        """Those of the starts, spans and sums; of the vectors or their codes; and of any scales."""
        arrays = self.arrays
        return (
            address_of(arrays.passage_starts),
            address_of(arrays.spans),
            address_of(arrays.vector_sums),
            address_of(arrays.codes if self.is_quantized else arrays.vectors),
            address_of(arrays.code_scales) if self.is_quantized else 0,
        )

    @cached_property
    def projection(self) -> Projection:
        """Checks what only a scan reads, so that reading a few vectors costs no more than that."""
        self.file.read("codes")
        if NAMES[0] not in self.file.names():
            return NO_PROJECTION
        return Projection._make(map(self.file.read, NAMES))

    def count_in(self, docs: Array | None = None) -> int:
        """Returns how many passages some documents have, or all."""
        if docs is None:
            return len(self.file.unchecked("spans"))
        starts = self.file.read("passage_starts")
        return int((starts[docs + 1] - starts[docs]).sum())

    def vectors(self, rows: Array | None = None) -> Array:
        def read(name: str) -> Array:
            return self.file.read(name) if rows is None else self.file.read_rows(name, rows)

        return (
            _restored(read("codes"), read("code_scales")) if self.is_quantized else read("vectors")
        )


def joined_passages(sources: Sequence[tuple[PassageReader, Array]]) -> dict[str, Parts]:
    """Returns the arrays for the documents that each mask keeps, to be copied a part at a time."""

    def read(name: str) -> Iterator[Array]:
        for reader, live in sources:
            rows, is_kept = reader.file.read(name), live[reader.arrays.passage_docs]
            for start in range(0, len(rows) or 1, _ROWS_AT_ONCE):
                yield rows[start : start + _ROWS_AT_ONCE][is_kept[start : start + _ROWS_AT_ONCE]]

    counts = [np.diff(reader.arrays.passage_starts)[live] for reader, live in sources]
    return _arrays(np.concatenate(counts), read, sources[0][0].is_quantized)


def _arrays(
    counts: Array, read: Callable[[str], Iterator[Array]], is_quantized: bool
) -> dict[str, Parts]:
    """`counts` has each document's number of passages. `read` yields the parts of an array."""

    def vectors() -> Iterator[Array]:
        return (
            map(_restored, read("codes"), read("code_scales")) if is_quantized else read("vectors")
        )

    return {
        "passage_starts": starts_of(counts).astype(np.uint32),
        "passage_docs": np.repeat(np.arange(len(counts), dtype=np.uint32), counts),
        "key_order": key_order(np.concatenate([*read("keys")])),
        **{name: read(name) for name in (_BY_ROW[:-2] if is_quantized else _BY_ROW)},
        **projection_of(vectors, int(counts.sum()), is_quantized),
    }


def key_order(keys: Array) -> Array:
    """Returns the array by which a file's vectors are found again."""
    return np.argsort(keys).astype(np.uint32)


def _restored(codes: Array, scales: Array) -> Array:
    vectors: Array = codes * scales[:, None]
    return vectors


@step
def row_sum(address: int, size: int) -> int:
    """Returns a checksum of some bytes for kernels to test, since they pick vectors as they go."""
    total = np.uint32(1)
    for i in range(size >> 2):
        total = np.uint32(total + np.uint32(uint32_at(address + 4 * i) * np.uint32(2 * i + 1)))
    for i in range(size & ~3, size):
        total = np.uint32(total + byte_at(address + i) * (2 * i + 1))
    return wide(total)


@step
def restore(codes: Array, scale: np.float32, vector: Array) -> None:
    """Does what `_restored` does, for one vector."""
    for i in range(len(codes)):
        vector[u(i)] = np.float32(codes[u(i)]) * scale


@kernel
def _quantize(vectors: Array, is_quantized: bool) -> tuple[Array, Array, Array, Array]:
    """Returns int8 codes, with each row's scale, the norm of its rounding error, and a checksum."""
    codes, sums = np.empty(vectors.shape, np.int8), np.empty(len(vectors), np.uint32)
    scales, errors = np.empty(len(vectors), np.float32), np.empty(len(vectors), np.float32)
    size = vectors.shape[1]
    for row in range(len(vectors)):
        scales[row], errors[row] = round_to(vectors[row], 127, codes[row])
        if is_quantized:
            squares = 0
            for code in codes[row]:
                squares += wide(code) ** 2
            scales[row], sums[row] = squares**-0.5, row_sum(wide(codes[row].ctypes.data), size)
        else:
            sums[row] = row_sum(wide(vectors[row].ctypes.data), 4 * size)
    return codes, scales, errors, sums


@loop
def round_to(vector: Array, largest: int, code: Array) -> tuple[float, float]:
    """Write `vector / scale`, rounded. Returns the scale, and the length of what was lost."""
    peak = np.float32(0)
    for value in vector:
        peak = max(peak, abs(value))
    scale, lost = float(np.float32(peak / largest)), 0.0
    for i in range(len(vector)):
        code[i] = np.rint(vector[i] / scale)
    for i in range(len(vector)):
        lost += (vector[i] - np.float64(scale) * code[i]) ** 2
    return scale, lost**0.5
