"""Terms' postings as the kernel reads them: live, numbered across segments, and weighted.

A term is worked out when a query first uses it, and kept until the next commit.
"""

import threading
from collections.abc import Collection, Iterable
from itertools import chain, count
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import carray

from salton.arrays import TEXT, Array, Strings, read_only
from salton.jit import kernel, loop, pointer_to, u
from salton.ranking.formulas import Formula, damped, idf_of
from salton.ranking.statistics import Whole
from salton.store.dictionary import ranges_of
from salton.store.postings import read_posting
from salton.store.snapshot import Part, Snapshot

# Columns of `lists`.
START, END, BITMAP, DF = range(4)
NO_BITMAP = -1
# Ends each list, so that a scan needs one test.
NO_DOCUMENT = 0xFFFFFFFF
# `floors[term, i]` is a weight that at least RANKS[i] of the term's documents reach.
RANKS = np.array([1, 5, 10, 20, 50, 100, 200, 500, 1000])
# A term in one document of this many gets a bitmap, to be probed rather than scanned.
COMMON = 64

_MOST_TERMS = 1 << 16
# Those of about four million paragraphs, at 12 bytes each. A table that keeps filling up is slow.
_MOST_POSTINGS = 1 << 27
_BUCKETS = 256
_OWN_DF = np.empty(0, np.int64)
# Columns of `_addresses`.
_OFFSETS, _DATA, _STARTS, _POSTINGS, _LIVE = range(1, 11, 2)


class Arrays(NamedTuple):
    lists: Array
    idf: Array
    floors: Array
    docs: Array
    weights: Array
    bitmaps: Array  # per 32 documents: their bits, and above them the count of all before


class Source(NamedTuple):
    """What a formula's weights are made from."""

    snapshot: Snapshot
    whole: Whole | None  # if the snapshot is a shard's
    formula: Formula
    lengths: Array  # L of each document
    features: Collection[str] | None  # the only terms that count


