"""MaxScore (Turtle and Flood, 1995), a window of documents at a time.

Rare terms are *essential*: their postings are added into the window. Common ones whose bounds
together cannot reach the k-th best score so far are only probed, for the documents that still
could. Terms are added rarest first whichever way they are read, so a score has the same bits
however much was pruned, and however the index is split into segments.

The kernels take a `WeightTable`, and queries as their terms' slots there.
"""

from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.jit import count_ones, kernel, loop, lowest_one, prefetch, step, u, wide
from salton.kernels.simd import RUN, run_at_least
from salton.kernels.sorted_sets import gallop
from salton.kernels.top_k import append, best_of
from salton.lexical.similarities import COSINE, OVERLAP, scaled_tf
from salton.lexical.weights import (
    BITMAP,
    DF,
    END,
    NO_BITMAP,
    NO_DOCUMENT,
    RANKS,
    START,
    WeightTable,
)

_WINDOW = 16384
# Postings are fetched this far ahead: the processor cannot follow so many lists by itself.
_AHEAD = 256
_BUCKETS = 1024
# The probed terms' bounds add up to at most this share of the threshold. Near 1 fewer postings
# are read, but almost every document met becomes a candidate.
_PROBED_SHARE = 0.6
# Keeps rounding from pruning a document that ties.
_SLACK = 1 - 1e-9
_TINY = 1e-300


class _Query(NamedTuple):
    slots: Array  # rarest first
    factors: Array
    beta: float
    bounds: Array  # the most that the terms from each one on can add
    cursors: Array  # each term's next posting, and its first in the present window
    floor: float  # a sum that k documents are known to reach
    k: int


class _Scratch(NamedTuple):
    window: Array
    histogram: Array
    candidates: Array
    sums: Array


