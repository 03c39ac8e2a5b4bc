"""Vectors that need not be computed again: the segments', and those of unfinished runs."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from salton.errors import DamagedIndexError
from salton.index.segment_reader import SegmentReader
from salton.index.stored.passages import PassageReader, key_order
from salton.kernels.arrays import Array
from salton.store.array_file import ArrayFile, write_arrays

_SUFFIX = "checkpoint"
# A kill loses at most a second's work, or this share of a long run's. So files stay few.
_MIN_INTERVAL = 1.0
_SHARE_AT_RISK = 0.01


def checkpoints_in(folder: Path) -> list[Path]:
    return list(folder.glob(f"{'[0-9a-f]' * 32}.{_SUFFIX}"))


def _nearest_rows(known: Array, order: Array, keys: Array) -> Array:
    """Finds each key's row, if it has one. `np.searchsorted` would copy the whole order."""
    low, size = np.zeros(len(keys), np.int64), len(known)
    while size > 1:
        half = size >> 1
        low += half * (known[order[low + half]] <= keys)
        size -= half
    rows: Array = order[low]
    return rows


class KnownVectors:
    def __init__(
        self,
        folder: Path,
        readers: Iterable[SegmentReader],
        spent: set[Path],
        start_afresh: bool = False,
    ) -> None:
        """Adds to `spent` the checkpoints that a commit of this run makes needless."""
        self._folder, self._spent = folder, spent
        segments = dict.fromkeys(reader.segment for reader in readers)
        self._files = [segment.passages for segment in segments if segment.has_passages]
        for path in checkpoints_in(folder):
            try:
                file = ArrayFile(path)
                file.verify()
                self._files.append(PassageReader(file))
            except DamagedIndexError:  # A kill may have cut the file short.
                spent.add(path)
        if start_afresh:
            self._files = []
            spent.update(checkpoints_in(folder))
        self.computed = 0
        self._unsaved: list[tuple[Array, Array]] = []
        self._started = self._saved = time.monotonic()

    def fill(self, keys: Array, vectors: Array) -> Array:
        """Copy in the vectors that are known. Returns the rows still to compute."""
        missing = np.arange(len(keys))
        for stored in self._files:
            file = stored.file
            known, order = file.read("keys"), file.read("key_order")
            if not len(known):
                continue
            rows = _nearest_rows(known, order, keys[missing])
            found = known[rows] == keys[missing]
            if found.any():
                vectors[missing[found]] = stored.vectors(rows[found])
                missing = missing[~found]
                if file.path.suffix == f".{_SUFFIX}":
                    self._spent.add(file.path)
        for unsaved_keys, unsaved in self._unsaved:
            _, here, there = np.intersect1d(keys[missing], unsaved_keys, return_indices=True)
            vectors[missing[here]] = unsaved[there]
            missing = np.delete(missing, here)
        return missing

    def keep(self, keys: Array, vectors: Array) -> None:
        self._unsaved.append((keys, vectors))
        self.computed += len(keys)
        now = time.monotonic()
        if now - self._saved >= max(_MIN_INTERVAL, _SHARE_AT_RISK * (now - self._started)):
            self.save()

    def save(self) -> None:
        if self._unsaved:
            keys, vectors = map(np.concatenate, zip(*self._unsaved, strict=True))
            arrays = {"keys": keys, "key_order": key_order(keys), "vectors": vectors}
            file = write_arrays(self._folder, _SUFFIX, arrays)
            self._files.append(PassageReader(file))
            self._spent.add(file.path)
        self._unsaved, self._saved = [], time.monotonic()

    def __enter__(self) -> "KnownVectors":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error:
            with suppress(Exception):  # The first error is the one to report.
                self.save()
