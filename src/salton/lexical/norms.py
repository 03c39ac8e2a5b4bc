"""What TF-IDF needs of the whole corpus: the terms that count, and each document's norm."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.index.postings import read_posting
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import TEXT, Array, Strings, flat
from salton.kernels.jit import kernel, u
from salton.lexical.similarities import TfIdf, idf_of, scaled_tf

COUNTS = ["term", "df", "occurrences"]


class Vocabulary(NamedTuple):
    """Terms with their statistics over the live documents."""

    terms: pa.Array
    df: Array
    occurrences: Array
    ranges: list[Array]  # for each part, the postings of the terms that it has
    numbers: list[Array]  # and those terms' numbers in `terms`

    @classmethod
    def of(cls, snapshot: Snapshot, only: Collection[str] | None = None) -> "Vocabulary":
        readers = [reader.segment.postings for reader in snapshot.readers]
        wanted = None if only is None else Strings.of(sorted(only))
        own = [(reader.terms if wanted is None else wanted).to_arrow() for reader in readers]
        ranges = [reader.ranges(wanted) for reader in readers]
        encoded = pa.concat_arrays([pa.array([], TEXT), *own]).dictionary_encode()
        numbers = np.split(encoded.indices.to_numpy(), np.cumsum([len(terms) for terms in own]))
        totals = np.zeros((2, len(encoded.dictionary)), np.int64)
        for reader, own_ranges, own_numbers in zip(snapshot.readers, ranges, numbers, strict=False):
            postings = reader.segment.postings.postings(
                None if only is None else own_ranges.tolist()
            )
            totals[:, own_numbers] += _count(postings, own_ranges, reader.live)
        return cls(encoded.dictionary, totals[0], totals[1], ranges, numbers[:-1])

    def counts(self) -> pa.Table:
        return pa.table([self.terms, self.df, self.occurrences], COUNTS)

    def within(self, counts: pa.Table) -> "Vocabulary":
        """Takes on the statistics of a larger corpus, which has all of these terms."""
        terms, df, occurrences = map(flat, counts.columns)
        places = pc.index_in(self.terms, terms).to_numpy()
        numbers = [places[own] for own in self.numbers]
        return Vocabulary(terms, df.to_numpy(), occurrences.to_numpy(), self.ranges, numbers)

    def most_frequent(self, count: int) -> Array:
        """Returns the numbers of the terms that occur most.

        Ties go to the first in sorted order.
        """
        table = pa.table({"occurrences": self.occurrences, "term": self.terms})
        order = [("occurrences", "descending"), ("term", "ascending")]
        chosen: Array = pc.select_k_unstable(table, min(count, len(table)), order).to_numpy()
        return chosen


def document_norms(
    snapshot: Snapshot, vocabulary: Vocabulary, similarity: TfIdf, used: Array, documents: int
) -> Array:
    """Sums over the terms numbered `used`, in the terms' order, whatever the segment."""
    idf = np.zeros(len(vocabulary.df))
    idf[used] = _idf(similarity.idf_variant, vocabulary.df[used], documents)
    squares = []
    for reader, ranges, numbers in zip(
        snapshot.readers, vocabulary.ranges, vocabulary.numbers, strict=True
    ):
        # `Vocabulary.of` has checked these ranges.
        postings = reader.segment.postings.postings([])
        squares.append(
            _squares(postings, ranges, idf[numbers], similarity.tf_scaling, reader.segment.size)
        )
    norms: Array = np.sqrt(np.concatenate(squares))
    norms[norms == 0] = 1  # Such a document has no term that counts.
    return norms


@kernel
def _idf(idf_variant: int, df: Array, documents: int) -> Array:
    idf = np.empty(len(df))
    for term in range(len(df)):
        idf[term] = idf_of(idf_variant, df[term], documents)
    return idf


@kernel
def _count(postings: Array, ranges: Array, live: Array) -> Array:
    totals = np.zeros((2, len(ranges)), np.int64)
    for term in range(len(ranges)):
        at, end = ranges[term, 0], ranges[term, 1]
        documents = occurrences = 0
        while at < end:
            doc, count, at = read_posting(postings, at, end)
            if not len(live) or live[u(doc)]:
                documents += 1
                occurrences += count
        totals[0, term], totals[1, term] = documents, occurrences
    return totals


@kernel
def _squares(postings: Array, ranges: Array, idf: Array, tf_scaling: float, size: int) -> Array:
    squares = np.zeros(size)
    for term in range(len(ranges)):
        at, end = ranges[term, 0], ranges[term, 1]
        while at < end and idf[term]:
            doc, count, at = read_posting(postings, at, end)
            squares[u(doc)] += (scaled_tf(count, tf_scaling) * idf[term]) ** 2
    return squares
