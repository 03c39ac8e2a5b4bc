"""The kernels of Boolean search: they find and rank the documents with all of some terms."""

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.jit import kernel, u
from salton.kernels.sorted_sets import retain
from salton.kernels.top_k import best_of
from salton.lexical.maxscore import score_documents
from salton.lexical.weights import BITMAP, END, NO_BITMAP, START, WeightTable


@kernel
def best_matches(
    table: WeightTable, query: Array, matches: Array, k: int, ids: Array
) -> tuple[Array, Array]:
    return best_of(ids, matches, score_documents(table, query, matches, 0.0), k)


@kernel
def documents_with_all(lists: Array, docs: Array, bitmaps: Array, query: Array) -> Array:
    """Takes the rarest term's documents, and keeps those that each other term has too."""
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
