"""Hands one commit of an index to `calibrate` and `tune`, as the functions that they take."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from salton.api.info import info_of
from salton.evaluation.target import LearningTarget, PlannedQueries, SearchTarget
from salton.search.searcher import Searcher
from salton.types.labels import Labels
from salton.types.results import Results
from salton.types.space import Vectors


def learning_target(
    path: Path,
    searcher: Searcher,
    labels: Callable[[], Labels],
    save: Callable[[str, object], None],
) -> LearningTarget:
    snapshot = searcher.snapshot

    def search(query: str, vector: Vectors | None = None, **options: Any) -> Results:
        return searcher.search([query], vector, options)[0]

    def plan(
        texts: Sequence[str], vectors: Vectors | None, options: Mapping[str, Any]
    ) -> PlannedQueries:
        made = searcher.planner.plan(texts, vectors, options)
        reranker = made.reranker.identity if made.reranker else None
        return PlannedQueries(made.mode, made.request, reranker, made.vectors, list(made.skipped))

    corpus = SearchTarget(search, snapshot.get, partial(info_of, path, snapshot), labels)
    return LearningTarget(corpus, plan, searcher.search, searcher.fused_parts, save)
