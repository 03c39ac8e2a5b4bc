"""Jaccard, TF-IDF cosine and BM25 over one snapshot."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, read_only
from salton.kernels.top_k import Ranking, Rankings
from salton.lexical.conjunction import best_matches, documents_with_all
from salton.lexical.maxscore import score_documents, top_documents, weigh_query
from salton.lexical.norms import Vocabulary, document_norms
from salton.lexical.similarities import BM25, SUM, Similarity, TfIdf
from salton.lexical.statistics import CollectionStatistics
from salton.lexical.weights import TermWeights, WeightInputs
from salton.types.explanation import TermShare


class LexicalIndex:
    """Scores a snapshot by one similarity. Given `only`, TF-IDF vectors have no other terms."""

    def __init__(
        self,
        snapshot: Snapshot,
        collection: CollectionStatistics | None,
        ids: Array,
        similarity: Similarity,
        only: Sequence[str] | None = None,
    ) -> None:
        features = None
        if isinstance(similarity, TfIdf):
            wanted = None if only is None or similarity.max_features is not None else set(only)
            counts = collection.counts(wanted) if collection else None
            vocabulary = Vocabulary.of(snapshot, wanted)
            vocabulary = vocabulary if counts is None else vocabulary.within(counts)
            used = np.arange(len(vocabulary.df))
            if similarity.max_features is not None:
                used = vocabulary.most_frequent(similarity.max_features)
                features = dict(zip(vocabulary.terms.take(used).to_pylist(), used, strict=True))
                if only is not None:
                    used = np.array([features[t] for t in set(only) & features.keys()], np.int64)
            lengths = document_norms(
                snapshot, vocabulary, similarity, used, (collection or snapshot).count
            )
        else:
            readers, is_bm25 = (
                (r.segment.postings for r in snapshot.readers),
                isinstance(similarity, BM25),
            )
            stored = [own.lengths if is_bm25 else own.distinct_counts for own in readers]
            lengths = np.concatenate(stored, dtype=np.float64)
        self._weights = TermWeights(
            WeightInputs(snapshot, collection, similarity, lengths, features)
        )
        self._ids = ids

    def top(
        self, queries: Sequence[list[str]], k: int, allowed: Array, least: float = 0.0
    ) -> Rankings:
        """Documents that score under `least` may be left out."""
        weights = self._weights
        slots: list[int] = []
        try:
            for terms in queries:
                slots += map(weights.slots.__getitem__, terms)
                slots.append(-1)
        except KeyError:
            weights = self.load(list(chain.from_iterable(queries)))
            slots = [slot for own in queries for slot in (*map(weights.slots.__getitem__, own), -1)]
        docs, scores, ends = top_documents(
            weights.table, np.array(slots, np.int64), k, least, allowed, self._ids
        )
        return Rankings(docs, scores, ends)

    def scores(self, terms: list[str], docs: Array, presence: float) -> Array:
        order, scores = np.argsort(docs), np.empty(len(docs))
        ordered = read_only(docs[order].astype(np.uint32))
        weights, slots = self._slots(terms)
        scores[order] = score_documents(weights.table, slots, ordered, presence)
        return scores

    def best_among(self, terms: list[str], docs: Array, k: int) -> Ranking:
        """`docs` are in ascending order."""
        weights, slots = self._slots(terms)
        return Ranking._make(best_matches(weights.table, slots, docs, k, self._ids))

    def documents_with_all(self, terms: list[str]) -> Array:
        weights, slots = self._slots(terms)
        table = weights.table
        return read_only(documents_with_all(table.lists, table.docs, table.bitmaps, slots))

    def documents_of_each(self, terms: list[str]) -> list[Array]:
        return list(map(self.load(terms).documents, set(terms)))

    def ceiling(self, terms: list[str]) -> float:
        """For BM25 this is the sum of idf. A term that no document has counts as the rarest."""
        if self._weights.table.form != SUM:
            return 1.0
        weights, slots = self._slots(terms)
        return float(weights.table.idf[slots].sum())

    def shares(
        self, terms: list[str], doc: int, counts: Mapping[str, int]
    ) -> tuple[str, list[TermShare]]:
        """Returns the formula in words, and what each term adds, from the weights that rank."""
        weights, query = self._slots(terms)
        table = weights.table
        slots, factors, beta = weigh_query(table, query)
        factor_of = dict(zip(slots.tolist(), factors.tolist(), strict=True))
        length = float(table.lengths[doc])
        union = beta + length - len(counts.keys() & terms)
        shares = []
        for term, repeats in Counter(terms).items():
            slot, share = weights.slots[term], 0.0
            start, end, _, df = table.lists[slot].tolist()
            if term in counts and slot in factor_of:
                weight = table.weights[start + np.searchsorted(table.docs[start:end], doc)]
                share = 1 / union if beta else float(weight * factor_of[slot])
            idf = float(table.idf[slot]) if df else 0.0
            shares.append(TermShare(term, repeats, counts.get(term, 0), df, idf, share))
        return weights.inputs.similarity.in_words(length, weights.mean_length, union), shares

    def matches(self, terms: list[str]) -> Array:
        """Returns a mask of the documents that score above 0."""
        weights = self.load(terms)
        mask = np.zeros(len(weights.table.lengths), np.bool_)
        for term in set(terms):
            if weights.table.idf[weights.slots[term]] > 0:
                mask[weights.documents(term)] = True
        return mask

    def load(self, terms: list[str]) -> TermWeights:
        """Returns weights that include these terms."""
        weights = self._weights
        if not all(map(weights.slots.__contains__, terms)):
            weights = self._weights = weights.having(terms)
        return weights

    def _slots(self, terms: list[str]) -> tuple[TermWeights, Array]:
        weights = self._weights
        try:
            slots = [*map(weights.slots.__getitem__, terms)]
        except KeyError:
            weights = self.load(terms)
            slots = [*map(weights.slots.__getitem__, terms)]
        return weights, np.array(slots, np.int64)
