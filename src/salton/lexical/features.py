"""The most frequent terms of a corpus, to which `max_features` holds TF-IDF."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.index.inverted.layout import is_live
from salton.index.inverted.postings import POSTINGS, next_posting, open_term
from salton.index.segment import Segment
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, Record
from salton.kernels.jit import kernel, u
from salton.lexical.similarities import TfIdf
from salton.lexical.term_vectors import occurrences_in
from salton.lexical.vocabulary import Vocabulary
from salton.lexical.weighting import weighting_of
from salton.types.weights import Weights

_MIN_SPARE = 256


class Features:
    """Counts occurrences in the fields that have any weight. Ties go to the first in sorted order.

    Only a shortlist of about twice as many terms is followed from commit to commit. That is enough
    as long as no other term can have caught up with the last feature.
    """

    def __init__(self, vocabulary: Vocabulary, count: int, weights: Weights) -> None:
        self._count = count
        self._weights = {field: float(weight > 0) for field, weight in weights.items()}
        occurrences = np.zeros(len(vocabulary.df))
        for reader in vocabulary.snapshot.readers:
            segment, inverted = reader.segment, reader.segment.inverted
            inverted.check("postings")
            record, entries = inverted.record(reader.deletions_row), inverted.keys().entries
            occurrences[vocabulary.numbers[segment]] += _occurrences(
                record, entries, self._counts(segment)
            )
        table = pa.table({"occurrences": occurrences, "term": vocabulary.terms})
        order = [("occurrences", "descending"), ("term", "ascending")]
        listed = table.take(
            pc.select_k_unstable(table, min(2 * count + _MIN_SPARE, len(table)), order)
        )
        # No term off the list had more occurrences than this.
        self._floor = listed["occurrences"][-1].as_py() if len(listed) < len(table) else 0
        self._gains: Counter[str] = Counter()  # of those terms, since then
        listed = listed.sort_by("term")
        self._listed, self._occurrences = (
            listed["term"].to_pylist(),
            listed["occurrences"].to_numpy().copy(),
        )
        self._places = {term: place for place, term in enumerate(self._listed)}
        self._are_chosen = self._best()
        self.terms = frozenset(self._terms_at(self._are_chosen))

    def follow(self, before: Snapshot, after: Snapshot) -> set[str] | None:
        """Returns the terms that became features or ceased to be, or None if it cannot tell."""
        old, new = ({reader.segment: reader for reader in own.readers} for own in (before, after))
        for segment in old.keys() | new.keys():
            if segment in old and segment in new:
                docs = new[segment].differs_at(old[segment])
            else:
                docs = np.flatnonzero((old | new)[segment].mask())
            for sign, readers in ((-1, old), (1, new)):
                if segment in readers and len(live := readers[segment].alive(docs)):
                    for term, count in occurrences_in(segment, live, self._counts(segment)).items():
                        self._add(term, sign * count)
        were_chosen, self._are_chosen = self._are_chosen, self._best()
        rival = self._floor + max(0, *self._gains.values(), 0)
        is_full = np.count_nonzero(self._are_chosen) == self._count
        if rival and not (is_full and self._occurrences[self._are_chosen].min() > rival):
            return None
        changed = set(self._terms_at(were_chosen != self._are_chosen))
        self.terms = self.terms ^ changed if changed else self.terms
        return changed

    def _add(self, term: str, count: float) -> None:
        if term in self._places:
            self._occurrences[self._places[term]] += count
        else:
            self._gains[term] += int(count)

    def _best(self) -> Array:
        are_chosen = np.zeros(len(self._listed), np.bool_)
        are_chosen[np.argsort(-self._occurrences, kind="stable")[: self._count]] = True
        are_chosen &= self._occurrences > 0
        return are_chosen

    def _terms_at(self, mask: Array) -> list[str]:
        return [self._listed[place] for place in np.flatnonzero(mask).tolist()]

    def _counts(self, segment: Segment) -> Array:
        return weighting_of(segment, TfIdf("raw", None), self._weights).counts


@kernel
def _occurrences(segment: Record, entries: Array, counts: Array) -> Array:
    totals, pair = np.zeros(len(entries)), np.empty(2, POSTINGS)
    for rank in range(len(entries)):
        open_term(segment, entries[rank], pair)
        for _ in range(entries[rank].plain + entries[rank].coded):
            doc, code = next_posting(pair)
            totals[rank] += counts[u(code)] * is_live(segment, doc)
    return totals