@kernel
def top_documents(
    table: WeightTable,
    queries: Array,
    k: int,
    least: float,
    allowed: Array,
    ids: Array,
) -> tuple[Array, Array, Array]:
    """Each query ends in -1. Returns their hits in a row, and where each query's hits end."""
    lists, lengths = table.lists, table.lengths
    count = room = postings = most = 0
    for slot in queries:
        if slot >= 0:
            postings += lists[slot, END] - lists[slot, START]
        else:
            count, room, most = count + 1, room + min(k, postings), max(most, postings)
            postings = 0
    hits, scores, ends = np.empty(room, np.int64), np.empty(room), np.empty(count, np.int64)
    window, histogram = (
        np.zeros(min(_WINDOW, -(-len(lengths) // RUN) * RUN)),
        np.empty(_BUCKETS + 1, np.int32),
    )
    most = min(most, len(lengths)) + 1  # Only the pages that candidates reach take memory.
    candidates, sums = np.empty(most, np.int64), np.empty(most)

    scratch, first, found = _Scratch(window, histogram, candidates, sums), 0, 0
    for query in range(count):
        last = first
        while queries[last] >= 0:
            last += 1
        slots, factors, beta = weigh_query(table, queries[first:last])
        first = last + 1
        cursors = np.empty((2, len(slots)), np.int64)
        bounds = np.empty(len(slots) + 1)
        postings, floor = _bound(lists, table.floors, slots, factors, beta, k, cursors[0], bounds)
        floor = max(0.0 if len(allowed) else floor, least / (1 + least) if beta else least)
        if postings:
            weighted = _Query(slots, factors, beta, bounds, cursors, floor, k)
            kept = _traverse(table, weighted, allowed, scratch)
            found = append(best_of(ids, candidates[:kept], sums[:kept], k), hits, scores, found)
        ends[query] = found
    return hits[:found], scores[:found], ends


@kernel
def score_documents(
    table: WeightTable,
    query: Array,
    chosen: Array,
    presence: float,
) -> Array:
    """Returns the scores of chosen documents, which are in order.

    `presence` adds to each weight.
    """
    lists, docs, weights, bitmaps = table.lists, table.docs, table.weights, table.bitmaps
    slots, factors, beta = weigh_query(table, query)
    sums = np.zeros(len(chosen))
    for term in range(len(slots)):
        start, end, bitmap, _ = lists[slots[term]]
        if bitmap != NO_BITMAP:
            for i in range(len(chosen)):
                weight = _probe(weights, bitmaps, start, bitmap, chosen[i])
                sums[i] += _share(weight + presence * (weight > 0), factors[term], beta)
            continue
        i = 0
        while start < end and i < len(chosen):
            if docs[start] == chosen[i]:
                sums[i] += _share(weights[start] + presence, factors[term], beta)
                start, i = start + 1, i + 1
            elif docs[start] < chosen[i]:
                start = gallop(docs, start, end, chosen[i])
            else:
                i = gallop(chosen, i, len(chosen), docs[start])
    for i in range(len(chosen)):
        sums[i] = _score(sums[i], table.form, beta, table.lengths, wide(chosen[i]))
    return sums


@step
def _share(weight: float, factor: float, beta: float) -> float:
    """Returns what a posting adds to the sum. `beta` is |Q| for Jaccard, and otherwise 0."""
    return weight / (1 + beta * weight) if beta else weight * factor


@step
def _probe(weights: Array, bitmaps: Array, start: int, bitmap: int, doc: int) -> float:
    """Returns a common term's weight in a document, or 0."""
    word, bit = bitmaps[u(bitmap + (doc >> 5))], u(1) << u(doc & 31)
    before = (word >> u(32)) + count_ones(word & (bit - u(1)))
    return weights[u(start) + (before if word & bit else u(0))] * (word & bit != 0)  # type: ignore[no-any-return]


@kernel
def weigh_query(table: WeightTable, query: Array) -> tuple[Array, Array, float]:
    """Returns the slots that can add to a score, rarest first; each one's factor; and β."""
    lists, idf, form, tf_scaling = table.lists, table.idf, table.form, table.tf_scaling
    keys, size = np.empty(len(query), np.int64), len(query)
    for i in range(size):
        keys[i] = query[i] << 32 | i
    _sort(keys)
    counts, distinct, kept, i = np.empty(size, np.int64), 0, 0, 0
    while i < size:
        slot, place, first = keys[i] >> 32, keys[i] & 0xFFFFFFFF, i
        while i < size and keys[i] >> 32 == slot:
            i += 1
        counts[place], df = i - first, lists[slot, DF]
        distinct += 1
        if df and idf[slot] > 0:
            keys[kept] = df << 32 | place
            kept += 1
    slots, factors, squares = keys[:kept], np.empty(kept), 0.0
    _sort(slots)
    for i in range(kept):
        place = slots[i] & 0xFFFFFFFF
        slots[i] = query[place]
        factors[i] = scaled_tf(counts[place], tf_scaling) * idf[slots[i]]
        squares += factors[i] ** 2
    if form == COSINE:
        for i in range(kept):
            factors[i] *= idf[slots[i]] / squares**0.5
    return slots, factors, float(distinct if form == OVERLAP else 0)


@loop
def _sort(values: Array) -> None:
    """This is Shell's sort.

    It is quick on a few terms, and Numba's own takes seconds to compile.
    """
    gap = len(values)
    while gap > 1:
        gap = 1 if gap < 16 else gap // 3 | 1
        for i in range(gap, len(values)):
            value, at = values[u(i)], i
            while at >= gap and values[u(at - gap)] > value:
                values[u(at)] = values[u(at - gap)]
                at -= gap
            values[u(at)] = value


@loop
def _bound(
    lists: Array,
    floors: Array,
    slots: Array,
    factors: Array,
    beta: float,
    k: int,
    cursors: Array,
    bounds: Array,
) -> tuple[int, float]:
    """Set `bounds[t]` to the most that terms from t on can add.

    Returns the number of postings, and a sum that k documents reach through one term alone.
    """
    rank = 0
    while rank < len(RANKS) and RANKS[rank] < k:
        rank += 1
    postings, floor, bounds[len(slots)] = 0, 0.0, 0.0
    for term in range(len(slots) - 1, -1, -1):
        slot = slots[term]
        cursors[term] = lists[slot, START]
        postings += lists[slot, END] - lists[slot, START]
        bounds[term] = bounds[term + 1] + _share(floors[slot, 0], factors[term], beta)
        if rank < len(RANKS):
            floor = max(floor, _share(floors[slot, rank], factors[term], beta))
    return postings, floor


@loop
def _traverse(table: WeightTable, query: _Query, allowed: Array, scratch: _Scratch) -> int:
    """Leave the best k, and a few more, at the start of `candidates`, with scores in `sums`.

    A histogram of the sums so far gives the threshold, for less work than a heap would.
    """
    lists, docs, weights, bitmaps = table.lists, table.docs, table.weights, table.bitmaps
    slots, factors, beta, bounds, cursors, floor, k = query
    window, histogram, candidates, sums = scratch
    for bucket in range(len(histogram)):
        histogram[bucket] = 0
    scale, lowest, above = _BUCKETS / bounds[0], 0, 0
    essential, found, threshold = len(slots), 0, floor * _SLACK
    while True:
        while (
            essential
            and bounds[essential - 1] < threshold * _PROBED_SHARE
            and lists[slots[essential - 1], BITMAP] != NO_BITMAP
        ):
            essential -= 1
        base = NO_DOCUMENT
        for term in range(essential):
            base = min(base, docs[u(cursors[0, term])])
        if base == NO_DOCUMENT:
            break

        read = 0
        for term in range(essential):
            at = cursors[1, term] = cursors[0, term]
            cursors[0, term] = _add_term(docs, weights, at, factors[term], beta, base, window)
            read += cursors[0, term] - at
        cut, count = max(threshold - bounds[essential], _TINY), found
        if read > len(window) // 16:
            count = _sweep(window, base, cut, candidates, sums, count)
        else:
            for term in range(essential):
                added = docs[cursors[1, term] : cursors[0, term]]
                count = _pick(window, base, cut, candidates, sums, count, added)
        if len(allowed):
            count = _passing(allowed, candidates, sums, found, count)

        for term in range(essential, len(slots)):
            start, bitmap = lists[slots[term], START], lists[slots[term], BITMAP]
            cut, kept = threshold - bounds[term + 1], found
            for i in range(found, count):
                weight = _probe(weights, bitmaps, start, bitmap, candidates[u(i)])
                total = sums[u(i)] + _share(weight, factors[term], beta)
                candidates[u(kept)], sums[u(kept)] = candidates[u(i)], total
                kept += total >= cut
            count = kept

        for i in range(found, count):
            histogram[u(max(lowest, wide(sums[u(i)] * scale)))] += 1
        found, above = count, above + count - found
        while above - histogram[u(lowest)] >= k:
            lowest, above = lowest + 1, above - histogram[u(lowest)]
        threshold = max(threshold, lowest / scale * _SLACK)

    kept = 0
    for i in range(found):
        candidates[u(kept)], sums[u(kept)] = candidates[i], sums[i]
        kept += sums[i] >= threshold
    for i in range(kept):
        sums[i] = _score(sums[i], table.form, beta, table.lengths, candidates[i])
    return kept


@step
def _add_term(
    docs: Array, weights: Array, at: int, factor: float, beta: float, base: int, window: Array
) -> int:
    while docs[u(at)] < base + _WINDOW:
        window[u(docs[u(at)] - base)] += _share(weights[u(at)], factor, beta)
        prefetch(wide(weights.ctypes.data) + 8 * (at + _AHEAD))
        prefetch(wide(docs.ctypes.data) + 4 * (at + _AHEAD))
        at += 1
    return at


@step
def _pick(
    window: Array, base: int, cut: float, candidates: Array, sums: Array, count: int, docs: Array
) -> int:
    """Empty the window at these documents. Those whose sums reach the cut become candidates."""
    for doc in docs:
        total, window[u(doc - base)] = window[u(doc - base)], 0
        candidates[u(count)], sums[u(count)] = doc, total
        count += total >= cut
    return count


@step
def _sweep(window: Array, base: int, cut: float, candidates: Array, sums: Array, count: int) -> int:
    """Does `_pick` for the whole window, which is quicker where much was added."""
    for start in range(0, len(window), RUN):
        reaching = run_at_least(wide(window.ctypes.data) + 8 * start, cut)
        while reaching:
            place = start + lowest_one(reaching)
            candidates[u(count)], sums[u(count)] = base + place, window[u(place)]
            count, reaching = count + 1, reaching & reaching - u(1)
        for place in range(RUN):
            window[u(start + place)] = 0
    return count


@step
def _passing(allowed: Array, candidates: Array, sums: Array, first: int, end: int) -> int:
    kept = first
    for i in range(first, end):
        candidates[u(kept)], sums[u(kept)] = candidates[u(i)], sums[u(i)]
        kept += allowed[u(candidates[u(i)])]
    return kept


@step
def _score(total: float, form: int, beta: float, lengths: Array, doc: int) -> float:
    if form == OVERLAP:  # The sum goes back to whole numbers, so that equal fractions tie exactly.
        both = beta + lengths[u(doc)]
        shared = np.rint(total * both)
        return shared / (both - shared)  # type: ignore[no-any-return]
    return min(total, 1.0) if form == COSINE else total
