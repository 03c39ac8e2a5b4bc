"""Flat arrays, and the Arrow strings that are made of them."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from salton.errors import InputError

Array = npt.NDArray[Any]
TEXT = pa.large_string()
# This is one element of an array of a `record_type`. Numba passes it by reference.
Record = Any


def read_only(array: Array) -> Array:
    """Numba compiles again for writable arrays, so stand-ins for mapped ones must be read-only."""
    array.setflags(write=False)
    return array


def starts_of(sizes: Array | Sequence[int]) -> Array:
    """Returns where each of a row of pieces starts, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def flat(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def plain_numpy(value: np.generic | Array) -> Any:
    """Turns NumPy's values into Python's. A narrow float becomes the one that is printed alike."""
    if value.dtype in (np.float16, np.float32):
        return value.astype(str).astype(np.float64).tolist()
    if value.dtype.kind == "M":
        years = np.asarray(value.astype("datetime64[Y]"))
        if ((years < np.datetime64("0001")) | (years > np.datetime64("9999"))).any():
            raise InputError(f"{value} lies outside the years 1 to 9999")
        return value.astype("datetime64[us]").tolist()
    return (value.astype("timedelta64[us]") if value.dtype.kind == "m" else value).tolist()


class Strings(NamedTuple):
    """String `i` is the UTF-8 bytes `data[offsets[i]:offsets[i + 1]]`."""

    offsets: Array
    data: Array

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Strings":
        encoded = [string.encode(errors="surrogatepass") for string in strings]
        offsets = np.array([0, *accumulate(map(len, encoded))], np.int64)
        return cls(read_only(offsets), np.frombuffer(b"".join(encoded), np.uint8))

    @classmethod
    def from_arrow(cls, column: pa.Array | pa.ChunkedArray) -> "Strings":
        return cls.from_bytes(column.cast(TEXT))

    @classmethod
    def from_bytes(cls, column: pa.Array | pa.ChunkedArray) -> "Strings":
        """Takes large strings, or large binary values that need not be UTF-8."""
        strings = flat(column)
        if not len(strings):
            return cls.of([])
        _, offset_buffer, data_buffer = strings.buffers()
        offsets = np.frombuffer(offset_buffer, np.int64, len(strings) + 1, strings.offset * 8)
        data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
        return cls(read_only(offsets - offsets[0]), read_only(data))

    def to_arrow(self) -> pa.Array:
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(TEXT, len(self.offsets) - 1, buffers)


def address_of(array: Array) -> int:
    """Returns where a contiguous array starts. That holds as long as the array is held."""
    return int(pa.py_buffer(array).address)  # NumPy's own ways are seven times as slow.


def record_type(**fields: str) -> np.dtype[Any]:
    """Returns a type whose fields a kernel reads by name. Each is given as its NumPy code."""
    return np.dtype(list(fields.items()), align=True)
