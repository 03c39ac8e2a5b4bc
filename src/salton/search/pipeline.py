"""Stacks the stages of one search, each a retriever: retrieve, fuse, boost, and reorder or sort."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from salton.errors import InputError
from salton.kernels.arrays import Array
from salton.kernels.sorted_sets import set_of
from salton.kernels.top_k import Rankings
from salton.query.sorting import FieldOrder
from salton.search.boosting import Boosted, Boosts
from salton.search.browsing import Sorted
from salton.search.counting import Matches
from salton.search.hybrid.fusion import DEPTH, Candidates
from salton.search.hybrid.reading import read
from salton.search.hybrid.retriever import Hybrid, HybridInputs, near_ones
from salton.search.paging import Paging
from salton.search.planner import Plan
from salton.search.promotion.reasons import leaders_of
from salton.search.promotion.tiers import Leaders, Promoted
from salton.search.reordering import (
    Diversified,
    Excluding,
    Reranked,
    RerankerInputs,
    RerankerScores,
)
from salton.search.retrievers import ALL, MemoizedScorer, Retriever, Scorer, Sortable, ranking_of
from salton.search.rewriting.corpus import Corpus
from salton.search.scorers import Scorers
from salton.types.request import BROWSE, MAX_DIVERSIFIED
from salton.vectors.stored_vectors import BestPassages

# A unit of the reranker's logit counts this many standard deviations of the earlier score.
_LOGIT, _LOGIT_IN_HYBRID = 0.35, 0.1


class Pipeline:
    reranked: Reranked | None = None
    _leaders: list[Leaders | None] | None
    paging: Paging | None = None
    matches: Matches | None = None  # if the request counts or sorts them

    def __init__(self, scorers: Scorers, plan: Plan) -> None:
        self.scorers, self.plan, request = scorers, plan, plan.request
        self.filter_notes = scorers.filter_notes(request) if request.is_filtered else ()
        self._built: dict[str, Scorer] = {}
        self._boosts = Boosts(scorers, request) if request.boost else None
        first: Sortable = self._hybrid() if plan.mode == "hybrid" else self._by_one_scorer()
        if plan.excluded is not None:
            first = Excluding(first, plan.excluded)
        self.retriever: Retriever = first
        if plan.reranker or request.diversity:
            self.retriever = self._reordered(first)
        if request.is_counted or plan.mode in ("boolean", BROWSE):
            # Every document matches in dense, so sorting all would ignore the query.
            find = self.candidates.near if request.sort and plan.mode == "dense" else first.matches
            self.matches = Matches(self.retriever, find, request.min_score, scorers.snapshot.count)
            if request.sort:
                order = FieldOrder(scorers.snapshot, scorers.ids, request.sort)
                self.retriever = Sorted(first, self.matches.__getitem__, order, len(plan.texts))

    def scorer(self, mode: str) -> Scorer:
        if (scorer := self._built.get(mode)) is None:
            plan = self.plan
            queries = plan.vectors if mode == "dense" else plan.queries
            scorer = self.scorers.scorer(mode, queries, plan.request)
            # Explanations, calibration and some promotions read each scorer's ranking again.
            request, snapshot = plan.request, self.scorers.snapshot
            is_graded = request.prefix or (snapshot.has_sections and request.is_free_text)
            if request.explain or snapshot.learned or is_graded:
                scorer = MemoizedScorer(scorer, len(plan.texts))
            self._built[mode] = scorer
        return scorer

    def pages(self) -> Rankings:
        """Returns the hits that the request asks for, of each query."""
        snapshot, request = self.scorers.snapshot, self.plan.request
        if request.is_paged:
            self.paging = Paging(snapshot, request)
            return self.paging.pages(self.retriever)
        return self.retriever.top(ALL, min(request.k, snapshot.count))

    def span(self, query: int, doc: int) -> list[int] | None:
        """Returns the passage of a document that a model scored, or None if no model did."""
        docs = np.array([doc])
        if self.reranked and (read := self.reranked.span(query, doc)):
            return read
        if self.plan.vectors is None:
            return None
        return self.candidates.best_passages(query, docs).spans[0].tolist()  # type: ignore[no-any-return]

    def spans(self, rankings: Rankings) -> list[list[int]] | None:
        """Returns `span` for every hit of the rankings, in a row."""
        if self.reranked:
            each = enumerate(rankings.split())
            return [self.span(n, doc) or [-1, -1] for n, own in each for doc in own.docs.tolist()]
        if self.plan.vectors is None:
            return None
        return self.scorers.vector_index().spans(self.plan.vectors, rankings)

    def fused_parts(self, query: int) -> tuple[Array, Array]:
        """Returns a hybrid search's candidates, and a row of PARTS for each."""
        assert isinstance(self.retriever, Hybrid)
        return self.retriever.parts(query)

    def unfiltered(self) -> "Pipeline":
        if self.plan.request.where is None:
            return self
        request = replace(self.plan.request, where=None, params=None)
        return Pipeline(self.scorers, replace(self.plan, request=request))

    def plain(self) -> "Pipeline":
        """Returns one whose scores are those that a calibration was fitted on."""
        if self.plan.request.where is None and not self.plan.request.prefix:
            return self
        request = replace(self.plan.request, where=None, params=None, prefix=False)
        return Pipeline(self.scorers, replace(self.plan, request=request))

    @property
    def candidates(self) -> "CandidateFetcher":
        return CandidateFetcher(self.scorers, self.plan)

    def _by_one_scorer(self) -> Sortable:
        scorer = self.scorer(self.plan.mode)
        if self._boosts:
            scorer = Boosted(scorer, self._boosts, self.scorers, len(self.plan.texts))
        self._leaders = self._led(scorer)
        return Promoted(scorer, self._leaders, self.scorers.ids) if self._leaders else scorer

    def _led(self, scorer: Scorer) -> list[Leaders | None] | None:
        """Returns each query's promoted documents, or None if no query has any."""
        mode, request = self.plan.mode, self.plan.request
        if not request.may_promote or mode in ("boolean", BROWSE) or self.plan.excluded is not None:
            return None
        corpus = Corpus(self.scorers, request)
        found = [
            leaders_of(corpus, mode, own, n, scorer) for n, own in enumerate(self.plan.queries)
        ]
        return found if any(found) else None

    def _hybrid(self) -> Sortable:
        self._leaders = self._led(self.scorer("bm25"))
        inputs = HybridInputs(
            keywords=self.scorer("bm25"),
            meaning=self.scorer("dense"),
            leaders=self._leaders or [None] * len(self.plan.texts),
            candidates=self.candidates.for_fusion,
            near=self.candidates.near,
            boosts=self._boosts,
        )
        return Hybrid(inputs, self.scorers.ids, self.plan.request)

    def _reordered(self, retriever: Retriever) -> Retriever:
        request, ids, queries = self.plan.request, self.scorers.ids, len(self.plan.texts)
        count = self.scorers.snapshot.count
        if self.plan.reranker:
            weight = _LOGIT_IN_HYBRID if self.plan.mode == "hybrid" else _LOGIT
            tiers = partial(_tiers, self._leaders)
            inputs = RerankerInputs(self.candidates.rerank, tiers, weight, count, not request.depth)
            depth = min(request.reranked, count)
            retriever = self.reranked = Reranked(retriever, queries, depth, ids, inputs)
        if request.diversity:
            if (depth := min(request.diversified, count)) > MAX_DIVERSIFIED:
                raise InputError(f"diversity reorders at most {MAX_DIVERSIFIED:,} hits; lower k")
            likeness = self.candidates.likeness
            retriever = Diversified(retriever, queries, depth, ids, likeness, request.diversity)
        return retriever


