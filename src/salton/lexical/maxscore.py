"""MaxScore (Turtle and Flood, 1995), on each segment as it lies on disk, a window at a time.

Short lists that can add much are *essential*: all their postings are scored. The others, whose
bounds together cannot reach the k-th best score so far, are scored only for documents that still
could. The longest of them are not even decoded, but *probed* for those documents. One threshold
serves all segments.
"""

from typing import NamedTuple

import numpy as np

from salton.index.inverted.layout import SEGMENT, is_live
from salton.index.inverted.postings import open_postings
from salton.kernels.arrays import Array, Record, record_type
from salton.kernels.elias_fano import MAX_BLOCK, SPARE, rewind, seek
from salton.kernels.jit import float64_at, kernel, loop, set_int64, step, u, wide
from salton.kernels.sorted_sets import sort
from salton.kernels.top_k import append, best_of
from salton.lexical.similarities import FORMULA, OVERLAP
from salton.lexical.terms import Query, counts_of, fixed, score_of, weigh_query, weight_of
from salton.lexical.weighting import WEIGHTING, length_of
from salton.lexical.windows import (
    LIST,
    NO_DOCUMENT,
    WIDTH,
    WINDOW,
    add_all,
    add_some,
    clear,
    move,
    next_document,
    share_of,
    take_marked,
)

# Windows start small, since nothing can be pruned until k documents have been scored.
_FIRST_WIDTH = 2048
_BUCKETS = 1024
# The bounds of the lists that are not essential add up to at most the first share of the threshold,
# and those of the probed ones to the second. Near 1, almost every document met has to be looked at.
_OPTIONAL_SHARE = 0.9
_PROBED_SHARE = 0.5
_SLACK = 1e-9  # It keeps rounding from pruning a document that ties.


class _Search(NamedTuple):
    """One query's way through the segments."""

    lists: Array
    order: Array  # of the lists, with the first to be probed last
    rests: Array  # the most that the lists from each one on can add
    blocks: Array  # room for a block of each list
    candidates: Array
    sums: Array
    histogram: Array
    progress: Array  # one _PROGRESS


# A histogram of the sums so far gives the threshold, for less work than a heap would. `above` of
# the `found` candidates are in its bucket `lowest` or higher.
_PROGRESS = record_type(
    k="i8", found="i8", threshold="i8", width="i8", lowest="i8", above="i8", per_bucket="f8"
)


@kernel
def top_documents(
    segment_rows: Array,
    weighting_rows: Array,
    constants: Array,
    queries: Array,
    count: int,
    k: int,
    least: float,
    allowed: Array,
    ids: Array,
) -> tuple[bool, Array, Array, Array]:
    """Returns the hits of `count` queries in a row, and where each query's hits end."""
    segments, weightings = segment_rows.view(SEGMENT), weighting_rows.view(WEIGHTING)
    formula, last = constants.view(FORMULA)[0], segments[len(weightings) - 1]
    documents = last.base + last.size
    room = count * min(k, documents)  # Only the pages that hits reach take memory.
    hits, scores, ends = np.empty(room, np.int64), np.empty(room), np.empty(count, np.int64)
    windows = np.empty(1, WINDOW)
    clear(windows[0], documents)
    address, found, is_checked = wide(queries.ctypes.data), 0, True
    for number in range(count):
        query = weigh_query(segments, len(weightings), formula, address)
        address, is_checked = query.end, is_checked and query.is_checked
        if is_checked:
            search = _begin(query, formula, weightings, k, least, documents)
            window = windows[0]
            window.alpha, window.beta, window.gamma = formula.alpha, query.beta, formula.gamma
            for at in range(len(weightings)):
                lists = _open_lists(segments[at], weightings[at], formula, query, at, search)
                _traverse(segments[at], weightings[at], window, lists, allowed, search)
            docs, own_scores = _survivors(segments, weightings, formula, query, search)
            found = append(best_of(ids, docs, own_scores, k), hits, scores, found)
        ends[number] = found
    return is_checked, hits[:found], scores[:found], ends


@step
def _bound(formula: Record, query: Query, term: Record, x: float) -> float:
    """Returns the most that a term adds where its count is up to x."""
    length = 0.0 if term.counts else x * term.min_length  # A union's count is no part of a length.
    weight = weight_of(x, length, formula.alpha, query.beta, formula.gamma)
    return weight * term.factor * query.scale * (1 + _SLACK)  # type: ignore[no-any-return]


@kernel
def _begin(
    query: Query,
    formula: Record,
    weightings: Array,
    k: int,
    least: float,
    documents: int,
) -> _Search:
    postings, max_count, ceiling = 0, 0.0, 1.0
    for entry in query.entries[: query.starts[-1]]:
        postings += entry.plain + entry.coded
    for weighting in weightings:
        max_count = max(max_count, weighting.max_count)
    for term in query.terms:
        ceiling += _bound(formula, query, term, max(max_count, term.max_count)) + 1
    holder = np.zeros(1, _PROGRESS)
    progress = holder[0]
    floor = least / (1 + least) if formula.form == OVERLAP else least
    progress.threshold = max(1, wide(min(floor * query.scale * (1 - _SLACK), ceiling)))
    progress.k, progress.width, progress.per_bucket = k, _FIRST_WIDTH, ceiling / _BUCKETS
    lists, room = 2 * len(query.terms) + 1, min(postings, documents) + 1
    order, rests = np.empty(lists, np.int64), np.empty(lists, np.int64)
    candidates, sums = np.empty(room, np.int64), np.empty(room, np.int64)
    # Each posting of a block has a share and a document.
    blocks = np.empty(3 * (min(postings, lists * MAX_BLOCK) + lists * (SPARE + 1)), np.uint32)
    histogram = np.zeros(_BUCKETS + 1, np.int32)
    return _Search(np.empty(lists, LIST), order, rests, blocks, candidates, sums, histogram, holder)


