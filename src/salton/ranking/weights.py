"""Terms' postings as the kernel reads them: live, numbered across segments, and weighted.

A term is worked out when a query first uses it, and kept until the next commit.
"""

import threading
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from salton.arrays import Array, Strings, read_only
from salton.jit import kernel, loop, u
from salton.ranking.formulas import Formula, damped
from salton.store.postings import read_posting
from salton.store.snapshot import Snapshot

# Columns of `lists`.
START, END, BITMAP = range(3)
NO_BITMAP = -1
# Ends each list, so that a scan needs one test.
NO_DOCUMENT = 0xFFFFFFFF
# `floors[term, i]` is a weight that at least RANKS[i] of the term's documents reach.
RANKS = np.array([1, 5, 10, 20, 50, 100, 200, 500, 1000])
# A term in one document of this many gets a bitmap, to be probed rather than scanned.
COMMON = 64

_MOST_TERMS = 1 << 16
_MOST_POSTINGS = 1 << 25
_BUCKETS = 256


class Arrays(NamedTuple):
    lists: Array
    idf: Array
    floors: Array
    docs: Array
    weights: Array
    bitmaps: Array  # per 32 documents: their bits, and above them the count of all before


class TermWeights:
    """Append-only, so that kernels read it without a lock. When full, it is replaced."""

    def __init__(
        self,
        snapshot: Snapshot,
        formula: Formula,
        lengths: Array,
        features: Collection[str] | None,
        least_terms: int = 0,
        least_postings: int = 0,
    ) -> None:
        self.snapshot, self.formula, self.lengths, self.features = (
            snapshot,
            formula,
            lengths,
            features,
        )
        self.slots: dict[str, int] = {}
        stored = sum(part.segment.file.bytes_of("postings") // 4 for part in snapshot.parts)
        terms = max(_MOST_TERMS, least_terms)
        postings = max(min(stored, _MOST_POSTINGS), least_postings) + terms + 1
        self._bitmap_size = snapshot.bases[-1] // 32 + 1
        # Memory is only taken as these fill.
        self.arrays = Arrays(
            np.empty((terms, 3), np.int64),
            np.empty(terms),
            np.empty((terms, len(RANKS))),
            np.empty(postings, np.uint32),
            np.empty(postings),
            np.empty((postings * COMMON // snapshot.count + 1) * self._bitmap_size, np.uint64),
        )
        total_length = sum(part.total_length for part in snapshot.parts)
        self._constants = formula.constants(total_length / snapshot.count or 1.0)
        self._postings_used = self._bitmaps_used = 0
        self._lock = threading.Lock()

    def having(self, terms: Iterable[str]) -> "TermWeights":
        """This table with the terms in it, or a new one if they do not fit."""
        wanted = set(terms)
        with self._lock:
            missing = sorted(wanted.difference(self.slots))
            sorted_terms = Strings.of(missing)
            ranges = [part.segment.posting_ranges(sorted_terms) for part in self.snapshot.parts]
            spans = sum(ranges[1:], ranges[0])
            room = spans[:, 1] - spans[:, 0] + 1
            needed = int(room.sum())
            fits = len(self.slots) + len(missing) <= len(self.arrays.lists)
            if fits and self._postings_used + needed < len(self.arrays.docs):
                self._append(missing, ranges, room)
                return self
        # An empty table lacks every term, so one more round at the most finds the full need.
        shared = self.snapshot, self.formula, self.lengths, self.features
        return TermWeights(*shared, len(wanted), needed).having(wanted)

    def documents(self, term: str) -> Array:
        start, end, _ = self.arrays.lists[self.slots[term]].tolist()
        return read_only(self.arrays.docs[start:end])

    def _append(self, terms: list[str], ranges: list[Array], room: Array) -> None:
        snapshot, first = self.snapshot, len(self.slots)
        lists, idf, floors = (array[first : first + len(terms)] for array in self.arrays[:3])
        docs, weights, bitmaps = self.arrays[3:]
        used = _reserve(lists, room, self._postings_used)
        for base, part, part_ranges in zip(snapshot.bases, snapshot.parts, ranges, strict=False):
            postings = part.segment.file.read_ranges("postings", part_ranges.tolist())
            formula = self.lengths, self.formula.damping, *self._constants
            _weigh(postings, part_ranges, part.live, base, *formula, lists, docs, weights)
        idf[:] = self.formula.idf(lists[:, END] - lists[:, START], snapshot.count)
        if self.features is not None:
            idf *= [term in self.features for term in terms]
        common = -(-snapshot.count // COMMON)
        self._bitmaps_used = _summarize(
            lists, floors, docs, weights, bitmaps, self._bitmaps_used, self._bitmap_size, common
        )
        self._postings_used = used
        self.slots.update(zip(terms, range(first, first + len(terms)), strict=True))


@loop
def _reserve(lists: Array, room: Array, used: int) -> int:
    for term in range(len(lists)):
        lists[term, START] = lists[term, END] = used
        used += room[term]
    return used


@loop
def _weigh(
    postings: Array,
    ranges: Array,
    live: Array,
    base: int,
    lengths: Array,
    damping: float,
    alpha: float,
    beta: float,
    gamma: float,
    lists: Array,
    docs: Array,
    weights: Array,
) -> None:
    """Append one segment's share of each list."""
    for term in range(len(lists)):
        at, end, free = ranges[term, 0], ranges[term, 1], lists[term, END]
        while at < end:
            doc, count, at = read_posting(postings, at, end)
            x = damped(count, damping)
            docs[u(free)] = base + doc
            weights[u(free)] = x / (alpha * x + beta + gamma * lengths[u(base + doc)])
            free += not len(live) or live[u(doc)]
        lists[term, END] = free


@kernel
def _summarize(
    lists: Array,
    floors: Array,
    docs: Array,
    weights: Array,
    bitmaps: Array,
    used: int,
    size: int,
    common: int,
) -> int:
    """End each list, and find its floors and its bitmap. Returns how much of `bitmaps` is used."""
    histogram = np.empty(_BUCKETS + 1, np.int64)
    for term in range(len(lists)):
        start, end = lists[term, START], lists[term, END]
        docs[end], weights[end] = NO_DOCUMENT, 0
        _find_floors(weights[start:end], histogram, floors[term])
        lists[term, BITMAP] = NO_BITMAP
        if end - start >= common:
            lists[term, BITMAP] = used
            _fill_bitmap(docs[start:end], bitmaps[used : used + size])
            used += size
    return used


@loop
def _find_floors(weights: Array, histogram: Array, floors: Array) -> None:
    best = 0.0
    for weight in weights:
        best = max(best, weight)
    for bucket in range(len(histogram)):
        histogram[bucket] = 0
    scale = _BUCKETS / best
    for weight in weights:
        histogram[u(weight * scale)] += 1
    bucket, reached = len(histogram), 0
    for i in range(len(RANKS)):
        while reached < RANKS[i] and bucket:
            bucket -= 1
            reached += histogram[bucket]
        floors[i] = best * bucket / _BUCKETS
    floors[0] = best


@loop
def _fill_bitmap(docs: Array, bitmap: Array) -> None:
    for i in range(len(bitmap)):
        bitmap[i] = 0
    # Backwards, so that the count left in each word is that of its first document.
    for i in range(len(docs) - 1, -1, -1):
        doc = docs[u(i)]
        bits = bitmap[u(doc >> 5)] & u(0xFFFFFFFF) | u(1) << u(doc & 31)
        bitmap[u(doc >> 5)] = bits | u(i) << u(32)
