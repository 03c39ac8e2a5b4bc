"""Stages that take a retriever's best documents and put them in another order."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from salton.arrays import Array
from salton.explanation import Part
from salton.ranking.ids import ids_of
from salton.ranking.retrievers import Account, Retriever, Tally
from salton.ranking.top import Ranking, Rankings, apart, best_of, joined


class Judged(NamedTuple):
    scores: Array
    spans: Array  # what was read of each document's text


class Without:
    """All but one document: that for which others like it are sought."""

    def __init__(self, first: Retriever, doc: int) -> None:
        self._first, self._doc = first, doc
        self.tally, self.account = first.tally, first.account

    def top(self, queries: slice, k: int) -> Rankings:
        rankings = apart(self._first.top(queries, k + 1))
        return joined([(d[d != self._doc][:k], s[d != self._doc][:k]) for d, s in rankings])


class _Reordered:
    def __init__(self, first: Retriever, queries: int, depth: int, ids: Array) -> None:
        self._first, self._depth, self._ids = first, depth, ids
        self._numbers = range(queries)
        self._rankings: dict[int, Ranking] = {}

    def top(self, queries: slice, k: int) -> Rankings:
        numbers = self._numbers[queries]
        if not all(number in self._rankings for number in numbers):
            pools = apart(self._first.top(queries, self._depth))
            for number, (docs, scores) in zip(numbers, pools, strict=True):
                scores = self._rescored(number, docs, scores) if len(docs) else scores
                self._rankings[number] = best_of(self._ids, docs, scores, len(docs))
        return joined([(self._rankings[n][0][:k], self._rankings[n][1][:k]) for n in numbers])

    def tally(self, query: int, fields: Sequence[str], or_embedded: bool = False) -> Tally:
        return self._first.tally(query, fields, or_embedded)

    def account(self, query: int, doc: int) -> Account:
        account = self._first.account(query, doc)
        if account.absence or not account.passes:
            return account
        if doc not in self.top(slice(query, query + 1), self._depth)[0]:
            absence = f"it is not in the best {self._depth:,} that are reordered"
            return account._replace(parts=[], absence=absence)
        return self._reaccounted(query, doc, account)

    def _rescored(self, query: int, docs: Array, scores: Array) -> Array:
        raise NotImplementedError

    def _reaccounted(self, query: int, doc: int, account: Account) -> Account:
        raise NotImplementedError


class Reranked(_Reordered):
    def __init__(
        self,
        first: Retriever,
        queries: int,
        depth: int,
        ids: Array,
        judge: Callable[[int, Array], Judged],
    ) -> None:
        super().__init__(first, queries, depth, ids)
        self._judge = judge
        self._read: dict[tuple[int, int], tuple[int, float, list[int]]] = {}

    def spans(self, query: int, docs: Array) -> list[list[int]]:
        return [self._read[query, doc][2] for doc in docs.tolist()]

    def scores(self, query: int, docs: Array) -> Array:
        return np.array([self._read[query, doc][1] for doc in docs.tolist()])

    def _rescored(self, query: int, docs: Array, scores: Array) -> Array:
        judged = self._judge(query, docs)
        each = zip(docs.tolist(), judged.scores.tolist(), judged.spans.tolist(), strict=True)
        for rank, (doc, score, span) in enumerate(each, 1):
            self._read[query, doc] = rank, score, span
        return judged.scores

    def _reaccounted(self, query: int, doc: int, account: Account) -> Account:
        rank, score, _ = self._read[query, doc]
        before = f"before reranking: rank {rank}, score {account.score:.4f}"
        return account._replace(
            formula="a cross-encoder read the query and the best passage together",
            parts=[Part("cross-encoder", score, before)],
        )


class Diversified(_Reordered):
    """Maximal marginal relevance (Carbonell and Goldstein, 1998).

    A document's score is its margin when it is picked. Margins only fall, so they stay in order.
    """

    def __init__(
        self,
        first: Retriever,
        queries: int,
        depth: int,
        ids: Array,
        likeness: Callable[[int, Array], Array],
        diversity: float,
    ) -> None:
        super().__init__(first, queries, depth, ids)
        self._likeness, self._diversity = likeness, diversity
        self._parts: dict[tuple[int, int], list[Part]] = {}

    def _rescored(self, query: int, docs: Array, scores: Array) -> Array:
        spread, weight = np.ptp(scores), self._diversity
        relevance = (scores - scores.min()) / spread if spread else np.ones(len(docs))
        likeness, names = self._likeness(query, docs), ids_of(self._ids, docs)
        repeats, nearest = np.zeros(len(docs)), np.zeros(len(docs), np.int64)
        margins, is_left = np.empty(len(docs)), np.ones(len(docs), np.bool_)
        for _ in docs:
            now = np.where(is_left, (1 - weight) * relevance - weight * repeats, -np.inf)
            at = int(now.argmax())
            margins[at], is_left[at] = now[at], False
            scaled = f"score {scores[at]:.4f}, scaled to {relevance[at]:.4f}, × {1 - weight:g}"
            like = f"likeness {repeats[at]:.4f} to {names[nearest[at]]} × {weight:g}"
            self._parts[query, int(docs[at])] = [
                Part("relevance", float((1 - weight) * relevance[at]), scaled),
                Part("repetition", float(0 - weight * repeats[at]), like if repeats[at] else ""),
            ]
            nearest[likeness[at] > repeats] = at
            repeats = np.maximum(repeats, likeness[at])
        return margins

    def _reaccounted(self, query: int, doc: int, account: Account) -> Account:
        formula = "relevance, less likeness to the nearest hit above it"
        return account._replace(formula=formula, parts=self._parts[query, doc])
