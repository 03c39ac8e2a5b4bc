"""The hybrid score of the candidates: the best `DEPTH` by BM25 and the best by cosine.

    1 + keywords + meaning + feedback

Keywords and meaning are BM25 and cosine in standard deviations among the candidates. Feedback is
likeness to the candidates that those two put first. Every part is 0 or more.
"""

from typing import NamedTuple

import numpy as np

from salton.arrays import Array
from salton.jit import kernel, reduction

DEPTH = 50
# A standard deviation of cosine counts this many of BM25.
_MEANING = 1.4
# BM25 scores that are nearly equal are not stretched apart.
_LEAST_SPREAD = 0.1
# In standard deviations: how far below the best a candidate's say in feedback falls by e.
_TEMPERATURE = 0.5
_FEEDBACK = 4.0


class Evidence(NamedTuple):
    """Of each candidate. One without a vector has a cosine of minus infinity, and zeros."""

    bm25: Array
    cosines: Array
    vectors: Array


class Parts(NamedTuple):
    keywords: Array
    meaning: Array
    feedback: Array

    def scores(self) -> Array:
        scores: Array = 1 + self.keywords + self.meaning + self.feedback
        return scores


def fuse(evidence: Evidence, dense_weight: float, feedback: float) -> Parts:
    bm25, cosines, vectors = evidence
    has_vector = cosines > -np.inf
    cosines = np.where(has_vector, cosines - cosines.min(initial=1, where=has_vector), 0)
    keywords = bm25 / (max(bm25.std(), _LEAST_SPREAD * bm25.max()) or 1)
    meaning = cosines / (cosines.std() or 1)
    # Where BM25's best stands out more than cosine's, the model has less to say: it may not know
    # the language, or the query is an exact name.
    lead, own_lead = keywords.max() - keywords.mean(), meaning.max() - meaning.mean()
    trust = min(1, own_lead / lead) if lead > 0 and dense_weight < 1 else 1
    keywords *= 2 * (1 - dense_weight)
    meaning *= 2 * dense_weight * _MEANING * trust

    first = keywords + meaning
    spread = first.std() or 1
    say = np.exp((first - first.max()) / (spread * _TEMPERATURE))
    likeness = _likeness(vectors, has_vector, say / say.sum())
    return Parts(keywords, meaning, (likeness - likeness.min()) * (_FEEDBACK * feedback * spread))


@kernel
def _likeness(vectors: Array, has_vector: Array, say: Array) -> Array:
    """Each vector's mean cosine with all, weighted by their say.

    What the candidates share is taken out first: it is the query's subject, not its answer.
    """
    count, size = vectors.shape
    centre, target, rests = np.zeros(size), np.zeros(size), np.zeros((count, size))
    present = 0
    for i in range(count):
        present += has_vector[i]
        for j in range(size):
            centre[j] += vectors[i, j]
    lengths, likeness = np.empty(count), np.empty(count)
    for i in range(count):
        if has_vector[i]:
            for j in range(size):
                rests[i, j] = vectors[i, j] - centre[j] / present
        lengths[i] = max(_dot(rests[i], rests[i]) ** 0.5, 1e-3)
        share = say[i] / lengths[i]
        for j in range(size):
            target[j] += share * rests[i, j]
    for i in range(count):
        likeness[i] = _dot(rests[i], target) / lengths[i]
    return likeness


@reduction
def _dot(a: Array, b: Array) -> float:
    """Unlike BLAS, this gives equal rows equal bits, so that copies of a document tie."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
