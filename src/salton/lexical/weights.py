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

from salton.index.dictionary import ranges_of
from salton.index.postings import read_posting
from salton.index.snapshot import SegmentReader, Snapshot
from salton.kernels.arrays import TEXT, Array, Strings, read_only
from salton.kernels.jit import kernel, loop, pointer_to, u
from salton.lexical.similarities import Similarity, idf_of, scaled_tf
from salton.lexical.statistics import CollectionStatistics

# These are the columns of `lists`.
START, END, BITMAP, DF = range(4)
NO_BITMAP = -1
# This ends each list, so that a scan needs only one test.
NO_DOCUMENT = 0xFFFFFFFF
# `floors[term, i]` is a weight that at least RANKS[i] of the term's documents reach.
RANKS = np.array([1, 5, 10, 20, 50, 100, 200, 500, 1000])
# A term in one document of this many gets a bitmap, to be probed rather than scanned.
COMMON = 64

_MAX_TERMS = 1 << 16
# These are the postings of about four million paragraphs, at 12 bytes each. A smaller table would
# keep filling up, which is slow.
_MAX_POSTINGS = 1 << 27
_BUCKETS = 256
_OWN_DF = np.empty(0, np.int64)
# These are the columns of `_addresses`.
_OFFSETS, _DATA, _STARTS, _POSTINGS, _LIVE = range(1, 11, 2)


class WeightTable(NamedTuple):
    """What the scoring kernels read. A term is known to them by its *slot*, its row in `lists`."""

    lists: Array
    idf: Array
    floors: Array
    docs: Array
    weights: Array
    bitmaps: Array  # for each 32 documents: their bits, and above them the count of all before
    lengths: Array  # L of each document
    form: int
    tf_scaling: float


class _Weighting(NamedTuple):
    """The constants by which counts become weights."""

    alpha: float
    beta: float
    gamma: float
    idf_variant: int
    documents: int
    common: int  # the df from which a term gets a bitmap
    bitmap_size: int


class WeightInputs(NamedTuple):
    """What a formula's weights are made from."""

    snapshot: Snapshot
    collection: CollectionStatistics | None  # if the snapshot is a shard's
    similarity: Similarity
    lengths: Array  # L of each document
    features: Collection[str] | None  # the only terms that count


