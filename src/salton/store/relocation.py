"""Finds an index's sources and its model folder after they have moved together with it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from salton.kernels.arrays import TEXT
from salton.types.file_names import MANIFEST

# Each recorded path that has moved, and where it is now.
Moves = Mapping[str, str]

_WITNESSES = 8


class Bearing(NamedTuple):
    """How to reach a file or a folder from the index, and how to recognise it."""

    relative_path: str
    witnesses: tuple[tuple[str, int], ...] = ()  # some of its files, each with its size
    home: str = ""  # where the index was

    @classmethod
    def of(cls, path: str, index: Path, files: Sequence[str] = ()) -> "Bearing":
        """`files` are those in the folder, as absolute paths."""
        try:
            relative_path = Path(os.path.relpath(path, index.resolve())).as_posix()
        except ValueError:  # It is on another of Windows' drives.
            relative_path = path
        sample = files[:: max(1, len(files) // _WITNESSES)][:_WITNESSES]
        witnesses = tuple((Path(f).relative_to(path).as_posix(), _size(Path(f))) for f in sample)
        return cls(relative_path, witnesses, str(index.resolve()))

    def from_shard(self) -> "Bearing":
        return self._replace(relative_path=Path("..", self.relative_path).as_posix())


def find_moves(index: Path, bearings: Mapping[str, Bearing]) -> Moves:
    """Returns the paths whose bearings now lead elsewhere, to something that looks like them."""
    home, moves = os.path.realpath(index) if bearings else "", {}
    for recorded, bearing in bearings.items():
        now = os.path.normpath(Path(home, bearing.relative_path))
        if now != recorded and os.path.lexists(now) and _has_moved(recorded, now, bearing):
            moves[recorded] = now
    return moves


def _has_moved(recorded: str, now: str, bearing: Bearing) -> bool:
    witnesses = [(Path(now, name), size) for name, size in bearing.witnesses]
    half = max(1, len(witnesses)) / 2
    if os.path.lexists(recorded) and not Path(bearing.home, MANIFEST).exists():
        # The index seems to have moved alone, so what has the same name beside it proves little.
        return sum(_size(path) == size >= 0 for path, size in witnesses) >= half
    seen = sum(os.path.lexists(path) for path, _ in witnesses)
    # A bearing such as ".." always leads somewhere, so there the files have to prove it.
    is_named = Path(bearing.relative_path).name not in ("", "..")
    return bool(seen or not witnesses) if is_named else seen >= half


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return -1


def relocated(path: str, moves: Moves) -> str:
    """Returns where a file is now, if it or a folder above it has moved."""
    for ancestor in ancestors(path) if moves else ():
        if ancestor in moves:
            return moves[ancestor] + path[len(ancestor) :]
    return path


def relocated_column(paths: pa.Array, moves: Moves) -> pa.Array:
    coded = paths.dictionary_encode()
    distinct = [relocated(path, moves) for path in coded.dictionary.to_pylist()]
    return pa.array(distinct, TEXT).take(coded.indices)


def ancestors(path: str) -> list[str]:
    """Yields the path, then each folder above it. `Path.parents` is ten times as slow."""
    found = [path]
    while (parent := os.path.dirname(found[-1])) != found[-1]:  # noqa: PTH120
        found.append(parent)
    return found
