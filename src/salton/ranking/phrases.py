"""Words next to each other, by their positions. These count through a whole segment."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numba import carray

from salton.arrays import Array, Strings, read_only
from salton.jit import kernel, pointer_to, u
from salton.ranking.sorted_sets import gallop, retain
from salton.store.dictionary import ranges_of
from salton.store.segment import Segment
from salton.store.snapshot import Snapshot
from salton.text.analyzer import Analyzer

# The empty word stands after each title and each text.
_GAP = ""
_MOST_WORDS = 100_000


class Phrases:
    """A word's *places* are the address and the length of its positions in each segment."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._known: dict[str, bytes] = {}

    def documents(self, words: list[str], is_prefix: bool = False) -> Array:
        """The live documents that have these words in a row."""
        places = self._places(words[:-1] if is_prefix else words)
        if is_prefix:
            held = [_prefix_positions(part.segment, words[-1]) for part in self._snapshot.parts]
            places += _places_of(held)
        return read_only(_documents(np.frombuffer(places, np.int64), self._segments))

    def terms_of_prefix(self, analyzer: Analyzer, prefix: str) -> list[str]:
        """The terms that start so, and shorter stems of live words that do: "run" for "runn"."""
        segments = [part.segment for part in self._snapshot.parts]
        terms = {term for segment in segments for term in _starting(segment, "terms", prefix)}
        words = [word for segment in segments for word in _starting(segment, "words", prefix)]
        for word, stem in zip(words, analyzer.stems(words), strict=True):
            if stem and stem not in terms and len(self.documents([word])):
                terms.add(stem)
        return sorted(terms)

    def _places(self, words: list[str]) -> bytes:
        known = self._known
        if not all(map(known.__contains__, words)):
            known = self._known = known if len(known) < _MOST_WORDS else {}
            missing = sorted(set(words).difference(known))
            found = [_positions(part.segment, Strings.of(missing)) for part in self._snapshot.parts]
            known.update(zip(missing, map(_places_of, zip(*found, strict=True)), strict=True))
        return b"".join(map(known.__getitem__, words))

    @cached_property
    def _segments(self) -> Array:
        """For each: its first document, the places of the gaps, and those of its live mask."""
        snapshot = self._snapshot
        spelt = self._places([_GAP]), _places_of([part.live for part in snapshot.parts])
        gaps, live = (np.frombuffer(each, np.int64).reshape(-1, 2) for each in spelt)
        return np.column_stack((snapshot.bases[:-1], gaps, live))


def _places_of(arrays: Sequence[Array]) -> bytes:
    return np.array([(array.ctypes.data, len(array)) for array in arrays], np.int64).tobytes()


def _positions(segment: Segment, sorted_words: Strings) -> list[Array]:
    starts = segment.file.read("position_starts")
    ranges = ranges_of(*segment.strings("words"), starts, *sorted_words).tolist()
    return [segment.file.read("positions", start, stop) for start, stop in ranges]


def _starting(segment: Segment, dictionary: str, prefix: str) -> list[str]:
    first, last = segment.prefix_range(dictionary, prefix)
    return segment.strings(dictionary).to_arrow()[first:last].to_pylist()  # type: ignore[no-any-return]


def _prefix_positions(segment: Segment, prefix: str) -> Array:
    start, stop = segment.file.read("position_starts")[[*segment.prefix_range("words", prefix)]]
    return np.sort(segment.file.read("positions", int(start), int(stop)))


@kernel
def _documents(flat_places: Array, segments: Array) -> Array:
    places = flat_places.reshape((-1, len(segments), 2))
    rarest, room = np.zeros(len(segments), np.int64), 0
    for segment in range(len(segments)):
        for word in range(len(places)):
            if places[word, segment, 1] < places[rarest[segment], segment, 1]:
                rarest[segment] = word
        room += places[rarest[segment], segment, 1]
    docs, count = np.empty(room, np.uint32), 0
    for segment in range(len(segments)):
        base, gaps_at, gap_count, live_at, live_size = segments[segment]
        gaps = carray(pointer_to(gaps_at), gap_count, np.uint32)
        live = carray(pointer_to(live_at), live_size, np.uint8)
        at, size = places[rarest[segment], segment]
        positions, kept = carray(pointer_to(at), size, np.uint32), docs[count:]
        for word in range(len(places)):
            if word != rarest[segment]:
                at, size = places[word, segment]
                others = carray(pointer_to(at), size, np.uint32)
                positions = kept[: retain(positions, others, word - rarest[segment], True, kept)]
        gap, last = 0, -1
        for position in positions:
            gap = gallop(gaps, gap, len(gaps), position)
            doc = gap >> 1
            docs[u(count)] = base + doc
            count += doc != last and (not len(live) or live[u(doc)] != 0)
            last = doc
    return docs[:count]
