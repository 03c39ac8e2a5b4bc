"""An immutable, memory-mapped file of named arrays, each block of it checked on first use.

    arrays, 64-byte aligned | a checksum per block | directory, JSON | its size | its checksum

The last checksum covers the block checksums and the directory, and so stands for the whole file.
"""

import json
import math
import struct
import uuid
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64, xxh3_64_intdigest

from salton.errors import DamagedIndexError
from salton.kernels.arrays import Array
from salton.store import disk

_BLOCK = 1 << 16
_ALIGNMENT = 64
# The trailer has the size of the arrays, the size of the directory, and a checksum.
_TRAILER = struct.Struct("<QQQ")


class FileId(NamedTuple):
    name: str
    checksum: int


def damaged(path: Path, what: str) -> DamagedIndexError:
    return DamagedIndexError(f"{path} {what}; restore it from a backup or build the index again")


def write_arrays(
    folder: Path, suffix: str, arrays: Mapping[str, Array | list[Array]]
) -> "ArrayFile":
    """Write and sync a file under a name that was never used before. A list is one array."""
    pieces: list[memoryview] = []
    directory, size = {}, 0
    for name, given in arrays.items():
        parts = given if isinstance(given, list) else [given]
        directory[name] = (size, parts[0].dtype.str, (sum(map(len, parts)), *parts[0].shape[1:]))
        pieces += [np.ascontiguousarray(part).reshape(-1).view(np.uint8).data for part in parts]
        size += sum(part.nbytes for part in parts)
        pieces.append(memoryview(bytes(-size % _ALIGNMENT)))
        size += len(pieces[-1])
    listing = json.dumps(directory).encode()
    footer = np.fromiter(_block_checksums(pieces), "<u8").tobytes() + listing
    trailer = _TRAILER.pack(size, len(listing), xxh3_64_intdigest(footer))
    path = folder / f"{uuid.uuid4().hex}.{suffix}"
    with disk.reporting("write to", folder):
        disk.write(path, [*pieces, footer, trailer])
        disk.sync(path)
        return ArrayFile(path)


def _block_checksums(pieces: list[memoryview]) -> Iterator[int]:
    block, room = xxh3_64(), _BLOCK
    for piece in pieces:
        while len(piece):
            head, piece = piece[:room], piece[room:]
            block.update(head)
            room -= len(head)
            if not room:
                yield block.intdigest()
                block, room = xxh3_64(), _BLOCK
    if room < _BLOCK:
        yield block.intdigest()


class ArrayFile:
    """The mapping holds no descriptor, and lasts as long as anything read from it."""

    def __init__(self, path: Path, checksum: int | None = None) -> None:
        self.path = path
        with pa.memory_map(str(path)) as mapping:
            whole = memoryview(mapping.read_buffer()).toreadonly()
        self.size = len(whole)
        if self.size < _TRAILER.size:
            raise damaged(path, "is cut short")
        size, listed, stated = _TRAILER.unpack(whole[-_TRAILER.size :])
        blocks = -(-size // _BLOCK)
        footer = whole[size : -_TRAILER.size]
        if len(footer) != 8 * blocks + listed or xxh3_64_intdigest(footer) != stated:
            raise damaged(path, "is cut short or altered")
        if checksum not in (None, stated):
            raise damaged(path, "is not the file that was committed")
        self.id = FileId(path.name, stated)
        self._data = whole[:size]
        self._checksums = np.frombuffer(footer, "<u8", blocks)
        self._unchecked = bytearray(b"\1" * blocks)
        self._directory = json.loads(bytes(footer[8 * blocks :]))
        self._views: dict[str, tuple[Array, int, int]] = {}

    def names(self) -> list[str]:
        return list(self._directory)

    def bytes_of(self, name: str) -> int:
        return self._view(name)[0].nbytes

    def read(self, name: str, start: int = 0, stop: int | None = None) -> Array:
        """Rows of an array, checked."""
        array, offset, row_bytes = self._view(name)
        stop = len(array) if stop is None else stop
        self._check(offset + start * row_bytes, offset + stop * row_bytes)
        return array[start:stop]

    def string_reader(self, offsets_name: str, data_name: str) -> Callable[[int], str]:
        """Reads one string at a time, checked, without NumPy's cost for each call."""
        offsets, (_, base, _) = self.read(offsets_name).data, self._view(data_name)
        data, unchecked = self._data, self._unchecked

        def read(row: int) -> str:
            start, stop = base + offsets[row], base + offsets[row + 1]
            if start < stop and (unchecked[start // _BLOCK] or start ^ stop >= _BLOCK):
                self._check(start, stop)
            return data[start:stop].tobytes().decode()

        return read

    def read_ranges(self, name: str, ranges: list[list[int]]) -> Array:
        """Returns a whole array, of which only the given ranges of rows may be used."""
        array, offset, row_bytes = self._view(name)
        for start, stop in ranges:
            if start < stop:
                self._check(offset + start * row_bytes, offset + stop * row_bytes)
        return array

    def verify(self) -> None:
        self._check(0, len(self._data))

    def _view(self, name: str) -> tuple[Array, int, int]:
        if name not in self._views:
            offset, dtype, shape = self._directory[name]
            array = np.frombuffer(self._data, dtype, math.prod(shape), offset).reshape(shape)
            self._views[name] = array, offset, array.itemsize * math.prod(shape[1:])
        return self._views[name]

    def _check(self, start: int, stop: int) -> None:
        block, end = start // _BLOCK, -(-stop // _BLOCK)
        while (block := self._unchecked.find(1, block, end)) >= 0:
            content = self._data[block * _BLOCK : (block + 1) * _BLOCK]
            if xxh3_64_intdigest(content) != self._checksums[block]:
                raise damaged(self.path, f"fails its checksum at byte {block * _BLOCK:,}")
            self._unchecked[block] = 0
