"""The best k documents, by score and then by id.

A heap is a pair of arrays, with its worst entry at the root. It starts full of minus infinity.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.ids import has_later_id, id_prefix
from salton.kernels.jit import kernel, loop, step, u

# Given more than this many times k documents, a heap picks the best before they are sorted.
_MAX_SORTED = 3


class Ranking(NamedTuple):
    """Documents, best first, and their scores."""

    docs: Array
    scores: Array

    def head(self, k: int) -> "Ranking":
        return Ranking(self.docs[:k], self.scores[:k])

    def best(self, ids: Array, k: int) -> "Ranking":
        """Sorts documents that are in no order yet, and keeps k."""
        return Ranking._make(best_of(ids, self.docs, self.scores, k))


class Rankings(NamedTuple):
    """The rankings of several queries in a row, so that they cross a kernel's boundary at once."""

    docs: Array
    scores: Array
    ends: Array  # where each query's ranking ends

    @classmethod
    def join(cls, rankings: Sequence[Ranking]) -> "Rankings":
        if len(rankings) == 1:
            docs, scores = rankings[0]
            return cls(docs, scores, np.array([len(docs)]))
        docs, scores = map(np.concatenate, zip(*rankings, strict=True))
        return cls(docs, scores, np.cumsum([len(own.docs) for own in rankings]))

    def split(self) -> list[Ranking]:
        docs, scores, ends = self
        if len(ends) == 1:
            return [Ranking(docs, scores)]
        return [Ranking(docs[a:b], scores[a:b]) for a, b in pairwise([0, *ends.tolist()])]


@step
def _is_worse(ids: Array, doc: int, score: float, other: int, other_score: float) -> bool:
    if score != other_score or score == -np.inf:
        return score < other_score
    return has_later_id(ids, doc, other)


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


@kernel
def best_of(ids: Array, docs: Array, scores: Array, k: int) -> tuple[Array, Array]:
    """Returns the best k of documents that are scored already. Minus infinity is no score."""
    is_narrowed = len(docs) > _MAX_SORTED * k
    size = k if is_narrowed else len(docs)
    best_docs, best_scores = np.empty(2 * size, np.int64), np.empty(2 * size)
    for i in range(size):
        best_docs[i], best_scores[i] = docs[i], -np.inf if is_narrowed else scores[i]
    for i in range(len(docs) if is_narrowed else 0):
        offer(ids, best_docs[:k], best_scores[:k], docs[i], scores[i])
    start, count = _sort(ids, best_docs, best_scores, np.empty(2 * size, np.uint64))
    return best_docs[start : start + min(k, count)], best_scores[start : start + min(k, count)]


@loop
def _sort(ids: Array, docs: Array, scores: Array, prefixes: Array) -> tuple[int, int]:
    """Merge-sorts the arrays' first halves. Returns where the ranking starts, and its size."""
    half, count = len(docs) // 2, 0
    for i in range(half):
        if scores[i] > -np.inf:
            docs[count], scores[count], prefixes[count] = (
                docs[i],
                scores[i],
                id_prefix(ids, docs[i]),
            )
            count += 1
    source, width = 0, 1
    while width < count:
        to, stop = half - source, source + count
        for start in range(source, stop, 2 * width):
            left, middle, end = start, min(start + width, stop), min(start + 2 * width, stop)
            right = middle
            while left < middle and right < end:
                a, b = u(left), u(right)
                ties = scores[a] == scores[b]
                is_right = (scores[a] < scores[b]) | ties & (prefixes[a] > prefixes[b])
                if prefixes[a] == prefixes[b] and ties:
                    is_right = has_later_id(ids, docs[a], docs[b])
                _move(docs, scores, prefixes, left + (right - left) * is_right, to)
                left, right, to = left + 1 - is_right, right + is_right, to + 1
            rest, end = (left, middle) if left < middle else (right, end)
            for at in range(rest, end):
                _move(docs, scores, prefixes, at, to)
                to += 1
        source, width = half - source, 2 * width
    return source, count


@step
def _move(docs: Array, scores: Array, prefixes: Array, at: int, to: int) -> None:
    docs[u(to)], scores[u(to)], prefixes[u(to)] = docs[u(at)], scores[u(at)], prefixes[u(at)]


@step
def append(ranking: tuple[Array, Array], docs: Array, scores: Array, found: int) -> int:
    """Put a ranking after the first `found` of several. Returns their new number."""
    for i in range(len(ranking[0])):
        docs[u(found + i)], scores[u(found + i)] = ranking[0][i], ranking[1][i]
    return found + len(ranking[0])


@kernel
def best_of_each(
    ids: Array, docs: Array, scores: Array, ends: Array, k: int
) -> tuple[Array, Array, Array]:
    """Runs `best_of` on each query's documents, which are in a row and stop at `ends`."""
    room = min(k * len(ends), len(docs))
    best_docs, best_scores = np.empty(room, np.int64), np.empty(room)
    best_ends, found, start = np.empty(len(ends), np.int64), 0, 0
    for query in range(len(ends)):
        best = best_of(ids, docs[start : ends[query]], scores[start : ends[query]], k)
        found = best_ends[query] = append(best, best_docs, best_scores, found)
        start = ends[query]
    return best_docs[:found], best_scores[:found], best_ends
