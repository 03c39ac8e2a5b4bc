"""The cosines of all pairs of documents, by matrix products over half of their table.

A product in float32 only picks the pairs that could count. Each of those is worked out again by
itself, so its score does not depend on how the table was cut into tiles.
"""

from collections.abc import Iterator

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.jit import kernel, loop, reduction, step, u
from salton.runtime.workers import Workers, one_blas_thread
from salton.vectors.scorer import VectorIndex

# The numbers of the first documents, those of the second, and the scores.
Found = tuple[Array, Array, Array]

_TILE = 1024
_STRIP = 16 * _TILE  # The vectors of this many documents are in memory at once, on each side.


def pairs_of_vectors(
    dense: VectorIndex, docs: Array, least: float, k: int | None, workers: Workers
) -> Iterator[Found]:
    """Documents are numbered by their place in `docs`."""
    nearest = np.full((len(docs), k or 0), -1)
    scores = np.full(nearest.shape, -np.inf)
    floors = np.full(len(docs), least, np.float32)

    def pairs_in(tile: tuple[int, Array, int, Array]) -> Found:
        top, rows, left, columns = tile
        # By the bound on a float32 sum's error, no pair that counts is under its floor by this.
        slack = (rows.shape[1] + 4) * 2.0**-23
        products = rows @ columns.T
        return _pairs_in_tile(
            top, rows, left, columns, products, slack, floors, least, nearest, scores
        )

    with one_blas_thread:
        for tiles in _rounds(dense, docs):
            # A stream lets the caller stop before the pairs of a whole round are in memory.
            yield from workers.map(pairs_in, tiles) if k else workers.stream(pairs_in, tiles)
    if k:
        is_found = nearest >= 0
        yield np.nonzero(is_found)[0], nearest[is_found], scores[is_found]


def _rounds(dense: VectorIndex, docs: Array) -> Iterator[list[tuple[int, Array, int, Array]]]:
    """Tiles that share no document, so that threads can update their neighbours without a lock."""

    def blocks(start: int) -> list[tuple[int, Array]]:
        starts = range(start, min(start + _STRIP, len(docs)), _TILE)
        return [(at, dense.document_vectors(docs[at : at + _TILE])) for at in starts]

    for top in range(0, len(docs), _STRIP):
        rows = blocks(top)
        for turn in range(len(rows)):
            facing = [(i, (turn - i) % len(rows)) for i in range(len(rows))]
            yield [(*rows[i], *rows[j]) for i, j in facing if i <= j]
        for left in range(top + _STRIP, len(docs), _STRIP):
            columns = blocks(left)
            for turn in range(len(rows)):
                yield [(*rows[(j + turn) % len(rows)], *columns[j]) for j in range(len(columns))]


@kernel
def _pairs_in_tile(
    top: int,
    rows: Array,
    left: int,
    columns: Array,
    products: Array,
    slack: float,
    floors: Array,
    least: float,
    nearest: Array,
    scores: Array,
) -> Found:
    """Return a tile's pairs; or, where `nearest` has room, keep them there and raise `floors`."""
    room = 0 if nearest.shape[1] else products.size
    a, b, kept, count = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room), 0
    others = floors[left : left + len(columns)]
    for i in range(len(rows)):
        if not _any_reaches(products[i], slack, floors[top + i], others):
            continue
        for j in range(i + 1 if top == left else 0, len(columns)):
            if products[i, j] + slack < min(floors[top + i], others[j]):
                continue
            score = _cosine(rows[i], columns[j])
            if score < least:
                continue
            if room:
                a[count], b[count], kept[count] = top + i, left + j, score
                count += 1
            else:
                _keep(nearest, scores, floors, top + i, left + j, score)
                _keep(nearest, scores, floors, left + j, top + i, score)
    return a[:count].copy(), b[:count].copy(), kept[:count].copy()


@step
def _any_reaches(products: Array, slack: float, floor: float, floors: Array) -> bool:
    """This has no branch, so that the compiler vectorises it."""
    reaches, margin = False, np.float32(slack)
    for j in range(len(products)):
        reaches |= (products[j] + margin >= floor) | (products[j] + margin >= floors[j])
    return reaches


@loop
def _keep(nearest: Array, scores: Array, floors: Array, doc: int, other: int, score: float) -> None:
    """Insert into a document's sorted list of neighbours, if it belongs there."""
    docs, own = nearest[u(doc)], scores[u(doc)]
    at = len(docs)
    while at and (score > own[at - 1] or (score == own[at - 1] and other < docs[at - 1])):
        at -= 1
        if at + 1 < len(docs):
            docs[at + 1], own[at + 1] = docs[at], own[at]
    if at < len(docs):
        docs[at], own[at] = other, score
        floors[u(doc)] = max(floors[u(doc)], own[-1])


@reduction
def _cosine(a: Array, b: Array) -> float:
    """Works from the distance of two unit vectors, so that copies score exactly 1."""
    total = 0.0
    for i in range(len(a)):
        total += (np.float64(a[i]) - np.float64(b[i])) ** 2
    return max(-1.0, np.float64(np.float32(1 - total / 2)))
