"""What TF-IDF needs of the whole corpus: the terms that count, and each document's norm."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.arrays import TEXT, Array, Strings, flat
from salton.jit import kernel, u
from salton.ranking.formulas import TfIdf, damped, idf_of
from salton.store.postings import read_posting
from salton.store.snapshot import Snapshot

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
        segments = [part.segment for part in snapshot.parts]
        if only is None:
            own = [segment.strings("terms").to_arrow() for segment in segments]
            starts = [segment.file.read("posting_starts") for segment in segments]
            ranges = [np.column_stack((at[:-1], at[1:])).astype(np.int64) for at in starts]
        else:
            wanted = Strings.of(sorted(only))
            own = [wanted.to_arrow()] * len(segments)
            ranges = [segment.posting_ranges(wanted) for segment in segments]
        encoded = pa.concat_arrays([pa.array([], TEXT), *own]).dictionary_encode()
        numbers = np.split(encoded.indices.to_numpy(), np.cumsum([len(terms) for terms in own]))
        totals = np.zeros((2, len(encoded.dictionary)), np.int64)
        for part, part_ranges, part_numbers in zip(snapshot.parts, ranges, numbers, strict=False):
            file = part.segment.file
            postings = (
                file.read("postings")
                if only is None
                else file.read_ranges("postings", part_ranges.tolist())
            )
            totals[:, part_numbers] += _count(postings, part_ranges, part.live)
        return cls(encoded.dictionary, totals[0], totals[1], ranges, numbers[:-1])

    def counts(self) -> pa.Table:
        return pa.table([self.terms, self.df, self.occurrences], COUNTS)

    def within(self, counts: pa.Table) -> "Vocabulary":
        """With the statistics of a larger corpus, which has all of these terms."""
        terms, df, occurrences = map(flat, counts.columns)
        places = pc.index_in(self.terms, terms).to_numpy()
        numbers = [places[own] for own in self.numbers]
        return Vocabulary(terms, df.to_numpy(), occurrences.to_numpy(), self.ranges, numbers)

    def most_frequent(self, count: int) -> Array:
        """The numbers of the terms that occur most. Ties go to the first in sorted order."""
        table = pa.table({"occurrences": self.occurrences, "term": self.terms})
        order = [("occurrences", "descending"), ("term", "ascending")]
        chosen: Array = pc.select_k_unstable(table, min(count, len(table)), order).to_numpy()
        return chosen


def document_norms(
    snapshot: Snapshot, vocabulary: Vocabulary, formula: TfIdf, used: Array, documents: int
) -> Array:
    """Over the terms numbered `used`. Each sum runs in the terms' order, whatever the segment."""
    idf = np.zeros(len(vocabulary.df))
    idf[used] = _idf(formula.rarity, vocabulary.df[used], documents)
    squares = []
    for part, ranges, numbers in zip(
        snapshot.parts, vocabulary.ranges, vocabulary.numbers, strict=True
    ):
        # `Vocabulary.of` has checked these ranges.
        postings = part.segment.file.read_ranges("postings", [])
        squares.append(_squares(postings, ranges, idf[numbers], formula.damping, part.segment.size))
    norms: Array = np.sqrt(np.concatenate(squares))
    norms[norms == 0] = 1  # such a document has no term that counts
    return norms


@kernel
def _idf(rarity: int, df: Array, documents: int) -> Array:
    idf = np.empty(len(df))
    for term in range(len(df)):
        idf[term] = idf_of(rarity, df[term], documents)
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
def _squares(postings: Array, ranges: Array, idf: Array, damping: float, size: int) -> Array:
    squares = np.zeros(size)
    for term in range(len(ranges)):
        at, end = ranges[term, 0], ranges[term, 1]
        while at < end and idf[term]:
            doc, count, at = read_posting(postings, at, end)
            squares[u(doc)] += (damped(count, damping) * idf[term]) ** 2
    return squares
