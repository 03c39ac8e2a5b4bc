"""The vectors of one part, as the kernels in `scan` take them."""

from functools import cached_property

import numpy as np

from salton.arrays import Array, read_only
from salton.ranking.scan import INTACT, Scanned, scan
from salton.ranking.sifting import project
from salton.store import heads
from salton.store.array_file import damaged
from salton.store.snapshot import Part

_LEAST_SIFTED = 1000
_NO_HEADS = tuple(
    read_only(np.empty((0,) * dimensions, kind))
    for dimensions, kind in ((2, "f"), (1, "f"), (2, "b"), (1, "f"), (1, "f"))
)
_UNSIFTED = *_NO_HEADS[2:4], np.empty((0, 0), np.int16), np.empty((0, 3), np.float32)


class PartVectors:
    def __init__(self, base: int, part: Part) -> None:
        self.base, self.part, self.file = base, part, part.segment.file
        codes, vectors = self.file.read_ranges("codes", []), self.file.read_ranges("vectors", [])
        self.arrays = (codes, *map(self.file.read, Scanned._fields[1:-1]), vectors)

    @cached_property
    def _heads(self) -> tuple[Array, ...]:
        """Checks what only a scan reads, so that reading a few vectors costs no more than that."""
        self.file.read("codes")
        has_heads = heads.NAMES[0] in self.file.names()
        return tuple(map(self.file.read, heads.NAMES)) if has_heads else _NO_HEADS

    def heads_for(self, queries: Array, share: float) -> tuple[Array, ...]:
        """As `scan` takes them. None where this share of the rows would not repay projecting."""
        axes, scales, codes, rests, error = self._heads
        if share * len(codes) < _LEAST_SIFTED:
            return _UNSIFTED
        return codes, rests, *project(axes, scales, error, queries)

    def scan(
        self,
        own: tuple[Array, ...],
        start: int,
        stop: int,
        allowed: Array,
        search: tuple[Array, ...],
    ) -> None:
        """`own` is from `heads_for`, and `search` is the kernel's arguments from `queries` on."""
        base = self.base
        mask = allowed[base : base + self.part.segment.size] if len(allowed) else self.part.live
        self.check(scan(self.arrays, own, start, stop, base, mask, *search))

    def check(self, row: int) -> None:
        if row != INTACT:
            raise damaged(self.file.path, f"fails its checksum at vector {row:,}")