@loop
def _open_lists(
    segment: Record, weighting: Record, formula: Record, query: Query, number: int, search: _Search
) -> int:
    """Open a segment's lists, and order them by their length for each unit of their bound."""
    lists, order, rests, count = search.lists, search.order, search.rests, 0
    free = wide(search.blocks.ctypes.data)
    for entry in query.entries[query.starts[number] : query.starts[number + 1]]:
        term = query.terms[entry.term]
        term.counted = 0
        for is_coded in range(2):
            size, own = entry.coded if is_coded else entry.plain, lists[count]
            own.counts, most = counts_of(weighting, term), term.max_count or weighting.max_count
            x = most if is_coded else float64_at(own.counts)
            own.factor, own.bound = term.factor * query.scale, _bound(formula, query, term, x)
            if size and own.bound:
                open_postings(segment, entry, is_coded, own.cursor)
                own.term = entry.term
                room = min(size, MAX_BLOCK) + SPARE + 1 & ~1  # An even number keeps shares aligned.
                own.shares, own.docs, own.at, free = free, free + 8 * room, 0, free + 12 * room
                set_int64(own.docs, wide(NO_DOCUMENT))
                # The bits of a positive float sort as it does.
                order[count] = wide(np.float32(size / own.bound).view(np.int32)) << 32 | count
                count += 1
    sort(order[:count])
    rests[count] = 0
    for i in range(count - 1, -1, -1):
        order[i] &= 0xFFFFFFFF
        # A document is in only one of a term's two lists.
        term, bound = query.terms[lists[order[i]].term], fixed(lists[order[i]].bound)
        rests[i] = rests[i + 1] + max(0, bound - term.counted)
        term.counted = max(term.counted, bound)
    return count


@loop
def _traverse(
    segment: Record, weighting: Record, window: Record, count: int, allowed: Array, search: _Search
) -> None:
    """Add the documents that could be among the best k to the candidates."""
    lists, order, rests, _, candidates, sums, _, _ = search
    progress, essential, decoded, stop = search.progress[0], count, count, 0
    while stop < segment.size and rests[0] >= progress.threshold:
        threshold, first = progress.threshold, progress.found
        while rests[essential - 1] < threshold * _OPTIONAL_SHARE:
            essential -= 1
        while rests[decoded - 1] < threshold * _PROBED_SHARE:
            decoded -= 1
            rewind(lists[order[decoded]].cursor)
        # Documents that no list is waiting at are skipped.
        start = NO_DOCUMENT if stop else 0
        for i in range(decoded):
            start = min(start, next_document(lists[order[i]]))
        if start == NO_DOCUMENT:
            break
        move(window, start, start + progress.width, threshold - rests[decoded])
        stop = window.stop
        for i in range(essential):
            add_all(window, weighting, lists[order[i]])
        for i in range(essential, decoded):
            add_some(window, weighting, lists[order[i]], threshold - rests[i])
        last = take_marked(window, candidates, sums, first)
        if len(allowed) or segment.live:
            last = _passing(segment, allowed, candidates, sums, first, last)

        for i in range(decoded, count):
            own, cut, kept = lists[order[i]], threshold - rests[i + 1], first
            for at in range(first, last):
                doc, total = candidates[u(at)], sums[u(at)]
                if seek(own.cursor, doc) == doc:
                    total += share_of(window, weighting, own, own.cursor.index, doc)
                candidates[u(kept)], sums[u(kept)] = doc, total
                kept += total >= cut
            last = kept
        _accept(segment.base, last, search)


@step
def _passing(
    segment: Record, allowed: Array, candidates: Array, sums: Array, first: int, end: int
) -> int:
    """A filter's mask has no deleted documents."""
    kept = first
    for i in range(first, end):
        doc = candidates[u(i)]
        candidates[u(kept)], sums[u(kept)] = doc, sums[u(i)]
        kept += allowed[u(segment.base + doc)] if len(allowed) else is_live(segment, doc)
    return kept


@step
def _accept(base: int, last: int, search: _Search) -> None:
    """Number a window's candidates through the snapshot, and raise the threshold."""
    progress, histogram = search.progress[0], search.histogram
    lowest, above, scale = progress.lowest, progress.above, 1 / progress.per_bucket
    for i in range(progress.found, last):
        search.candidates[u(i)] += base
        histogram[u(max(lowest, wide(search.sums[u(i)] * scale)))] += 1
    above += last - progress.found
    while above - histogram[u(lowest)] >= progress.k:
        lowest, above = lowest + 1, above - histogram[u(lowest)]
    progress.found, progress.lowest, progress.above = last, lowest, above
    progress.threshold = max(progress.threshold, wide(lowest * progress.per_bucket * (1 - _SLACK)))
    progress.width = min(2 * progress.width, WIDTH)


@kernel
def _survivors(
    segments: Array, weightings: Array, formula: Record, query: Query, search: _Search
) -> tuple[Array, Array]:
    """Returns the candidates that reach the last threshold, and their scores."""
    docs, scores, kept, at = search.candidates, search.sums.view(np.float64), 0, 0
    found, threshold = search.progress[0].found, search.progress[0].threshold
    for i in range(found):
        total = search.sums[i]
        if total >= threshold:
            doc = docs[i]
            while doc >= segments[at].base + segments[at].size:
                at += 1
            length = length_of(weightings[at], doc - segments[at].base)
            docs[kept] = doc
            scores[kept] = score_of(total / query.scale, formula.form, query.beta, length)
            kept += 1
    return docs[:kept], scores[:kept]