class TermWeights:
    """Append-only, so that kernels read it without a lock. When full, it is replaced."""

    def __init__(self, source: Source, least_terms: int = 0, least_postings: int = 0) -> None:
        self.source = source
        self.slots: dict[str, int] = {}
        snapshot = source.snapshot
        self._files = [part.segment.file for part in snapshot.parts]
        self._segments = np.array(list(map(_addresses, snapshot.bases, snapshot.parts)), np.int64)
        terms = max(_MOST_TERMS, least_terms)
        stored = int(self._segments[:, _POSTINGS + 1].sum())
        postings = max(min(stored, _MOST_POSTINGS), least_postings) + terms + 1
        common, bitmap_size = -(-snapshot.count // COMMON), snapshot.bases[-1] // 32 + 1
        # Memory is only taken as these fill.
        self.arrays = Arrays(
            np.empty((terms, 4), np.int64),
            np.empty(terms),
            np.empty((terms, len(RANKS))),
            np.empty(postings, np.uint32),
            np.empty(postings),
            np.empty(postings // common * bitmap_size, np.uint64),
        )
        corpus = source.whole or snapshot
        self.mean_length = corpus.total_length / corpus.count
        constants = source.formula.constants(self.mean_length or 1)
        rule = np.array([source.formula.damping, *constants])
        sizes = np.array([source.formula.rarity, corpus.count, common, bitmap_size])
        self._for_filling = *self.arrays, self._segments, source.lengths, rule, sizes
        # What each scoring kernel's arguments start with.
        self.for_kernels = *self.arrays, source.lengths, source.formula.form, source.formula.damping
        self._used = 0, 0  # of the postings, and of the bitmaps
        self._lock = threading.Lock()

    def having(self, terms: Iterable[str]) -> "TermWeights":
        """This table with the terms in it, or a new one if they do not fit."""
        wanted = set(terms)
        with self._lock:
            missing = sorted(wanted.difference(self.slots))
            ranges, needed = _find(self._segments, *Strings.of(missing))
            fits = len(self.slots) + len(missing) <= len(self.arrays.lists)
            if fits and self._used[0] + needed <= len(self.arrays.docs):
                self._append(missing, ranges)
                return self
        # An empty table lacks every term, so one more round at the most finds the full need.
        return TermWeights(self.source, len(wanted), needed).having(wanted)

    def documents(self, term: str) -> Array:
        start, end, _, _ = self.arrays.lists[self.slots[term]].tolist()
        return read_only(self.arrays.docs[start:end])

    def _append(self, terms: list[str], ranges: Array) -> None:
        whole, features, first = self.source.whole, self.source.features, len(self.slots)
        known = _OWN_DF
        if whole and terms:
            counts = whole.counts(terms)
            known = counts["df"].to_numpy()[pc.index_in(pa.array(terms, TEXT), counts["term"])]
        for file, own_ranges in zip(self._files, ranges.tolist(), strict=True):
            file.read_ranges("postings", own_ranges)
        self._used = _fill(*self._for_filling, ranges, known, first, *self._used)
        if features is not None:
            self.arrays.idf[first : first + len(terms)] *= [term in features for term in terms]
        self.slots.update(zip(terms, count(first)))


def _addresses(base: int, part: Part) -> list[int]:
    """A segment's first document, then the address and the length of each array."""
    file = part.segment.file
    dictionary = *part.segment.strings("terms"), file.read("posting_starts")
    arrays = *dictionary, file.read_ranges("postings", []), part.live
    return [base, *chain.from_iterable((array.ctypes.data, len(array)) for array in arrays)]


@kernel
def _find(segments: Array, wanted_offsets: Array, wanted: Array) -> tuple[Array, int]:
    """Each segment's range of postings for each term, and the room that they all need."""
    ranges = np.empty((len(segments), len(wanted_offsets) - 1, 2), np.int64)
    needed = ranges.shape[1]
    for number in range(len(segments)):
        row = segments[number]
        offsets = carray(pointer_to(row[_OFFSETS]), row[_OFFSETS + 1], np.int64)
        data = carray(pointer_to(row[_DATA]), row[_DATA + 1], np.uint8)
        starts = carray(pointer_to(row[_STARTS]), row[_STARTS + 1], np.uint32)
        own = ranges_of(offsets, data, starts, wanted_offsets, wanted)
        for term in range(len(own)):
            ranges[number, term, 0], ranges[number, term, 1] = own[term, 0], own[term, 1]
            needed += own[term, 1] - own[term, 0]
    return ranges, needed


@kernel
def _fill(
    lists: Array,
    idf: Array,
    floors: Array,
    docs: Array,
    weights: Array,
    bitmaps: Array,
    segments: Array,
    lengths: Array,
    rule: Array,
    sizes: Array,
    ranges: Array,
    known_df: Array,
    first_slot: int,
    end: int,
    bitmaps_used: int,
) -> tuple[int, int]:
    """Write the terms' lists. Returns how many postings and bitmaps are then used."""
    rarity, documents, common, bitmap_size = sizes[0], sizes[1], sizes[2], sizes[3]
    histogram = np.empty(_BUCKETS + 1, np.int64)
    for term in range(ranges.shape[1]):
        start, slot = end, first_slot + term
        for number in range(len(segments)):
            first, last = ranges[number, term, 0], ranges[number, term, 1]
            end = _weigh(segments[number], first, last, lengths, rule, docs, weights, end)
        docs[end], weights[end] = NO_DOCUMENT, 0
        lists[slot, START], lists[slot, END], lists[slot, BITMAP] = start, end, NO_BITMAP
        lists[slot, DF] = known_df[term] if len(known_df) else end - start
        idf[slot] = idf_of(rarity, lists[slot, DF], documents)
        _find_floors(weights[start:end], histogram, floors[slot])
        if end - start >= common:
            lists[slot, BITMAP] = bitmaps_used
            _fill_bitmap(docs[start:end], bitmaps[bitmaps_used : bitmaps_used + bitmap_size])
            bitmaps_used += bitmap_size
        end += 1
    return end, bitmaps_used


@kernel
def _weigh(
    segment: Array,
    at: int,
    last: int,
    lengths: Array,
    rule: Array,
    docs: Array,
    weights: Array,
    free: int,
) -> int:
    """Append one segment's share of a list."""
    postings = carray(pointer_to(segment[_POSTINGS]), segment[_POSTINGS + 1], np.uint32)
    live = carray(pointer_to(segment[_LIVE]), segment[_LIVE + 1], np.uint8)
    base, first = segment[0], free
    while at < last:
        doc, count, at = read_posting(postings, at, last)
        docs[u(free)], weights[u(free)] = base + doc, count
        free += not len(live) or live[u(doc)] != 0
    # A loop of its own, so that many of the scattered lengths are on their way at once.
    damping, alpha, beta, gamma = rule[0], rule[1], rule[2], rule[3]
    for i in range(first, free):
        x = damped(weights[u(i)], damping)
        weights[u(i)] = x / (alpha * x + beta + gamma * lengths[docs[u(i)]])
    return free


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
