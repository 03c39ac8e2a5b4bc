"""Jaccard, TF-IDF cosine and BM25 over one snapshot."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from salton.arrays import Array
from salton.ranking.formulas import BM25, Formula, Jaccard, TfIdf
from salton.ranking.maxscore import score_documents, top_documents
from salton.ranking.norms import Vocabulary, document_norms
from salton.ranking.top import Rankings
from salton.ranking.weights import Source, TermWeights
from salton.store.snapshot import Snapshot


class Lexical:
    """One formula. Given `only`, TF-IDF vectors have no other terms than those."""

    def __init__(
        self, snapshot: Snapshot, ids: Array, formula: Formula, only: Sequence[str] | None = None
    ) -> None:
        features = None
        if isinstance(formula, TfIdf):
            limited = formula.max_features is not None
            vocabulary = Vocabulary.of(snapshot, None if only is None or limited else set(only))
            used = np.arange(len(vocabulary.df))
            if formula.max_features is not None:
                used = vocabulary.most_frequent(formula.max_features)
                features = dict(zip(vocabulary.terms.take(used).to_pylist(), used, strict=True))
                if only is not None:
                    used = np.array([features[t] for t in set(only) & features.keys()], np.int64)
            lengths = document_norms(snapshot, vocabulary, formula, used)
        else:
            name = {BM25: "lengths", Jaccard: "distinct"}[type(formula)]
            stored = [part.segment.file.read(name) for part in snapshot.parts]
            lengths = np.concatenate(stored, dtype=np.float64)
        self._table = TermWeights(Source(snapshot, formula, lengths, features))
        self._rule = formula.form, formula.damping
        self._ids = ids

    def top(self, queries: Sequence[list[str]], k: int, allowed: Array) -> Rankings:
        table, slots = self._slots(queries)
        return top_documents(
            *table.arrays, table.source.lengths, *self._rule, slots, k, allowed, self._ids
        )

    def score(self, terms: list[str], sorted_docs: Array) -> Array:
        """BM25 of chosen documents."""
        table, slots = self._slots([terms])
        lists, idf, _, docs, weights, bitmaps = table.arrays
        return score_documents(
            lists, idf, docs, weights, bitmaps, *self._rule, slots[:-1], sorted_docs
        )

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
        table = self.having(list(chain.from_iterable(queries)))
        slots: list[int] = []
        for terms in queries:
            slots += map(table.slots.__getitem__, terms)
            slots.append(-1)
        return table, np.array(slots, np.int64)
