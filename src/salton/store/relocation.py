"""Finds an index's sources and its model folder after they have moved together with it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from salton.kernels.arrays import TEXT

# Each recorded path that has moved, and where it is now.
Moves = Mapping[str, str]

_WITNESSES = 8


class Bearing(NamedTuple):
    """How to reach a file or a folder from the index, and how to recognise it."""

    relative_path: str
    witnesses: tuple[str, ...] = ()  # some of a folder's files

    @classmethod
    def of(cls, path: str, index: Path, files: Sequence[str] = ()) -> "Bearing":
        """`files` are those in the folder, as absolute paths."""
        try:
            relative_path = Path(os.path.relpath(path, index.resolve())).as_posix()
        except ValueError:  # It is on another of Windows' drives.
            relative_path = path
        files = [file for file in files if file != path]
        sample = files[:: max(1, len(files) // _WITNESSES)][:_WITNESSES]
        return cls(relative_path, tuple(Path(f).relative_to(path).as_posix() for f in sample))

    def from_shard(self) -> "Bearing":
        return self._replace(relative_path=Path("..", self.relative_path).as_posix())


def find_moves(index: Path, bearings: Mapping[str, Bearing]) -> Moves:
    """The paths whose bearings now lead somewhere else, to something that looks like them."""
    home, moves = os.path.realpath(index) if bearings else "", {}
    for recorded, (relative_path, witnesses) in bearings.items():
        now = os.path.normpath(Path(home, relative_path))
        if now != recorded and os.path.lexists(now):
            seen = sum(os.path.lexists(Path(now, file)) for file in witnesses)
            # A bearing such as ".." always leads somewhere, so there the files have to prove it.
            is_named = Path(relative_path).name not in ("", "..")
            if (seen or not witnesses) if is_named else 2 * seen >= max(1, len(witnesses)):
                moves[recorded] = now
    return moves


def relocated(path: str, moves: Moves) -> str:
    """Where a file is now, if it or a folder above it has moved."""
    for ancestor in ancestors(path) if moves else ():
        if ancestor in moves:
            return moves[ancestor] + path[len(ancestor) :]
    return path


def relocated_column(paths: pa.Array, moves: Moves) -> pa.Array:
    coded = paths.dictionary_encode()
    distinct = [relocated(path, moves) for path in coded.dictionary.to_pylist()]
    return pa.array(distinct, TEXT).take(coded.indices)


def ancestors(path: str) -> list[str]:
    """The path itself, then each folder above it. `Path.parents` is ten times as slow."""
    found = [path]
    while (parent := os.path.dirname(found[-1])) != found[-1]:  # noqa: PTH120
        found.append(parent)
    return found
