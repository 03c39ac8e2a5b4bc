"""Builds explanations: a retriever's breakdown of a score, and what became of the document."""

from dataclasses import replace

import numpy as np

from salton.search.paging import Paging
from salton.search.pipeline import Pipeline
from salton.search.retrievers import ScoreBreakdown, place_in
from salton.types.explanation import BestPassage, Explanation
from salton.types.results import SCORES


def explain_hit(pipeline: Pipeline, query: int, doc: int, rank: int, score: float) -> Explanation:
    return _explanation(
        pipeline, query, doc, pipeline.retriever.breakdown(query, doc), score, rank, None
    )


def explain_document(pipeline: Pipeline, doc: int) -> Explanation:
    """Explains a document in a search of one query, whether or not the search returns it."""
    request = pipeline.plan.request
    is_hit = doc in pipeline.pages().docs
    breakdown = pipeline.retriever.breakdown(0, doc)
    if not breakdown.passes:
        otherwise = explain_document(pipeline.unfiltered(), doc)
        fate = f"it has rank {otherwise.rank:,}" if otherwise.rank else otherwise.reason
        filtered = f"filtered out by {request.where}; without the filter, {fate}"
        return replace(otherwise, rank=None, reason=filtered)
    if breakdown.absence:
        return _explanation(pipeline, 0, doc, breakdown, breakdown.score, None, breakdown.absence)

    snapshot = pipeline.scorers.snapshot
    place, score = place_in(pipeline.retriever, 0, doc, snapshot.count)
    grouping = replace(request, offset=0, k=place + 1, min_score=None)
    listed = Paging(snapshot, grouping).pages(pipeline.retriever).docs.tolist()
    rank = listed.index(doc) + 1 if doc in listed else None
    reason: str | None = None
    if rank is None:
        rules = {f"distinct {request.distinct!r}": request.distinct, "per_file": request.per_file}
        rule = " or ".join(name for name, value in rules.items() if value)
        reason = f"it would have rank {place + 1:,}, but {rule} keeps a better hit in its place"
    elif request.min_score is not None and score < request.min_score:
        rank, reason = None, f"its score is under min_score {request.min_score:g}"
    elif not request.offset < rank <= request.offset + request.k:
        shown = f"{request.offset + 1:,} to {request.offset + request.k:,}"
        reason = f"rank {rank:,}, and the search returns ranks {shown}"
    elif not is_hit:
        reason = "approximate search missed it; exact search would not"
    return _explanation(pipeline, 0, doc, breakdown, score, rank, reason)


def _explanation(
    pipeline: Pipeline,
    query: int,
    doc: int,
    breakdown: ScoreBreakdown,
    score: float,
    rank: int | None,
    reason: str | None,
) -> Explanation:
    document, docs, passage = pipeline.scorers.snapshot.document(doc), np.array([doc]), None
    if not breakdown.absence and (span := pipeline.span(query, doc)) and span[1] >= 0:
        start, end = span
        cosine = (
            None
            if pipeline.reranked and pipeline.reranked.span(query, doc)
            else float(pipeline.candidates.best_passages(query, docs).cosines[0])
        )
        passage = BestPassage(start, end, document.text[start:end], cosine)
    plan = pipeline.plan
    kind = plan.request.score_kind(plan.mode, plan.reranker is not None)
    return Explanation(
        document.id,
        pipeline.plan.mode,
        SCORES[kind][0],
        float(score),
        breakdown.formula,
        tuple(breakdown.parts),
        tuple(breakdown.terms),
        passage,
        rank,
        reason,
        plan.queries[query].corrected,
    )
