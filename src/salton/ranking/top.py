"""The best k documents, by score and then by id.

A heap is a pair of arrays, with its worst entry at the root. It starts full of minus infinity.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from salton.arrays import Array
from salton.jit import byte_at, int64_at, kernel, loop, step, u
from salton.store.snapshot import Snapshot

_SEPARATOR = 0xFF  # never part of UTF-8


# Documents, best first, and their scores.
Ranking = tuple[Array, Array]
# Those of several queries in a row, and where each query's end.
Rankings = tuple[Array, Array, Array]


def joined(rankings: Sequence[Ranking]) -> Rankings:
    docs, scores = zip(*rankings, strict=True)
    if len(docs) == 1:
        return docs[0], scores[0], np.array([len(docs[0])])
    return np.concatenate(docs), np.concatenate(scores), np.cumsum([len(own) for own in docs])


def apart(rankings: Rankings) -> list[Ranking]:
    docs, scores, ends = rankings
    if len(ends) == 1:
        return [(docs, scores)]
    return [(docs[a:b], scores[a:b]) for a, b in pairwise([0, *ends.tolist()])]


def id_table(snapshot: Snapshot) -> Array:
    """For each segment: its first document, and the addresses of its ids' offsets and bytes.

    Valid as long as the snapshot is held.
    """
    rows = [
        (base, *(array.ctypes.data for array in part.segment.strings("id")))
        for base, part in zip(snapshot.bases, snapshot.parts, strict=False)
    ]
    return np.array(rows, np.int64).reshape(-1, 3)


def ids_of(ids: Array, docs: Array) -> list[str]:
    text = str(_joined_ids(ids, docs), "utf-8", "surrogateescape")  # type: ignore[call-overload]
    return text.split("\udcff")[:-1]  # type: ignore[no-any-return]


@step
def _id_bytes(ids: Array, doc: int) -> tuple[int, int]:
    """The address and size of a document's id."""
    low, high = 0, len(ids)
    while high - low > 1:
        middle = (low + high) >> 1
        if ids[u(middle), 0] <= doc:
            low = middle
        else:
            high = middle
    offset = ids[u(low), 1] + 8 * (doc - ids[u(low), 0])
    return ids[u(low), 2] + int64_at(offset), int64_at(offset + 8) - int64_at(offset)


@kernel
def _joined_ids(ids: Array, docs: Array) -> Array:
    total = 0
    for doc in docs:
        total += _id_bytes(ids, doc)[1] + 1
    spelt, at = np.empty(total, np.uint8), 0
    for doc in docs:
        address, size = _id_bytes(ids, doc)
        for i in range(size):
            spelt[u(at + i)] = byte_at(address + i)
        spelt[u(at + size)] = _SEPARATOR
        at += size + 1
    return spelt


@loop
def _has_later_id(ids: Array, doc: int, other: int) -> bool:
    address, size = _id_bytes(ids, doc)
    other_address, other_size = _id_bytes(ids, other)
    for i in range(min(size, other_size)):
        if byte_at(address + i) != byte_at(other_address + i):
            return byte_at(address + i) > byte_at(other_address + i)
    return size > other_size


@step
def _is_worse(ids: Array, doc: int, score: float, other: int, other_score: float) -> bool:
    if score != other_score or score == -np.inf:
        return score < other_score
    return _has_later_id(ids, doc, other)


@loop
def _sink(ids: Array, docs: Array, scores: Array, size: int, doc: int, score: float) -> None:
    """Replace the root."""
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        left, right = u(child), u(child + 1)
        if child + 1 < size:
            child += _is_worse(ids, docs[right], scores[right], docs[left], scores[left])
        if not _is_worse(ids, docs[u(child)], scores[u(child)], doc, score):
            break
        docs[u(at)], scores[u(at)] = docs[u(child)], scores[u(child)]
        at = child
    docs[u(at)], scores[u(at)] = doc, score


@step
def offer(ids: Array, docs: Array, scores: Array, doc: int, score: float) -> None:
    if _is_worse(ids, docs[0], scores[0], doc, score):
        _sink(ids, docs, scores, len(docs), doc, score)


@step
def empty_heap(docs: Array, scores: Array) -> None:
    for i in range(len(docs)):
        docs[i], scores[i] = 0, -np.inf


@loop
def sort_heap(ids: Array, docs: Array, scores: Array) -> int:
    """Put the best first. Returns how many entries are documents."""
    count = len(docs)
    for last in range(len(docs) - 1, -1, -1):
        doc, score = docs[last], scores[last]
        docs[last], scores[last] = docs[0], scores[0]
        count -= scores[last] == -np.inf
        if last:
            _sink(ids, docs, scores, last, doc, score)
    return count


@kernel
def best_of(ids: Array, docs: Array, scores: Array, k: int) -> Ranking:
    """The best k of documents that are scored already. Minus infinity is no score."""
    k = min(k, len(docs))
    best_docs, best_scores = np.empty(k, np.int64), np.empty(k)
    empty_heap(best_docs, best_scores)
    for i in range(len(docs)):
        offer(ids, best_docs, best_scores, docs[i], scores[i])
    count = sort_heap(ids, best_docs, best_scores)
    return best_docs[:count], best_scores[:count]


@kernel
def best_of_rows(ids: Array, docs: Array, scores: Array, k: int) -> Rankings:
    """`best_of` for each query's row."""
    k = min(k, docs.shape[1])
    best_docs, best_scores = np.empty(k * len(docs), np.int64), np.empty(k * len(docs))
    ends, found = np.empty(len(docs), np.int64), 0
    for query in range(len(docs)):
        own_docs, own_scores = best_docs[found : found + k], best_scores[found : found + k]
        empty_heap(own_docs, own_scores)
        for i in range(docs.shape[1]):
            offer(ids, own_docs, own_scores, docs[query, i], scores[query, i])
        found += sort_heap(ids, own_docs, own_scores)
        ends[query] = found
    return best_docs[:found], best_scores[:found], ends
