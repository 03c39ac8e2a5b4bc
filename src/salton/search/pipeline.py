"""Stacks the stages of one search, each a retriever: retrieve, fuse, rerank and diversify."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from salton.analysis.identifiers import identifiers_in
from salton.errors import InputError
from salton.kernels.arrays import Array
from salton.kernels.top_k import Rankings
from salton.search.hybrid import Hybrid, HybridInputs
from salton.search.paging import Paging
from salton.search.planner import Plan
from salton.search.reordering import Diversified, Excluding, Reranked, RerankerScores
from salton.search.retrievers import ALL, MemoizedScorer, Retriever, Scorer
from salton.search.scorers import Scorers
from salton.types.request import MAX_DIVERSIFIED
from salton.vectors.stored_vectors import BestPassages


class Pipeline:
    reranked: Reranked | None = None
    paging: Paging | None = None

    def __init__(self, scorers: Scorers, plan: Plan) -> None:
        self.scorers, self.plan, request = scorers, plan, plan.request
        self.filter_notes = () if request.where is None else scorers.filter_notes(request)
        self._built: dict[str, Scorer] = {}
        retriever = self._hybrid() if plan.mode == "hybrid" else self.scorer(plan.mode)
        if plan.excluded is not None:
            retriever = Excluding(retriever, plan.excluded)
        if plan.reranker or request.diversity:
            retriever = self._reordered(retriever)
        self.retriever: Retriever = retriever

    def scorer(self, mode: str) -> Scorer:
        if (scorer := self._built.get(mode)) is None:
            plan = self.plan
            queries = plan.vectors if mode == "dense" else plan.texts
            scorer = self.scorers.scorer(mode, queries, plan.request)
            # Explanations and calibration read each scorer's ranking again.
            if plan.request.explain or self.scorers.snapshot.learned:
                scorer = MemoizedScorer(scorer, len(plan.texts))
            self._built[mode] = scorer
        return scorer

    def pages(self) -> Rankings:
        """Returns the hits that the request asks for, of each query."""
        snapshot, request = self.scorers.snapshot, self.plan.request
        if request.is_paged or (snapshot.has_sections and request.per_file != 0):
            self.paging = Paging(snapshot, self.plan.mode, request)
            return self.paging.pages(self.retriever)
        return self.retriever.top(ALL, min(request.k, snapshot.count))

    def span(self, query: int, doc: int) -> list[int] | None:
        """Returns the passage of a document that a model scored, or None if no model did."""
        docs = np.array([doc])
        if self.reranked:
            return self.reranked.spans(query, docs)[0]
        if self.plan.vectors is None:
            return None
        return self.candidates.best_passages(query, docs).spans[0].tolist()  # type: ignore[no-any-return]

    def spans(self, rankings: Rankings) -> list[list[int]] | None:
        """Returns `span` for every hit of the rankings, in a row."""
        if self.reranked:
            each = enumerate(rankings.split())
            return [span for query, own in each for span in self.reranked.spans(query, own.docs)]
        if self.plan.vectors is None:
            return None
        return self.scorers.vector_index().spans(self.plan.vectors, rankings)

    def unfiltered(self) -> "Pipeline":
        if self.plan.request.where is None:
            return self
        request = replace(self.plan.request, where=None, params=None)
        return Pipeline(self.scorers, replace(self.plan, request=request))

    @property
    def candidates(self) -> "CandidateFetcher":
        return CandidateFetcher(self.scorers, self.plan)

    def _hybrid(self) -> Retriever:
        plan, terms_of = self.plan, self.scorers.analyzer.terms
        has_identifiers = any(identifiers_in(text, terms_of) for text in plan.texts)
        inputs = HybridInputs(
            identifiers=self.scorer("identifiers") if has_identifiers else None,
            keywords=self.scorer("bm25"),
            meaning=self.scorer("dense"),
            best_passages=self.candidates.best_passages,
        )
        return Hybrid(inputs, len(plan.texts), self.scorers.ids, plan.request)

    def _reordered(self, retriever: Retriever) -> Retriever:
        request, ids, queries = self.plan.request, self.scorers.ids, len(self.plan.texts)
        depth = min(request.reordered, self.scorers.snapshot.count)
        if self.plan.reranker:
            rerank = self.candidates.rerank
            retriever = self.reranked = Reranked(retriever, queries, depth, ids, rerank)
        if request.diversity:
            if depth > MAX_DIVERSIFIED:
                raise InputError(f"diversity reorders at most {MAX_DIVERSIFIED:,} hits; lower k")
            likeness = self.candidates.likeness
            retriever = Diversified(retriever, queries, depth, ids, likeness, request.diversity)
        return retriever


class CandidateFetcher(NamedTuple):
    """Fetches what the later stages need of their candidates.

    The stages hold this and not their pipeline, since a cycle would keep the snapshot mapped.
    """

    scorers: Scorers
    plan: Plan

    def best_passages(self, query: int, docs: Array) -> BestPassages:
        assert self.plan.vectors is not None
        return self.scorers.vector_index().best_passages(self.plan.vectors[query], docs)

    def rerank(self, query: int, docs: Array) -> RerankerScores:
        plan, spans = self.plan, np.full((len(docs), 2), -1)
        assert plan.reranker
        if plan.vectors is not None:
            spans = self.best_passages(query, docs).spans
        documents = list(map(self.scorers.snapshot.document, docs.tolist()))
        scores, read = plan.reranker(plan.texts[query], documents, spans)
        return RerankerScores(scores, read)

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