def _tiers(leaders: list[Leaders | None] | None, query: int, docs: Array) -> Array:
    return own.tiers(docs) if leaders and (own := leaders[query]) else np.zeros(len(docs))


class CandidateFetcher(NamedTuple):
    """Fetches what the later stages need of their candidates.

    The stages hold this and not their pipeline, since a cycle would keep the snapshot mapped.
    """

    scorers: Scorers
    plan: Plan

    def best_passages(self, query: int, docs: Array) -> BestPassages:
        assert self.plan.vectors is not None
        return self.scorers.vector_index().best_passages(self.plan.vectors[query], docs)

    def for_fusion(self, query: int, docs: Array, shares: Array) -> Candidates:
        plan, best, scorers = self.plan, self.best_passages(query, docs), self.scorers
        assert plan.vectors is not None
        fields, text = scorers.fields(plan.request), plan.queries[query].text
        reader = partial(read, text, scorers.snapshot, fields, docs, best.spans)
        vector, fluency = plan.vectors[query], plan.fluency(text) if plan.fluency else 1.0
        return Candidates(shares, best.cosines, best.vectors, vector, fluency, reader)

    def near(self, query: int) -> Array:
        """Returns the documents that match by meaning. Only the scope changes which are near."""
        assert self.plan.vectors is not None
        request = replace(self.plan.request, where=None, params=None)
        scorer: Sortable = self.scorers.scorer("dense", self.plan.vectors, request)
        if (excluded := self.plan.excluded) is not None:
            scorer = Excluding(scorer, excluded)
        in_scope = self.scorers.allowed(request)
        documents = np.count_nonzero(in_scope) if len(in_scope) else self.scorers.snapshot.count
        has_others = self.plan.mode == "hybrid" and bool(
            len(ranking_of(self.scorers.scorer("bm25", self.plan.queries, request), query, 1).docs)
        )
        near = set_of(near_ones(ranking_of(scorer, query, DEPTH), int(documents), has_others))
        return self.scorers.scope(self.plan.request).passing(near)

    def rerank(self, query: int, docs: Array) -> RerankerScores:
        plan, spans = self.plan, np.full((len(docs), 2), -1)
        assert plan.reranker
        if plan.vectors is not None:
            spans = self.best_passages(query, docs).spans
        documents = list(map(self.scorers.snapshot.document, docs.tolist()))
        text = plan.queries[query].text
        return RerankerScores(*plan.reranker(text, documents, spans), plan.reranker.trust(text))

    def likeness(self, query: int, docs: Array) -> Array:
        """Returns the cosine of each pair's best passages, or without vectors their Jaccard."""
        if self.plan.vectors is not None:
            vectors = self.best_passages(query, docs).vectors.astype(np.float64)
            return np.asarray(np.round(vectors @ vectors.T, 6))  # Rounding makes copies tie.
        fields = self.scorers.fields(self.plan.request)
        texts = (self.scorers.snapshot.text(doc, fields) for doc in docs.tolist())
        sets = list(map(set, map(self.scorers.analyzer.terms, texts)))
        shared = np.array([[len(own & other) for other in sets] for own in sets])
        sizes = shared.diagonal()
        return np.asarray(shared / np.maximum(1, np.add.outer(sizes, sizes) - shared))
