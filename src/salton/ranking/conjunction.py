"""The best of a Boolean query's matches, in one call. The arrays are those of `maxscore`."""

import numpy as np

from salton.arrays import Array
from salton.jit import kernel, u
from salton.ranking.maxscore import score_documents
from salton.ranking.sorted_sets import retain
from salton.ranking.top import best_of
from salton.ranking.weights import BITMAP, END, NO_BITMAP, START


@kernel
def best_matches(
    lists: Array,
    idf: Array,
    floors: Array,
    docs: Array,
    weights: Array,
    bitmaps: Array,
    lengths: Array,
    form: int,
    damping: float,
    query: Array,
    given: Array,
    of_all_terms: bool,
    k: int,
    ids: Array,
) -> tuple[Array, Array, int]:
    """Among the given documents, or those with all of the terms. Also returns their number."""
    matches = _with_all(lists, docs, bitmaps, query) if of_all_terms else given
    table = lists, idf, floors, docs, weights, bitmaps, lengths
    scores = score_documents(*table, form, damping, query, matches, 0.0)
    best, best_scores = best_of(ids, matches, scores, k)
    return best, best_scores, len(matches)


@kernel
def _with_all(lists: Array, docs: Array, bitmaps: Array, query: Array) -> Array:
    rarest = query[0]
    for slot in query:
        if lists[slot, END] - lists[slot, START] < lists[rarest, END] - lists[rarest, START]:
            rarest = slot
    matches = docs[lists[rarest, START] : lists[rarest, END]]
    kept = np.empty(len(matches), np.uint32)
    for slot in query:
        bitmap, count = lists[slot, BITMAP], 0
        if slot == rarest:
            continue
        if bitmap == NO_BITMAP:
            count = retain(matches, docs[lists[slot, START] : lists[slot, END]], 0, True, kept)
        for doc in matches[: 0 if bitmap == NO_BITMAP else len(matches)]:
            kept[u(count)] = doc
            count += bitmaps[u(bitmap + (doc >> 5))] >> u(doc & 31) & u(1) != 0
        matches = kept[:count]
    return matches
