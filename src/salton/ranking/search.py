"""The stages of one search, for a group of queries: retrieve, fuse, rerank, diversify, page."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from salton.arrays import Array
from salton.documents import Document
from salton.errors import InputError
from salton.ranking.hybrid import Hybrid, Inputs
from salton.ranking.paging import Paging
from salton.ranking.reordering import Diversified, Judged, Reranked, Without
from salton.ranking.retrievers import ALL, Remembered, Retriever, Scorer
from salton.ranking.shard import Shard
from salton.ranking.stored_vectors import Best
from salton.ranking.top import Rankings, apart
from salton.request import MOST_DIVERSIFIED, SearchRequest
from salton.text.identifiers import identifiers_in

# Given a query, documents, and the span of each one's best passage, or -1s.
Judge = Callable[[str, list[Document], Array], tuple[Array, Array]]


class Queries(NamedTuple):
    texts: Sequence[str]
    vectors: Array | None  # in the modes that use them
    mode: str
    request: SearchRequest
    judge: Judge | None = None  # to rerank
    without: int | None = None  # a document to leave out


class Search:
    def __init__(self, shard: Shard, queries: Queries) -> None:
        self.shard, self.queries, self.reader = shard, queries, Reader(shard, queries)
        self.reranked: Reranked | None = None
        self.paging: Paging | None = None
        self._scorers: dict[str, Scorer] = {}
        texts, _, mode, request, judge, without = queries
        self.notes = shard.filter_notes(request)
        retriever: Retriever
        if mode == "hybrid":
            has_names = any(identifiers_in(text, shard.analyzer.terms) for text in texts)
            names = self.scorer("identifiers") if has_names else None
            inputs = Inputs(
                self.scorer("bm25"), self.scorer("dense"), names, self.reader.best_passages
            )
            retriever = Hybrid(inputs, len(texts), shard.ids, request)
        else:
            retriever = self.scorer(mode)
        if without is not None:
            retriever = Without(retriever, without)
        if judge or request.diversity:
            retriever = self._reordered(retriever)
        self.retriever = retriever

    def scorer(self, mode: str) -> Scorer:
        if (scorer := self._scorers.get(mode)) is None:
            texts, vectors, _, request, _, _ = self.queries
            scorer = self.shard.scorer(mode, vectors if mode == "dense" else texts, request)  # type: ignore[arg-type]
            if request.explain or self.shard.snapshot.learned:
                scorer = Remembered(scorer, len(texts))
            self._scorers[mode] = scorer
        return scorer

    def pages(self) -> Rankings:
        snapshot, request = self.shard.snapshot, self.queries.request
        if request.is_paged or (snapshot.has_sections and request.per_file != 0):
            self.paging = Paging(snapshot, self.queries.mode, request)
            return self.paging.pages(self.retriever)
        return self.retriever.top(ALL, min(request.k, snapshot.count))

    def span(self, query: int, doc: int) -> list[int] | None:
        """As `spans`, of one document."""
        docs = np.array([doc])
        if self.reranked:
            return self.reranked.spans(query, docs)[0]
        if self.queries.vectors is None:
            return None
        return self.reader.best_passages(query, docs).spans[0].tolist()  # type: ignore[no-any-return]

    def spans(self, rankings: Rankings) -> list[list[list[int]]]:
        """For each query, the passage of each hit that gave its score; nothing if none did."""
        if self.reranked:
            return [self.reranked.spans(n, docs) for n, (docs, _) in enumerate(apart(rankings))]
        if self.queries.vectors is None:
            return []
        spans = self.shard.dense().spans(self.queries.vectors, rankings)
        return [spans[a:b] for a, b in pairwise([0, *rankings[2].tolist()])]

    def unfiltered(self) -> "Search":
        if self.queries.request.where is None:
            return self
        request = replace(self.queries.request, where=None, params=None)
        return Search(self.shard, self.queries._replace(request=request))

    @property
    def score_kind(self) -> str:
        _, _, mode, request, judge, _ = self.queries
        return request.score_kind(mode, bool(judge))

    def _reordered(self, retriever: Retriever) -> Retriever:
        request, ids = self.queries.request, self.shard.ids
        stage = len(self.queries.texts), min(request.reordered, self.shard.snapshot.count), ids
        if self.queries.judge:
            retriever = self.reranked = Reranked(retriever, *stage, self.reader.judged)
        if request.diversity:
            if stage[1] > MOST_DIVERSIFIED:
                raise InputError(f"diversity reorders at most {MOST_DIVERSIFIED:,} hits; lower k")
            retriever = Diversified(retriever, *stage, self.reader.likeness, request.diversity)
        return retriever


class Reader(NamedTuple):
    """What later stages need of their candidates. Apart from `Search`, so as to make no cycle."""

    shard: Shard
    queries: Queries

    def best_passages(self, query: int, docs: Array) -> Best:
        assert self.queries.vectors is not None
        return self.shard.dense().best_passages(self.queries.vectors[query], docs)

    def judged(self, query: int, docs: Array) -> Judged:
        texts, vectors, _, _, judge, _ = self.queries
        assert judge
        spans = np.full((len(docs), 2), -1)
        if vectors is not None:
            spans = self.best_passages(query, docs).spans
        documents = list(map(self.shard.snapshot.document, docs.tolist()))
        return Judged(*judge(texts[query], documents, spans))

    def likeness(self, query: int, docs: Array) -> Array:
        """Of each pair: the cosine of their best passages, or without vectors their Jaccard."""
        if self.queries.vectors is not None:
            vectors = self.best_passages(query, docs).vectors.astype(np.float64)
            return np.asarray(np.round(vectors @ vectors.T, 6))  # so that copies tie
        texts = map(self.shard.snapshot.text, docs.tolist())
        sets = list(map(set, map(self.shard.analyzer.terms, texts)))
        shared = np.array([[len(own & other) for other in sets] for own in sets])
        sizes = shared.diagonal()
        return np.asarray(shared / np.maximum(1, np.add.outer(sizes, sizes) - shared))
