"""BM25, TF-IDF cosine and Jaccard, each as constants of the one sum that the kernel computes:

    sum over query terms of   w · x / (α·x + β + γ·L[document])

x is the term's count in the document after `tf_scaling`, and w is its count in the query after
`tf_scaling`, times its idf. In a document, each occurrence counts by its field's weight, and so
does each term of its length: that is BM25F (Robertson, Zaragoza and Taylor, 2004).
"""

import math
from dataclasses import dataclass

import numpy as np

from salton.kernels.arrays import Array, record_type
from salton.kernels.jit import step

# These are the ways in which the sum becomes a score.
SUM, COSINE, OVERLAP = range(3)
# A count c weighs 1 + tf_scaling · ln c, or c itself. A weighted count under 1 is not damped.
RAW, BINARY = -1.0, 0.0
# These are the variants of idf.
_FLAT, _PROBABILISTIC, _SMOOTH, _TEXTBOOK = map(float, range(4))
# These are the constants that a kernel takes.
FORMULA = record_type(
    **dict.fromkeys(
        ("alpha", "beta", "gamma", "form", "tf_scaling", "idf_variant", "documents"), "f8"
    )
)


@step
def idf_of(idf_variant: float, df: int, documents: float) -> float:
    if idf_variant == _PROBABILISTIC:
        return math.log(1 + (documents - df + 0.5) / (df + 0.5))
    if idf_variant == _SMOOTH:
        return math.log((1 + documents) / (1 + df)) + 1
    return math.log10(documents / max(df, 1)) if idf_variant == _TEXTBOOK else 1.0


@step
def scaled_tf(count: float, tf_scaling: float) -> float:
    if tf_scaling == BINARY:
        return 1.0 if count else 0.0
    if tf_scaling == RAW or count <= 1:
        return count
    return 1 + tf_scaling * math.log(count)


@dataclass(frozen=True)
class BM25:
    """idf · tf / (tf + k1 · (1 − b + b · length / mean length)); L is the length."""

    k1: float
    b: float
    form = SUM
    tf_scaling = RAW
    idf_variant = _PROBABILISTIC

    def constants(self, mean_length: float) -> tuple[float, float, float]:
        return 1.0, self.k1 * (1.0 - self.b), self.k1 * self.b / mean_length

    def in_words(self, length: float, mean_length: float, union: float) -> str:
        return (
            "each term adds idf · tf / (tf + k1 · (1 − b + b · length / mean length)), with "
            f"k1 {self.k1:g}, b {self.b:g}, length {length:,g} and mean length {mean_length:,.1f}"
        )


@dataclass(frozen=True)
class TfIdf:
    """The cosine of two vectors of damped tf · idf; L is the document vector's norm.

    The kernel completes w with the document's idf, and divides it by the query vector's norm.
    """

    weighting: str
    max_features: int | None
    form = COSINE

    @property
    def tf_scaling(self) -> float:
        scalings = {"sublinear": 1.0, "textbook": 1 / math.log(10), "raw": RAW, "binary": BINARY}
        return scalings[self.weighting]

    @property
    def idf_variant(self) -> float:
        return {"sublinear": _SMOOTH, "textbook": _TEXTBOOK}.get(self.weighting, _FLAT)

    def constants(self, mean_length: float) -> tuple[float, float, float]:
        return 0.0, 0.0, 1.0

    def in_words(self, length: float, mean_length: float, union: float) -> str:
        return (
            f"each term adds the product of its {self.weighting} weights in the query and in the "
            f"document, over the two vectors' norms; the document's is {length:.4f}"
        )


@dataclass(frozen=True)
class Jaccard:
    """shared / (|Q| + |D| − shared); L is |D|, the number of distinct terms.

    That is S / (1 − S) for S = shared / (|Q| + |D|), a sum in which β is |Q|. The kernel fills
    that in for each query.
    """

    form = OVERLAP
    tf_scaling = BINARY
    idf_variant = _FLAT

    def constants(self, mean_length: float) -> tuple[float, float, float]:
        return 0.0, 0.0, 1.0

    def in_words(self, length: float, mean_length: float, union: float) -> str:
        return f"each shared term adds 1 over the {union:,.0f} distinct terms of both"


Similarity = BM25 | TfIdf | Jaccard


def formula_of(similarity: Similarity, mean_length: float, documents: float) -> Array:
    """Returns the fields of a FORMULA."""
    variants = similarity.form, similarity.tf_scaling, similarity.idf_variant
    return np.array((*similarity.constants(mean_length), *variants, documents), np.float64)
