"""The hybrid score of the candidates: the best `DEPTH` by BM25 and the best by cosine.

    1 + keywords + meaning + feedback + neighbours

Keywords and meaning are BM25+ and cosine in standard deviations among the candidates. Feedback is
likeness to the candidates that those two put first, and neighbours is the mean score of the
candidates like it. Every part is 0 or more.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from salton.kernels.arrays import Array
from salton.kernels.jit import kernel, loop, reduction, u
from salton.kernels.simd import RUN, TILE_ROWS, interleaved, multiply_tile
from salton.types.explanation import ScorePart

DEPTH = 50
RRF_OFFSET = 60
# BM25+ (Lv and Zhai, 2011) adds 1 to a term's weight, where it runs to k1 + 1 and not to 1.
PRESENCE = 0.4
# A standard deviation of cosine counts this many of BM25.
_MEANING = 1.4
# BM25 scores that are nearly equal are not stretched apart.
_MIN_SPREAD = 0.1
# A candidate's say in feedback falls by e for each so many standard deviations below the best.
_TEMPERATURE = 0.5
_FEEDBACK = 4.0
_NEIGHBOURS = 0.3
# Each candidate also has a neighbour of this weight and of mean score, in case it has no other.
_PRIOR = 0.05
_UNIT = 32767


class Candidates(NamedTuple):
    """A row for each candidate. One without a vector has a cosine of minus infinity, and zeros."""

    bm25: Array
    cosines: Array
    vectors: Array
    exact: Array  # whether it has the query's identifiers


class Fused(NamedTuple):
    formula: str
    # Each named part has every candidate's share, and words the arithmetic behind a given one.
    parts: dict[str, tuple[Array, Callable[[int], str]]]

    def scores(self) -> Array:
        return np.asarray(sum(values for values, _ in self.parts.values()))

    def parts_of(self, at: int) -> list[ScorePart]:
        return [ScorePart(name, float(v[at]), words(at)) for name, (v, words) in self.parts.items()]


def fuse(candidates: Candidates, dense_weight: float, feedback: float) -> Fused:
    bm25, cosines, vectors, exact = candidates
    has_vector = cosines > -np.inf
    lowest = cosines.min(initial=1, where=has_vector)
    rises = np.where(has_vector, cosines - lowest, 0)
    best, lead, spread = _summary(bm25)
    _, own_lead, own_spread = _summary(rises)
    keyword_scale, meaning_scale = (
        1 / (max(spread, _MIN_SPREAD * best) or 1),
        1 / (own_spread or 1),
    )
    # Where BM25's best stands out more than cosine's, the model has less to say: it may not know
    # the language, or the query is an exact name.
    lead, own_lead = lead * keyword_scale, own_lead * meaning_scale
    trust = min(1, own_lead / lead) if lead > 0 and dense_weight < 1 else 1
    keyword_scale *= 2 * (1 - dense_weight)
    meaning_scale *= 2 * dense_weight * _MEANING * trust
    keywords, meaning = bm25 * keyword_scale, rises * meaning_scale

    first = keywords + meaning
    best, _, spread = _summary(first)
    spread = spread or 1
    say = np.exp((first - best) / (spread * _TEMPERATURE))
    alike = _alike(vectors, has_vector)
    likeness = _products(alike, say / say.sum())
    likeness -= likeness.min()
    likeness_scale = _FEEDBACK * feedback * spread
    agreement = likeness * likeness_scale

    second = first + agreement
    bonds, leads = np.maximum(alike, 0) ** 2, second - second.mean()
    own = bonds.diagonal()  # It is taken out after the sum, so that copies get the same bits.
    around = _products(bonds, leads) - own * leads
    around /= _products(bonds, np.ones(len(own))) - own + _PRIOR
    around -= around.min()
    around_scale = _NEIGHBOURS * min(feedback, 1)

    def cosine_in_words(at: int) -> str:
        if not has_vector[at]:
            return "it has no text to embed"
        return f"(cosine {cosines[at]:.4f} − the lowest, {lowest:.4f}) × {meaning_scale:.4f}"

    parts: dict[str, tuple[Array, Callable[[int], str]]] = {
        "candidate": (np.ones(len(bm25)), lambda _: f"in the best {DEPTH} by BM25 or by cosine"),
        "keywords": (keywords, lambda at: f"BM25+ {bm25[at]:.4f} × {keyword_scale:.4f}"),
        "meaning": (meaning, cosine_in_words),
        "feedback": (
            agreement,
            lambda at: f"likeness to the best hits {likeness[at]:.4f} × {likeness_scale:.4f}",
        ),
        "neighbours": (
            around * around_scale,
            lambda at: f"lead of the candidates like it {around[at]:.4f} × {around_scale:g}",
        ),
    }
    if exact.any():
        lift = 1 + (second + around * around_scale).max()
        parts["identifier"] = exact * lift, lambda _: "those with the exact identifier come first"
    formula = (
        f"BM25+ (BM25, and {PRESENCE} · idf for each shared term) and cosine, each scaled by its "
        f"spread among {len(bm25)} candidates"
    )
    return Fused(formula, parts)


def fuse_ranks(docs: Array, lists: list[Array], dense_weight: float) -> Fused:
    """Reciprocal rank fusion (Cormack, Clarke and Büttcher, 2009)."""

    def part(listed: Array, weight: float) -> tuple[Array, Callable[[int], str]]:
        ranks = (docs[:, None] == listed) @ np.arange(1, len(listed) + 1)

        def in_words(at: int) -> str:
            if not ranks[at]:
                return f"not in its best {DEPTH}"
            return f"{weight:g} / ({RRF_OFFSET} + rank {ranks[at]})"

        return np.where(ranks > 0, weight / (RRF_OFFSET + ranks), 0), in_words

    weights = {"keywords": 2 * (1 - dense_weight), "meaning": 2 * dense_weight}
    sides = zip((name for name in weights if weights[name]), lists, strict=True)
    parts = {name: part(listed, weights[name]) for name, listed in sides}
    return Fused("the reciprocals of its ranks by BM25 and by cosine", parts)


@loop
def _summary(values: Array) -> tuple[float, float, float]:
    """Returns the best, its lead over the mean, and the standard deviation."""
    best, lead, squares = -np.inf, 0.0, 0.0
    for value in values:
        best = max(best, value)
    for value in values:
        lead += best - value
    lead /= len(values)
    for value in values:
        squares += (best - value - lead) ** 2
    return best, lead, (squares / len(values)) ** 0.5


@kernel
def _alike(vectors: Array, has_vector: Array) -> Array:
    """Returns each pair's cosine, less what all share, which is only the query's subject.

    In 16-bit integers, which is quick and gives copies of a document equal bits.
    """
    count, size = vectors.shape
    centre, rest, present = np.zeros(size), np.empty(size), 0
    for i in range(count):
        present += has_vector[i]
        for j in range(size):
            centre[j] += vectors[i, j]
    codes = np.zeros((count + TILE_ROWS, size + size % 2), np.int16)
    for i in range(count):
        if has_vector[i]:
            for j in range(size):
                rest[j] = vectors[i, j] - centre[j] * (1 / present)
            scale = _UNIT / max(_dot(rest, rest) ** 0.5, 1e-3)
            for j in range(size):
                codes[i, j] = np.rint(rest[j] * scale)
    runs, tile = interleaved(codes[:count]), np.empty((TILE_ROWS, RUN), np.int32)
    alike = np.empty((count, count))
    for top in range(0, count, TILE_ROWS):
        for run in range(len(runs)):
            multiply_tile(
                codes[top].ctypes.data, runs[run].ctypes.data, runs.shape[1], tile.ctypes.data
            )
            for i in range(min(TILE_ROWS, count - top)):
                for j in range(min(RUN, count - run * RUN)):
                    alike[top + i, u(run * RUN + j)] = tile[i, j] * (1 / _UNIT**2)
    return alike


@kernel
def _products(matrix: Array, vector: Array) -> Array:
    products = np.empty(len(matrix))
    for i in range(len(matrix)):
        products[i] = _dot(matrix[i], vector)
    return products


@reduction
def _dot(a: Array, b: Array) -> float:
    """Unlike BLAS, this gives equal rows equal bits, so that copies of a document tie."""
    total = a.dtype.type(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total  # type: ignore[no-any-return]
