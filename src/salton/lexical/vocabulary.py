"""Every term of a corpus, with its statistics over the live documents."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.index.inverted.layout import is_live
from salton.index.inverted.postings import POSTINGS, live_frequency, next_posting, open_term
from salton.index.segment import Segment
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, Record
from salton.kernels.jit import kernel, u
from salton.lexical.similarities import TfIdf
from salton.lexical.weighting import weighting_of
from salton.types.weights import Weights


class Vocabulary(NamedTuple):
    snapshot: Snapshot
    terms: pa.Array  # with the keys that are only words, whose df is 0
    df: Array
    numbers: dict[Segment, Array]  # those of each segment's keys in `terms`

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Vocabulary":
        strings, frequencies = [], []
        for reader in snapshot.readers:
            inverted = reader.segment.inverted
            if reader.has_deletions:
                inverted.check("postings")
            keys = inverted.keys()
            strings.append(keys.strings)
            frequencies.append(_frequencies(inverted.record(reader.deletions_row), keys.entries))
        coded = pa.concat_arrays(strings).dictionary_encode()
        numbers = coded.indices.to_numpy()
        df = np.bincount(numbers, np.concatenate(frequencies)).astype(np.uint32)
        owned = np.split(numbers, np.cumsum([len(own) for own in strings[:-1]], dtype=np.int64))
        segments = (reader.segment for reader in snapshot.readers)
        return cls(snapshot, coded.dictionary, df, dict(zip(segments, owned, strict=True)))

    def most_frequent(self, count: int, weights: Weights) -> Array:
        """Returns the numbers of the terms that occur most in the fields that have any weight.

        Ties go to the first in sorted order.
        """
        occurrences = np.zeros(len(self.df))
        counted = {field: float(weight > 0) for field, weight in weights.items()}
        for reader in self.snapshot.readers:
            inverted = reader.segment.inverted
            inverted.check("postings")
            counts = weighting_of(reader.segment, TfIdf("raw", None), counted).counts
            own = _occurrences(
                inverted.record(reader.deletions_row), inverted.keys().entries, counts
            )
            occurrences[self.numbers[reader.segment]] += own
        table = pa.table({"occurrences": occurrences, "term": self.terms})
        order = [("occurrences", "descending"), ("term", "ascending")]
        chosen: Array = pc.select_k_unstable(table, min(count, len(table)), order).to_numpy()
        return chosen


@kernel
def _frequencies(segment: Record, entries: Array) -> Array:
    frequencies, pair = np.empty(len(entries), np.uint32), np.empty(2, POSTINGS)
    for rank in range(len(entries)):
        frequencies[rank] = live_frequency(segment, entries[rank], pair)
    return frequencies


@kernel
def _occurrences(segment: Record, entries: Array, counts: Array) -> Array:
    totals, pair = np.zeros(len(entries)), np.empty(2, POSTINGS)
    for rank in range(len(entries)):
        open_term(segment, entries[rank], pair)
        for _ in range(entries[rank].plain + entries[rank].coded):
            doc, code = next_posting(pair)
            totals[rank] += counts[u(code)] * is_live(segment, doc)
    return totals
