"""Matches phrases by their words' positions, which count through a whole segment."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numba import carray

from salton.analysis.analyzer import Analyzer
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, Strings, read_only
from salton.kernels.jit import kernel, pointer_to, u
from salton.kernels.sorted_sets import gallop, retain
from salton.runtime.cache import BoundedCache

# The empty word stands after each title and each text.
_GAP = ""
_MAX_WORDS = 100_000


class Phrases:
    """A word's *places* are the address and the length of its positions in each segment."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._readers = [reader.segment.postings for reader in snapshot.readers]
        self._known = BoundedCache[str, bytes](_MAX_WORDS)

    def documents(self, words: list[str], is_prefix: bool = False) -> Array:
        """Returns the live documents that have these words in a row."""
        places = self._places(words[:-1] if is_prefix else words)
        if is_prefix:
            held = [reader.positions_of_prefix(words[-1]) for reader in self._readers]
            places += _places_of(held)
        return read_only(_documents(np.frombuffer(places, np.int64), self._segments))

    def terms_of_prefix(self, analyzer: Analyzer, prefix: str) -> list[str]:
        """Returns the terms with the prefix, and the stems of words with it: "run" for "runn"."""
        terms = {term for reader in self._readers for term in reader.terms_starting(prefix)}
        words = [word for reader in self._readers for word in reader.words_starting(prefix)]
        for word, stem in zip(words, analyzer.stems(words), strict=True):
            if stem and stem not in terms and len(self.documents([word])):
                terms.add(stem)
        return sorted(terms)

    def _places(self, words: list[str]) -> bytes:
        return b"".join(self._known.get_many(words, self._look_up))

    def _look_up(self, words: list[str]) -> dict[str, bytes]:
        words = sorted(words)
        found = [reader.positions(Strings.of(words)) for reader in self._readers]
        return dict(zip(words, map(_places_of, zip(*found, strict=True)), strict=True))

    @cached_property
    def _segments(self) -> Array:
        """Each segment has a row: its first document, and the places of its gaps and live mask."""
        snapshot = self._snapshot
        spelt = self._places([_GAP]), _places_of([reader.live for reader in snapshot.readers])
        gaps, live = (np.frombuffer(each, np.int64).reshape(-1, 2) for each in spelt)
        return np.column_stack((snapshot.bases[:-1], gaps, live))


def _places_of(arrays: Sequence[Array]) -> bytes:
    return np.array([(array.ctypes.data, len(array)) for array in arrays], np.int64).tobytes()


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
