"""Jaccard, TF-IDF cosine and BM25 over one snapshot."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import chain

import numpy as np

from salton.arrays import Array, read_only
from salton.explanation import TermShare
from salton.ranking.conjunction import best_matches
from salton.ranking.formulas import BM25, SUM, Formula, Jaccard, TfIdf
from salton.ranking.maxscore import score_documents, top_documents, weigh_query
from salton.ranking.norms import Vocabulary, document_norms
from salton.ranking.sorted_sets import NOTHING
from salton.ranking.statistics import Whole
from salton.ranking.top import Rankings
from salton.ranking.weights import Source, TermWeights
from salton.store.snapshot import Snapshot


class Lexical:
    """One formula. Given `only`, TF-IDF vectors have no other terms than those."""

    def __init__(
        self,
        snapshot: Snapshot,
        whole: Whole | None,
        ids: Array,
        formula: Formula,
        only: Sequence[str] | None = None,
    ) -> None:
        features = None
        if isinstance(formula, TfIdf):
            wanted = None if only is None or formula.max_features is not None else set(only)
            counts = whole.counts(wanted) if whole else None
            vocabulary = Vocabulary.of(snapshot, wanted)
            vocabulary = vocabulary if counts is None else vocabulary.within(counts)
            used = np.arange(len(vocabulary.df))
            if formula.max_features is not None:
                used = vocabulary.most_frequent(formula.max_features)
                features = dict(zip(vocabulary.terms.take(used).to_pylist(), used, strict=True))
                if only is not None:
                    used = np.array([features[t] for t in set(only) & features.keys()], np.int64)
            lengths = document_norms(snapshot, vocabulary, formula, used, (whole or snapshot).count)
        else:
            name = {BM25: "lengths", Jaccard: "distinct"}[type(formula)]
            stored = [part.segment.file.read(name) for part in snapshot.parts]
            lengths = np.concatenate(stored, dtype=np.float64)
        self._table = TermWeights(Source(snapshot, whole, formula, lengths, features))
        self._rule = formula.form, formula.damping
        self._ids = ids

    def top(
        self, queries: Sequence[list[str]], k: int, allowed: Array, least: float = 0.0
    ) -> Rankings:
        """Documents that score under `least` may be left out."""
        table, slots = self._slots(queries)
        return top_documents(*table.for_kernels, slots, k, least, allowed, self._ids)

    def scores(self, terms: list[str], docs: Array, presence: float) -> Array:
        order, scores = np.argsort(docs), np.empty(len(docs))
        ordered = read_only(docs[order].astype(np.uint32))
        table, slots = self._slots([terms])
        scores[order] = score_documents(*table.for_kernels, slots[:-1], ordered, presence)
        return scores

    def best_among(self, terms: list[str], docs: Array | None, k: int) -> tuple[Array, Array, int]:
        """Of documents in order, or of those that have every term; and how many those are."""
        table, slots = self._slots([terms])
        given = NOTHING if docs is None else docs, docs is None
        return best_matches(*table.for_kernels, slots[:-1], *given, k, self._ids)

    def ceiling(self, terms: list[str]) -> float:
        """For BM25, the sum of idf; a term that no document has counts as the rarest."""
        if self._rule[0] != SUM:
            return 1.0
        table, slots = self._slots([terms])
        return float(table.arrays.idf[slots[:-1]].sum())

    def shares(
        self, terms: list[str], doc: int, counts: Mapping[str, int]
    ) -> tuple[str, list[TermShare]]:
        """The formula in words, and what each term adds, from the weights that rank."""
        table, query = self._slots([terms])
        lists, idf, _, docs, weights, _ = table.arrays
        slots, factors, beta = weigh_query(lists, idf, *self._rule, query[:-1])
        factor_of = dict(zip(slots.tolist(), factors.tolist(), strict=True))
        length = float(table.source.lengths[doc])
        union = beta + length - len(counts.keys() & terms)
        shares = []
        for term, repeats in Counter(terms).items():
            slot, share = table.slots[term], 0.0
            start, end, _, df = lists[slot].tolist()
            if term in counts and slot in factor_of:
                weight = weights[start + np.searchsorted(docs[start:end], doc)]
                share = 1 / union if beta else float(weight * factor_of[slot])
            own_idf = float(idf[slot]) if df else 0.0
            shares.append(TermShare(term, repeats, counts.get(term, 0), df, own_idf, share))
        return table.source.formula.in_words(length, table.mean_length, union), shares

    def matches(self, terms: list[str]) -> Array:
        """A mask of the documents that score above 0."""
        table = self.having(terms)
        mask = np.zeros(len(table.source.lengths), np.bool_)
        for term in set(terms):
            if table.arrays.idf[table.slots[term]] > 0:
                mask[table.documents(term)] = True
        return mask

    def having(self, terms: list[str]) -> TermWeights:
        table = self._table
        if not all(map(table.slots.__contains__, terms)):
            table = self._table = table.having(terms)
        return table

    def _slots(self, queries: Sequence[list[str]]) -> tuple[TermWeights, Array]:
        table = self._table
        try:
            slots = _in_a_row(queries, table.slots.__getitem__)
        except KeyError:
            table = self.having(list(chain.from_iterable(queries)))
            slots = _in_a_row(queries, table.slots.__getitem__)
        return table, np.array(slots, np.int64)


def _in_a_row(queries: Sequence[list[str]], slot_of: Callable[[str], int]) -> list[int]:
    slots: list[int] = []
    for terms in queries:
        slots += map(slot_of, terms)
        slots.append(-1)
    return slots
