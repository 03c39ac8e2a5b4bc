"""Words next to each other, by their positions. These count through a whole segment."""

import numpy as np

from salton.arrays import Array, read_only
from salton.jit import kernel, u
from salton.ranking.sorted_sets import NOTHING, gallop, keep
from salton.store.segment import Segment
from salton.store.snapshot import Snapshot
from salton.text.analyzer import Analyzer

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


def terms_of_prefix(snapshot: Snapshot, analyzer: Analyzer, prefix: str) -> list[str]:
    """The terms that start so, and the shorter stems of live words that do: "run" for "runn"."""
    terms: set[str] = set()
    for part in snapshot.parts:
        segment = part.segment
        terms.update(_starting(segment, "terms", prefix))
        words = _starting(segment, "words", prefix)
        for word, stem in zip(words, analyzer.stems(words), strict=True):
            if stem and stem not in terms:
                positions, gaps = segment.positions([word, _GAP])
                terms.update([stem] if len(_documents(positions, gaps, part.live, 0)) else [])
    return sorted(terms)


def _starting(segment: Segment, dictionary: str, prefix: str) -> list[str]:
    first, last = segment.prefix_range(dictionary, prefix)
    return segment.strings(dictionary).to_arrow()[first:last].to_pylist()  # type: ignore[no-any-return]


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
