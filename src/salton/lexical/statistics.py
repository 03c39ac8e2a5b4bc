"""The segments that a keyword search reads, and the statistics of the whole corpus."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array
from salton.types.weights import Weights

# Kernels read strings eight bytes at a time.
_SPARE = "\0" * 9


def spelt(queries: Sequence[Sequence[str]]) -> Array:
    """Returns queries as kernels take them: a zero ends each string, and another each query."""
    text = "\0".join([string for query in queries for string in (*query, "")])
    return np.frombuffer((text + _SPARE).encode(), np.uint8)


def prefixed(prefix: str) -> tuple[Array, int]:
    """Returns a prefix as `prefix_range` takes it, and its size."""
    encoded = prefix.encode()
    return np.frombuffer(encoded + b"\xff" + bytes(8), np.uint8), len(encoded)


class Collection:
    """`snapshot` is searched. If it is one shard, `whole` has the others too.

    Other shards are only asked how many documents have a term, so scores are those of one index.
    """

    def __init__(self, snapshot: Snapshot, whole: Snapshot | None = None) -> None:
        self.snapshot, self.whole, rows = snapshot, whole or snapshot, snapshot.segment_rows
        if whole:
            searched = set(snapshot.readers)
            rows += b"".join(bytes(8) + own.row for own in whole.readers if own not in searched)
        self._segments = np.frombuffer(rows, np.int64)

    def mean_length(self, weights: Weights) -> float:
        lengths = self.whole.lengths
        return sum([weights.get(name, 0) * lengths[name] for name in lengths]) / self.whole.count

    def run(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        """Calls a kernel with each SEGMENT, the searched ones first.

        The kernel's first result says whether all that it needed had passed its checksums.
        """
        while not (found := kernel(self._segments, *arguments))[0]:
            for reader in self.whole.readers:
                reader.segment.file.check_wanted()
        return found[1:]