class TermWeights:
    """The table is append-only, so kernels read it without a lock. A full one is replaced."""

    def __init__(self, inputs: WeightInputs, least_terms: int = 0, least_postings: int = 0) -> None:
        self.inputs = inputs
        self.slots: dict[str, int] = {}
        snapshot, similarity = inputs.snapshot, inputs.similarity
        self._postings = [reader.segment.postings for reader in snapshot.readers]
        self._segments = np.array(list(map(_addresses, snapshot.bases, snapshot.readers)), np.int64)
        terms = max(_MAX_TERMS, least_terms)
        stored = int(self._segments[:, _POSTINGS + 1].sum())
        postings = max(min(stored, _MAX_POSTINGS), least_postings) + terms + 1
        common, bitmap_size = -(-snapshot.count // COMMON), snapshot.bases[-1] // 32 + 1
        # Memory is only taken as these fill.
        self.table = WeightTable(
            lists=np.empty((terms, 4), np.int64),
            idf=np.empty(terms),
            floors=np.empty((terms, len(RANKS))),
            docs=np.empty(postings, np.uint32),
            weights=np.empty(postings),
            bitmaps=np.empty(postings // common * bitmap_size, np.uint64),
            lengths=inputs.lengths,
            form=similarity.form,
            tf_scaling=similarity.tf_scaling,
        )
        corpus = inputs.collection or snapshot
        self.mean_length = corpus.total_length / corpus.count
        alpha, beta, gamma = similarity.constants(self.mean_length or 1)
        self._weighting = _Weighting(
            alpha, beta, gamma, similarity.idf_variant, corpus.count, common, bitmap_size
        )
        self._postings_used = self._bitmaps_used = 0
        self._lock = threading.Lock()

    def having(self, terms: Iterable[str]) -> "TermWeights":
        """Returns this table with the terms in it, or a new one if they do not fit."""
        wanted = set(terms)
        with self._lock:
            missing = sorted(wanted.difference(self.slots))
            spelt = Strings.of(missing)
            ranges, needed = _find(self._segments, spelt.offsets, spelt.data)
            fits = len(self.slots) + len(missing) <= len(self.table.lists)
            if fits and self._postings_used + needed <= len(self.table.docs):
                self._append(missing, ranges)
                return self
        # An empty table lacks every term, so one more round at the most finds the full need.
        return TermWeights(self.inputs, len(wanted), needed).having(wanted)

    def documents(self, term: str) -> Array:
        start, end, _, _ = self.table.lists[self.slots[term]].tolist()
        return read_only(self.table.docs[start:end])

    def _append(self, terms: list[str], ranges: Array) -> None:
        collection, features, first = self.inputs.collection, self.inputs.features, len(self.slots)
        known = _OWN_DF
        if collection and terms:
            counts = collection.counts(terms)
            known = counts["df"].to_numpy()[pc.index_in(pa.array(terms, TEXT), counts["term"])]
        for reader, own_ranges in zip(self._postings, ranges.tolist(), strict=True):
            # The kernel reads the postings by address, so they are checked here.
            reader.postings(own_ranges)
        self._postings_used, self._bitmaps_used = _fill(
            self.table,
            self._weighting,
            self._segments,
            ranges,
            known,
            first,
            self._postings_used,
            self._bitmaps_used,
        )
        if features is not None:
            self.table.idf[first : first + len(terms)] *= [term in features for term in terms]
        self.slots.update(zip(terms, count(first)))


def _addresses(base: int, reader: SegmentReader) -> list[int]:
    """Returns a segment's first document, then the address and the length of each array."""
    own = reader.segment.postings
    arrays = own.terms.offsets, own.terms.data, own.term_starts, own.postings([]), reader.live
    return [base, *chain.from_iterable((array.ctypes.data, len(array)) for array in arrays)]


@kernel
def _find(segments: Array, wanted_offsets: Array, wanted: Array) -> tuple[Array, int]:
    """Returns each segment's range of postings for each term, and the room that they all need."""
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
    table: WeightTable,
    weighting: _Weighting,
    segments: Array,
    ranges: Array,
    known_df: Array,
    first_slot: int,
    end: int,
    bitmaps_used: int,
) -> tuple[int, int]:
    """Write the terms' lists. Returns how many postings and bitmaps are then used."""
    lists, docs, weights, bitmap_size = (
        table.lists,
        table.docs,
        table.weights,
        weighting.bitmap_size,
    )
    histogram = np.empty(_BUCKETS + 1, np.int64)
    for term in range(ranges.shape[1]):
        start, slot = end, first_slot + term
        for number in range(len(segments)):
            first, last = ranges[number, term, 0], ranges[number, term, 1]
            end = _weigh(table, weighting, segments[number], first, last, end)
        docs[end], weights[end] = NO_DOCUMENT, 0
        lists[slot, START], lists[slot, END], lists[slot, BITMAP] = start, end, NO_BITMAP
        lists[slot, DF] = known_df[term] if len(known_df) else end - start
        table.idf[slot] = idf_of(weighting.idf_variant, lists[slot, DF], weighting.documents)
        _find_floors(weights[start:end], histogram, table.floors[slot])
        if end - start >= weighting.common:
            lists[slot, BITMAP] = bitmaps_used
            _fill_bitmap(docs[start:end], table.bitmaps[bitmaps_used : bitmaps_used + bitmap_size])
            bitmaps_used += bitmap_size
        end += 1
    return end, bitmaps_used


@kernel
def _weigh(
    table: WeightTable, weighting: _Weighting, segment: Array, at: int, last: int, free: int
) -> int:
    """Append one segment's share of a list."""
    postings = carray(pointer_to(segment[_POSTINGS]), segment[_POSTINGS + 1], np.uint32)
    live = carray(pointer_to(segment[_LIVE]), segment[_LIVE + 1], np.uint8)
    docs, weights, lengths, base, first = table.docs, table.weights, table.lengths, segment[0], free
    while at < last:
        doc, count, at = read_posting(postings, at, last)
        docs[u(free)], weights[u(free)] = base + doc, count
        free += not len(live) or live[u(doc)] != 0
    # A loop of its own, so that many of the scattered lengths are on their way at once.
    tf_scaling, alpha, beta, gamma = (
        table.tf_scaling,
        weighting.alpha,
        weighting.beta,
        weighting.gamma,
    )
    for i in range(first, free):
        x = scaled_tf(weights[u(i)], tf_scaling)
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
    # The loop runs backwards, so that the count left in each word is that of its first document.
    for i in range(len(docs) - 1, -1, -1):
        doc = docs[u(i)]
        bits = bitmap[u(doc >> 5)] & u(0xFFFFFFFF) | u(1) << u(doc & 31)
        bitmap[u(doc >> 5)] = bits | u(i) << u(32)
