"""An immutable, memory-mapped file of named arrays, each block of it checked on first use.

    arrays, 64-byte aligned | a checksum per block | directory, JSON | its size | its checksum

The last checksum covers the block checksums and the directory, and so stands for the whole file.
"""

import io
import math
import os
import struct
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
from xxhash import xxh3_64, xxh3_64_intdigest

from salton.errors import DamagedIndexError
from salton.kernels.arrays import Array
from salton.store import disk

BLOCK = 1 << 16
_ALIGNMENT = 64
_MIN_MAPPED_BYTES = 1 << 17
# The trailer has the size of the arrays, the size of the directory, and a checksum.
_TRAILER = struct.Struct("<QQQ")

# An array is given whole, or as at least one run of its rows.
Parts = Array | Iterable[Array]


class FileId(NamedTuple):
    name: str
    checksum: int


def damaged(path: Path, what: str) -> DamagedIndexError:
    return DamagedIndexError(f"{path} {what}; restore it from a backup or build the index again")


def write_arrays(folder: Path, suffix: str, arrays: Mapping[str, Parts]) -> "ArrayFile":
    """Write and sync a file under a name that was never used before."""
    path = folder / f"{uuid.uuid4().hex}.{suffix}"
    with disk.reporting("write to", folder):
        disk.write(path, _content(arrays))
        disk.sync(path)
        return ArrayFile(path)


def _content(arrays: Mapping[str, Parts]) -> Iterator[bytes | memoryview]:
    """Yields the file's bytes. Only one part of an array need be in memory at a time."""
    directory, checksums = {}, _BlockChecksums()
    for name, given in arrays.items():
        start, rows = checksums.size, 0
        for part in [given] if isinstance(given, np.ndarray) else given:
            rows += len(part)
            directory[name] = (start, part.dtype.str, (rows, *part.shape[1:]))
            yield checksums.add(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        yield checksums.add(memoryview(bytes(-checksums.size % _ALIGNMENT)))
    listing = msgspec.json.encode(directory)
    footer = checksums.to_bytes() + listing
    yield footer + _TRAILER.pack(checksums.size, len(listing), xxh3_64_intdigest(footer))


class _BlockChecksums:
    def __init__(self) -> None:
        self.size = 0
        self._finished: list[int] = []
        self._block = xxh3_64()

    def add(self, piece: memoryview) -> memoryview:
        rest = piece
        while len(rest):
            room = BLOCK - self.size % BLOCK
            head, rest = rest[:room], rest[room:]
            self._block.update(head)
            self.size += len(head)
            if len(head) == room:
                self._finished.append(self._block.intdigest())
                self._block.reset()
        return piece

    def to_bytes(self) -> bytes:
        last = [self._block.intdigest()] if self.size % BLOCK else []
        return np.array(self._finished + last, "<u8").tobytes()


def _open(path: str) -> pa.Buffer:
    """A small file is read, which is several times as quick as mapping and unmapping it."""
    with io.FileIO(path) as file:
        if os.fstat(file.fileno()).st_size < _MIN_MAPPED_BYTES:
            return pa.py_buffer(file.readall())
    with pa.memory_map(path) as mapping:
        return mapping.read_buffer()


class ArrayFile:
    """The mapping holds no descriptor, and lasts as long as anything read from it.

    A kernel that reads by address finds a block's state at `states_address`. It marks an unchecked
    one as wanted and gives up, and its caller runs `check_wanted` and tries again.
    """

    def __init__(self, path: Path, checksum: int | None = None) -> None:
        self.path = path
        content = _open(str(path))
        whole = memoryview(content).toreadonly()
        self.size, self.address = len(whole), content.address
        if self.size < _TRAILER.size:
            raise damaged(path, "is cut short")
        size, listed, stated = _TRAILER.unpack(whole[-_TRAILER.size :])
        blocks = -(-size // BLOCK)
        footer = whole[size : -_TRAILER.size]
        if len(footer) != 8 * blocks + listed or xxh3_64_intdigest(footer) != stated:
            raise damaged(path, "is cut short or altered")
        if checksum not in (None, stated):
            raise damaged(path, "is not the file that was committed")
        self.id = FileId(path.name, stated)
        self._data = whole[:size]
        self._checksums = footer[: 8 * blocks].cast("Q")
        # The first half says which blocks are unchecked, and the second which of them are wanted.
        self._states = bytearray(b"\1" * blocks + bytes(blocks))
        self._directory = msgspec.json.decode(footer[8 * blocks :])

    @property
    def states_address(self) -> int:
        return int(pa.py_buffer(self._states).address)

    @property
    def blocks(self) -> int:
        return len(self._checksums)

    def names(self) -> list[str]:
        return list(self._directory)

    def bytes_of(self, name: str) -> int:
        start, stop = self._extent(name)
        return stop - start

    def address_of(self, name: str, is_checked: bool = True) -> int:
        start, stop = self._extent(name)
        if is_checked:
            self._check(start, stop)
        return int(self.address + start)

    def read(self, name: str) -> Array:
        """Returns an array, checked."""
        self._check(*self._extent(name))
        return self.unchecked(name)

    def read_bytes(self, name: str) -> memoryview:
        start, stop = self._extent(name)
        self._check(start, stop)
        return self._data[start:stop]

    def read_rows(self, name: str, rows: Array) -> Array:
        """Returns a copy of some rows of an array, checked."""
        array, offset = self.unchecked(name), self._directory[name][0]
        for start in (offset + rows.astype(np.int64) * array.strides[0]).tolist():
            self._check(start, start + array.strides[0])
        taken: Array = array[rows]
        return taken

    def slicer(self, name: str) -> Callable[[int, int], memoryview]:
        """Returns a reader of an array's bytes, checked, without NumPy's cost for each call."""
        base, data, states = self._directory[name][0], self._data, self._states

        def read(start: int, stop: int) -> memoryview:
            start, stop = base + start, base + stop
            if states[start // BLOCK] or start ^ stop >= BLOCK:
                self._check(start, stop)
            return data[start:stop]

        return read

    def unchecked(self, name: str) -> Array:
        """Returns an array whose rows the caller must check in another way before using them."""
        offset, dtype, shape = self._directory[name]
        return np.ndarray(shape, dtype, self._data, offset)

    def check_wanted(self) -> None:
        while (at := self._states.find(1, self.blocks)) >= 0:
            self._states[at], start = 0, (at - self.blocks) * BLOCK
            self._check(start, start + 1)

    def verify(self) -> None:
        self._check(0, len(self._data))

    def _extent(self, name: str) -> tuple[int, int]:
        offset, dtype, shape = self._directory[name]
        return offset, offset + int(dtype[2:]) * math.prod(shape)

    def _check(self, start: int, stop: int) -> None:
        block, end = start // BLOCK, -(-stop // BLOCK)
        while (block := self._states.find(1, block, end)) >= 0:
            content = self._data[block * BLOCK : (block + 1) * BLOCK]
            if xxh3_64_intdigest(content) != self._checksums[block]:
                raise damaged(self.path, f"fails its checksum at byte {block * BLOCK:,}")
            self._states[block] = 0
