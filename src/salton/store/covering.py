"""Which segments get a graph. A passage is taken in again only as its graph grows by half."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from salton.errors import InputError, missing_extra
from salton.store.graphs import Graph, build_graph, is_available
from salton.store.sharding import folder_of
from salton.store.snapshot import Part, Snapshot

# Fewer are scanned about as fast.
LEAST_PASSAGES = 10_000
# Bounds the memory of building one.
_MOST_VALUES = 400_000_000
_LEAST_LIVE = 0.7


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
        "passages": _live([p for p in snapshot.parts if p.segment.file.path.name in named]),
    }


def covered(snapshot: Snapshot, root: Path, threads: int) -> tuple[Graph, ...]:
    """The graphs that a commit should have. Passages that are in none are scanned."""
    if snapshot.recall is None or snapshot.space is None:
        return ()
    graphs = []
    most = _MOST_VALUES // snapshot.space.dimensions
    for shard, own in groupby(snapshot.parts, lambda part: part.segment.shard):
        loose = {part.segment.file.path.name: part for part in own if part.segment.has_passages}
        kept: dict[Graph, list[Part]] = {}
        for graph in snapshot.graphs:
            parts = [loose[name] for name, _ in graph.entry.segments if name in loose]
            if _live(parts) >= _LEAST_LIVE * graph.entry.live:
                kept[graph] = [loose.pop(part.segment.file.path.name) for part in parts]
        due = list(loose.values())
        if _live(due) >= LEAST_PASSAGES and is_available():
            for graph in sorted(kept, key=lambda graph: graph.entry.live):
                if graph.entry.live <= min(2 * _live(due), most - _live(due)):
                    due += kept.pop(graph)
            folder = folder_of(root, snapshot.shards, shard)
            for parts in _groups(due, most):
                vectors = [
                    (p.segment.file.path.name, p.segment.file.read("vectors")) for p in parts
                ]
                graphs.append(
                    build_graph(folder, shard, vectors, _live(parts), snapshot.recall, threads)
                )
        graphs += kept
    return tuple(graphs)


def _live(parts: list[Part]) -> int:
    return sum(part.passage_count for part in parts)


def _groups(parts: list[Part], most: int) -> Iterator[list[Part]]:
    group: list[Part] = []
    for part in parts:
        if _live(group) >= LEAST_PASSAGES and _live([*group, part]) > most:
            yield group
            group = []
        group.append(part)
    if _live(group) >= LEAST_PASSAGES:
        yield group
