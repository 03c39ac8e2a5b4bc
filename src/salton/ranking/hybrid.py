"""Hybrid search: retrieve by BM25 and by cosine, then fuse."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from salton.arrays import Array
from salton.explanation import Part
from salton.ranking.fusion import DEPTH, PRESENCE, RRF_OFFSET, Evidence, Fused, fuse, fuse_ranks
from salton.ranking.retrievers import Account, Scorer, Tally, ranking_of
from salton.ranking.stored_vectors import Best
from salton.ranking.top import Ranking, Rankings, apart, best_of, joined
from salton.request import SearchRequest


class Inputs(NamedTuple):
    by_terms: Scorer
    by_vectors: Scorer
    by_identifiers: Scorer | None
    best_passages: Callable[[int, Array], Best]  # for a query's number, and documents


class Hybrid:
    def __init__(self, inputs: Inputs, queries: int, ids: Array, request: SearchRequest) -> None:
        self._inputs, self._ids, self._request = inputs, ids, request
        self._numbers = range(queries)
        weight = request.dense_weight
        self._sides = [inputs.by_terms] * (weight < 1) + [inputs.by_vectors] * (weight > 0)
        self._names = inputs.by_identifiers if weight < 1 and request.fusion != "rrf" else None
        self._lists = self._sides + ([self._names] if self._names else [])
        self._fused: dict[int, tuple[Array, Fused]] = {}

    def top(self, queries: slice, k: int) -> Rankings:
        lists = [apart(side.top(queries, max(k, DEPTH))) for side in self._lists]
        each = zip(self._numbers[queries], *lists, strict=True)
        return joined([best_of(self._ids, *self._scored(n, own), k) for n, *own in each])

    def tally(self, query: int, fields: Sequence[str], or_embedded: bool = False) -> Tally:
        return self._sides[0].tally(query, fields, len(self._sides) == 2)

    def account(self, query: int, doc: int) -> Account:
        accounts = [side.account(query, doc) for side in self._sides]
        own = accounts[0]
        if all(account.absence for account in accounts):
            absence = " and ".join(str(account.absence) for account in accounts)
            return own._replace(parts=[], absence=absence)
        if not own.passes:
            return own
        depth = DEPTH
        while True:
            rankings = [ranking_of(side, query, depth) for side in self._lists]
            docs, scores = self._scored(query, rankings)
            if (places := np.flatnonzero(docs == doc)).size:
                break
            depth *= 8
        candidates, fused = self._fused[query]
        if (place := places[0]) < len(candidates):
            presence = 0 if self._request.fusion == "rrf" else PRESENCE
            terms = [
                replace(t, share=t.share + presence * t.idf * t.query_tf) if t.tf else t
                for t in own.terms
            ]
            return own._replace(
                formula=fused.formula, parts=fused.parts_of(place), absence=None, terms=terms
            )
        formula = f"neither BM25 nor cosine has it in its best {DEPTH}, so it follows those that do"
        detail = f"its better rank is {_merged(rankings)[1][place]:,}"
        return own._replace(
            formula=formula, parts=[Part("rank", float(scores[place]), detail)], absence=None
        )

    def _scored(self, query: int, rankings: list[Ranking]) -> Ranking:
        """The candidates first. Those past them follow in order, so no score depends on k."""
        docs, ranks = _merged(rankings)
        request = self._request
        if request.fusion == "rrf":
            weights = 2 * (1 - request.dense_weight), 2 * request.dense_weight
            scores = min(filter(None, weights)) / (RRF_OFFSET + ranks)
        else:
            scores = DEPTH / ranks
        if count := np.count_nonzero(ranks <= DEPTH):
            # Only an approximate list's first documents can change as it gets longer.
            if query not in self._fused or not np.array_equal(self._fused[query][0], docs[:count]):
                self._fused[query] = docs[:count], self._fuse(query, docs[:count], rankings)
            scores[:count] = self._fused[query][1].scores()
        return docs, scores

    def _fuse(self, query: int, docs: Array, rankings: list[Ranking]) -> Fused:
        inputs, request = self._inputs, self._request
        if request.fusion == "rrf":
            return fuse_ranks(docs, [own[:DEPTH] for own, _ in rankings], request.dense_weight)
        best = inputs.best_passages(query, docs)
        bm25 = inputs.by_terms.scores(query, docs, PRESENCE)
        exact = self._names.scores(query, docs) > 0 if self._names else np.zeros(len(docs), bool)
        evidence = Evidence(bm25, best.cosines, best.vectors, exact)
        return fuse(evidence, request.dense_weight, request.feedback)


def _merged(rankings: list[Ranking]) -> tuple[Array, Array]:
    """Each document once, with its better rank, in that order: the same however it is stored."""
    ranks = np.concatenate([np.arange(1, len(docs) + 1) for docs, _ in rankings])
    order = np.argsort(ranks, kind="stable")
    docs = np.concatenate([docs for docs, _ in rankings])[order]
    firsts = np.sort(np.unique(docs, return_index=True)[1])
    return docs[firsts], ranks[order[firsts]]
