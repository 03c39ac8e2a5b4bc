"""Words next to each other, by their positions. These count through a whole segment."""

import numpy as np

from salton.arrays import Array, read_only
from salton.jit import kernel, u
from salton.ranking.sorted_sets import NOTHING, gallop, keep
from salton.store.segment import Segment
from salton.store.snapshot import Snapshot

# The empty word stands after each title and each text.
_GAP = ""


def phrase_documents(snapshot: Snapshot, words: list[str], is_prefix: bool) -> Array:
    """The live documents that have these words in a row."""
    found = [NOTHING]
    for base, part in zip(snapshot.bases, snapshot.parts, strict=False):
        segment = part.segment
        lists = segment.positions(words[:-1] if is_prefix else words)
        if is_prefix:
            lists.append(_prefix_positions(segment, words[-1]))
        rarest, *others = sorted(range(len(lists)), key=lambda place: len(lists[place]))
        positions = lists[rarest]
        for place in others:
            positions = keep(positions, lists[place], place - rarest)
        if len(positions):
            found.append(_documents(positions, segment.positions([_GAP])[0], part.live, base))
    return read_only(np.concatenate(found))


def terms_starting(snapshot: Snapshot, prefix: str) -> list[str]:
    terms: set[str] = set()
    for part in snapshot.parts:
        first, last = part.segment.prefix_range("terms", prefix)
        terms.update(part.segment.strings("terms").to_arrow()[first:last].to_pylist())
    return sorted(terms)


def _prefix_positions(segment: Segment, prefix: str) -> Array:
    start, stop = segment.file.read("position_starts")[[*segment.prefix_range("words", prefix)]]
    return read_only(np.sort(segment.file.read("positions", int(start), int(stop))))


@kernel
def _documents(positions: Array, gaps: Array, live: Array, base: int) -> Array:
    docs, count, gap, last = np.empty(len(positions), np.uint32), 0, 0, -1
    for position in positions:
        gap = gallop(gaps, gap, len(gaps), position)
        doc = gap >> 1
        docs[u(count)] = base + doc
        count += doc != last and (not len(live) or live[u(doc)])
        last = doc
    return docs[:count]
