"""What a formula needs of each segment: an x for each code, and an L for each document.

Neither depends on the rest of the index, so both outlive commits.
"""

import struct
from typing import NamedTuple

import numpy as np

from salton.index.inverted.patterns import weighted_sum
from salton.index.inverted.postings import POSTINGS, next_posting, open_term
from salton.index.segment import Segment
from salton.kernels.arrays import Array, Record, address_of, record_type
from salton.kernels.bits import pack, packed_at, unpack
from salton.kernels.jit import float64_at, kernel, step, u
from salton.lexical.similarities import OVERLAP, RAW, SUM, Similarity, scaled_tf
from salton.types.weights import Weights

# `counts` and `lengths` are the addresses of tables, and `length_codes` that of an array
# that is packed in whole bytes.
WEIGHTING = record_type(counts="i8", max_count="f8", length_codes="i8", lengths="i8")
_ROW = struct.Struct("qdqq")


class Weighting(NamedTuple):
    row: bytes  # its WEIGHTING
    counts: Array
    held: tuple[Array, ...]  # the other arrays whose addresses the row has

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self.counts, *self.held) if array.flags.writeable)

    def with_lengths(self, codes: Array, lengths: Array) -> "Weighting":
        counts, max_count, _, _ = _ROW.unpack(self.row)
        row = _ROW.pack(counts, max_count, address_of(codes), address_of(lengths))
        return Weighting(row, self.counts, (codes, lengths))


def weighting_of(segment: Segment, similarity: Similarity, weights: Weights) -> Weighting:
    """For TF-IDF it has no lengths, since norms depend on the whole corpus."""
    inverted = segment.inverted
    own = np.array([*(weights.get(field, 0.0) for field in inverted.summary.fields), 0.0])
    counts, max_count = _sums(inverted.count_patterns, own, similarity.tf_scaling)
    weighting = Weighting(_ROW.pack(address_of(counts), max_count, 0, 0), counts, ())
    if similarity.form == SUM:
        lengths, _ = _sums(inverted.length_patterns, own, RAW)
        return weighting.with_lengths(segment.file.read("length_codes"), lengths)
    if similarity.form == OVERLAP:
        distinct = segment.file.read("distinct")
        if not counts.all():
            inverted.check("postings")
            distinct = pack(_distinct(inverted.record(), inverted.keys().entries, counts), 8)
        return weighting.with_lengths(distinct, np.arange(unpack(distinct).max() + 1.0))
    return weighting


@kernel
def _sums(patterns: Array, weights: Array, tf_scaling: float) -> tuple[Array, float]:
    """Returns each pattern's weighted count after `tf_scaling`, and the largest."""
    sums, largest = np.empty(len(patterns)), 0.0
    for code in range(len(patterns)):
        sums[code] = scaled_tf(weighted_sum(patterns, code, weights), tf_scaling)
        largest = max(largest, sums[code])
    return sums, largest


@kernel
def _distinct(segment: Record, entries: Array, counts: Array) -> Array:
    """Counts each document's terms in the fields that have any weight."""
    distinct, pair = np.zeros(segment.size, np.int64), np.empty(2, POSTINGS)
    for entry in entries:
        open_term(segment, entry, pair)
        for _ in range(entry.plain + entry.coded):
            doc, code = next_posting(pair)
            distinct[u(doc)] += counts[u(code)] > 0
    return distinct


@step
def count_of(weighting: Record, code: int) -> float:
    return float64_at(weighting.counts + 8 * code)


@step
def length_of(weighting: Record, doc: int) -> float:
    return float64_at(weighting.lengths + 8 * packed_at(weighting.length_codes, doc))
