"""Graphs for approximate search (SymphonyQG, from rabitqlib), each over some segments' passages.

A graph only proposes candidates, and is derived from the segments: where it cannot be used, they
are scanned. It outlives a merge of some of its segments, whose rows then count as deleted.
"""

import hashlib
import math
import threading
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64

from salton.kernels.arrays import Array
from salton.store import disk
from salton.store.array_file import FileId, damaged

DEPTHS = (10, 100)  # `ef_search` is measured for these values of k.
_MIN_DIMENSIONS = 64  # The library takes no fewer.
_SAMPLE = 1000
# At this distance the sample is a little harder than real sentences, headings and questions.
_MOVE = 0.9
_MAX_EF_SEARCH = 8192


@dataclass(frozen=True)
class GraphEntry:
    """What the manifest says of a graph."""

    file: FileId
    shard: int
    segments: tuple[tuple[str, int], ...]  # each one's file, and its number of passages
    live: int  # passages, when it was built
    efforts: tuple[int, ...]  # the ef_search that reached the target at each of DEPTHS
    recall: float  # at the first of them

    def renamed(self, names: Mapping[str, str]) -> "GraphEntry":
        """Follows segments that were written again with the same passages."""
        segments = tuple((names.get(name, name), size) for name, size in self.segments)
        return replace(self, segments=segments)

    def ef_search(self, depth: float) -> int:
        """Follows a power law between the measured depths, and is proportional past them."""
        (shallow, deep), (least, most) = DEPTHS, self.efforts
        if depth <= shallow:
            return least
        if depth >= deep:
            return math.ceil(most * depth / deep)
        return math.ceil(least * math.pow(most / least, math.log(depth / shallow, deep / shallow)))


def is_available() -> bool:
    return find_spec("rabitqlib") is not None


class Graph:
    """A graph is loaded, and checked, when a search first needs it."""

    def __init__(self, folder: Path, entry: GraphEntry, loaded: Any = None) -> None:
        self.entry, self.path = entry, folder / entry.file.name
        self.size = self.path.stat().st_size
        self._loaded, self._loading = loaded, threading.Lock()

    def renamed(self, names: Mapping[str, str]) -> "Graph":
        return Graph(self.path.parent, self.entry.renamed(names), self._loaded)

    def verify(self) -> None:
        if _checksum(self.path) != self.entry.file.checksum:
            raise damaged(self.path, "fails its checksum")

    def is_usable(self) -> bool:
        if self._loaded is None:
            with self._loading:
                self._loaded = self._load() if self._loaded is None else self._loaded
        return self._loaded is not False

    def nearest(self, queries: Array, count: int, ef_search: int) -> Array:
        """Rows of the graph, about nearest first; -1 where it finds too few."""
        return self._loaded.search(_widened(queries), count, ef_search)[0]  # type: ignore[no-any-return]

    def _load(self) -> Any:
        if not is_available():
            return False
        from rabitqlib import FormatError, SymqgIndex

        try:
            self.verify()
            return SymqgIndex.load(self.path)
        except (FileNotFoundError, FormatError):
            # A later commit has removed the file, or another release wrote it.
            return False


def build_graph(
    folder: Path,
    shard: int,
    segments: Sequence[tuple[str, Array]],
    live: int,
    recall: float,
    threads: int,
) -> Graph:
    """Builds one graph from each segment's file name and vectors."""
    from rabitqlib import SymqgIndex

    vectors = _widened(np.concatenate([own for _, own in segments]))
    graph = SymqgIndex(vectors.shape[1], nbits=8, metric="ip", seed=0)
    graph.add(vectors, num_threads=threads)
    efforts, recalls = zip(*_measure(graph, vectors, recall, threads), strict=True)
    path = folder / f"{uuid.uuid4().hex}.graph"
    with disk.reporting("write to", folder):
        try:
            disk.write_with(path, graph.save)
        except RuntimeError as error:
            raise OSError(error) from error
        disk.sync(path)
        file = FileId(path.name, _checksum(path))
        sizes = tuple((name, len(own)) for name, own in segments)
        return Graph(folder, GraphEntry(file, shard, sizes, live, efforts, recalls[0]), graph)


def _measure(graph: Any, vectors: Array, target: float, threads: int) -> list[tuple[int, float]]:
    """Returns the least `ef_search` that reaches the target at each depth, and its recall.

    A stored vector is an easier query than a user's, so each is moved far from where it is, along
    differences between others. Its near copies are still easy to find, so they do not count; and
    in case looser ones remain, a shallow search gets its share of a deeper one's `ef_search`.
    """
    rng = np.random.default_rng(0)
    drawn = vectors[rng.integers(len(vectors), size=(9, _SAMPLE))]
    origins, moves = drawn[0], (drawn[1:5] - drawn[5:]).sum(axis=0)
    queries = origins + moves * _MOVE / (np.linalg.norm(moves, axis=1, keepdims=True) + 1e-9)
    queries /= np.linalg.norm(queries, axis=1, keepdims=True)
    nearness = (origins * queries).sum(axis=1)  # A near copy is nearer to the origin than this.
    places = [-depth for depth in DEPTHS]
    floors, copies = np.empty((_SAMPLE, len(DEPTHS))), np.empty(_SAMPLE, np.int64)
    for some in np.array_split(np.arange(_SAMPLE), 20):
        are_copies = origins[some] @ vectors.T > nearness[some, None]
        table = queries[some] @ vectors.T
        table[are_copies] = -np.inf
        floors[some] = np.partition(table, places)[:, places] - 1e-6
        copies[some] = are_copies.sum(axis=1)

    def recall_at(depth: int, floor: Array, ef_search: int) -> float:
        counts = np.minimum(ef_search, fetched(depth) + copies)
        rows = graph.search(queries, int(counts.max()), ef_search, num_threads=threads)[0]
        hits = 0
        for i, count in enumerate(counts):
            own = vectors[rows[i, :count][rows[i, :count] >= 0]]
            are_hits = (own @ queries[i] >= floor[i]) & (own @ origins[i] <= nearness[i])
            hits += min(depth, int(are_hits.sum()))
        return hits / depth / _SAMPLE

    most = min(_MAX_EF_SEARCH, len(vectors))
    found, per_hit = [], 2.0
    for depth, floor in zip(DEPTHS[::-1], floors.T[::-1], strict=True):
        ef_search = math.ceil(per_hit * depth)
        while (recall := recall_at(depth, floor, ef_search)) < target and ef_search < most:
            ef_search += ef_search // 10
        per_hit = ef_search / depth
        # No graph is large enough to be worth searching with so high a value.
        found.append((ef_search, recall) if recall >= target else (len(vectors), 1.0))
    return found[::-1]


def fetched(depth: float) -> int:
    """The graph's own order is of 8-bit codes, so some more than are needed are rescored."""
    return math.ceil(depth * 1.25) + 1


def _widened(vectors: Array) -> Array:
    lack = _MIN_DIMENSIONS - vectors.shape[1]
    return np.pad(vectors, ((0, 0), (0, lack))) if lack > 0 else vectors


def _checksum(path: Path) -> int:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).intdigest()
