"""Decides which segments get a graph. A passage is linked anew only as its graph grows by half."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from salton.errors import InputError, missing_extra
from salton.index.graphs import Graph, build_graph, is_available
from salton.index.segment_reader import SegmentReader
from salton.index.sharding import folder_of
from salton.index.snapshot import Snapshot

# Fewer passages than this are scanned about as fast as a graph is searched.
MIN_PASSAGES = 10_000
# This bounds the memory of building one graph.
_MAX_VALUES = 400_000_000
_MIN_LIVE = 0.7


def checked_recall(recall: object) -> float | None:
    if recall is None:
        return None
    if not isinstance(recall, float) or not 0.5 <= recall < 1:
        raise InputError(f"recall is from 0.5 to under 1, or None for exact search; not {recall!r}")
    if not is_available():
        raise missing_extra("approximate search", "approximate")
    return float(recall)


def approximation_of(snapshot: Snapshot) -> dict[str, Any]:
    """The recall is that of the worst graph, and 1 while all is scanned."""
    named = {name for graph in snapshot.graphs for name, _ in graph.entry.segments}
    return {
        "target_recall": snapshot.recall,
        "recall": min((graph.entry.recall for graph in snapshot.graphs), default=1.0),
        "graphs": len(snapshot.graphs),
        "passages": _live([p for p in snapshot.readers if p.segment.file.path.name in named]),
    }


def graphs_for(snapshot: Snapshot, root: Path, threads: int) -> tuple[Graph, ...]:
    """Returns the graphs that a commit should have. Passages that are in none are scanned."""
    if snapshot.recall is None or snapshot.space is None:
        return ()
    graphs = []
    most = _MAX_VALUES // snapshot.space.dimensions
    for shard, own in groupby(snapshot.readers, lambda reader: reader.segment.shard):
        loose = {
            reader.segment.file.path.name: reader for reader in own if reader.segment.has_passages
        }
        kept: dict[Graph, list[SegmentReader]] = {}
        for graph in snapshot.graphs:
            readers = [loose[name] for name, _ in graph.entry.segments if name in loose]
            if _live(readers) >= _MIN_LIVE * graph.entry.live:
                kept[graph] = [loose.pop(reader.segment.file.path.name) for reader in readers]
        due = list(loose.values())
        if _live(due) >= MIN_PASSAGES and is_available():
            for graph in sorted(kept, key=lambda graph: graph.entry.live):
                if graph.entry.live <= min(2 * _live(due), most - _live(due)):
                    due += kept.pop(graph)
            folder = folder_of(root, snapshot.shards, shard)
            for readers in _groups(due, most):
                vectors = [
                    (p.segment.file.path.name, p.segment.passages.vectors()) for p in readers
                ]
                graphs.append(
                    build_graph(folder, shard, vectors, _live(readers), snapshot.recall, threads)
                )
        graphs += kept
    return tuple(graphs)


def _live(readers: list[SegmentReader]) -> int:
    return sum(reader.passage_count for reader in readers)


def _groups(readers: list[SegmentReader], most: int) -> Iterator[list[SegmentReader]]:
    group: list[SegmentReader] = []
    for reader in readers:
        if _live(group) >= MIN_PASSAGES and _live([*group, reader]) > most:
            yield group
            group = []
        group.append(reader)
    if _live(group) >= MIN_PASSAGES:
        yield group
