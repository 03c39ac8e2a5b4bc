"""Collects a pipeline's rankings into results, with their counts, probabilities and notes."""

from typing import NamedTuple

from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array
from salton.kernels.ids import ids_of
from salton.kernels.top_k import Ranking, Rankings
from salton.runtime.budget import spend
from salton.search.evidence import calibration_for, evidence_of, probabilities_of
from salton.search.explaining import explain_hit
from salton.search.fetching import HitDocuments, OpenResults, StoredPage
from salton.search.no_hits import why_no_hits
from salton.search.paging import at_least
from salton.search.pipeline import Pipeline
from salton.search.planner import Plan
from salton.search.retrievers import NO_DOCUMENTS, MatchCounts, counts_of_mask, mask_of, ranking_of
from salton.types.explanation import Explanation
from salton.types.hits import SentPage
from salton.types.results import Results


class _Verdict(NamedTuple):
    """What calibration says of one query's hits."""

    evidence: dict[str, Array] | None = None
    probabilities: list[float] | None = None
    refusal: str | None = None  # given if the search abstains


_UNCALIBRATED = _Verdict()
_UNCOUNTED = None, None


def collect(
    pipeline: Pipeline, open_results: OpenResults, with_evidence: bool = False
) -> list[Results]:
    plan, scorers, notes = pipeline.plan, pipeline.scorers, pipeline.filter_notes
    request, snapshot, rankings, verdicts = plan.request, scorers.snapshot, pipeline.pages(), None
    is_similar = plan.excluded is not None
    if (with_evidence or request.abstain or snapshot.learned) and not is_similar:
        rankings, verdicts, calibration_notes = _calibrate(pipeline, rankings, with_evidence)
        notes = calibration_notes + notes

    docs, scores, ends = rankings
    ids, spans = ids_of(scorers.ids, docs), pipeline.spans(rankings)
    documents = HitDocuments(snapshot, docs, ids, scorers.analyzer, open_results)
    kind = request.score_kind(plan.mode, plan.reranker is not None)
    is_counted = request.facets or plan.mode == "boolean"
    is_approximate = plan.vectors is not None and bool(snapshot.graphs) and not request.exact
    found, start = [], 0
    for query, end in enumerate(ends.tolist()):
        text, verdict = plan.texts[query], verdicts[query] if verdicts else _UNCALIBRATED
        total, facets = _count(pipeline, query) if is_counted else _UNCOUNTED
        crowding = pipeline.paging.notes(query) if pipeline.paging else ()
        truncation = plan.truncations.get(query, ())
        page = StoredPage(
            plan.queries[query],
            documents,
            start,
            spans and spans[start:end],
            verdict.probabilities,
            _explain(pipeline, query, docs[start:end], scores[start:end])
            if request.explain
            else None,
            request,
        )
        results = Results(
            "" if is_similar else text,
            plan.mode,
            kind,
            ids[start:end],
            scores[start:end],
            page,
            None if end > start else verdict.refusal or why_no_hits(pipeline, query),
            notes + crowding + truncation,
            total,
            facets or None,
            is_approximate,
            bool(truncation),
            verdict.refusal is not None,
            verdict.evidence,
            plan.queries[query].corrected,
        )
        found.append(results)
        start = end
    return found


def no_hits(snapshot: Snapshot, plan: Plan, query: int, reason: str) -> Results:
    """Answers a query that needs no search."""
    request, truncation = plan.request, plan.truncations.get(query, ())
    # This refuses `abstain` without a calibration, as a search would.
    calibration_for(snapshot, plan)
    return Results(
        query=plan.texts[query] if plan.excluded is None else "",
        mode=plan.mode,
        score_kind=request.score_kind(plan.mode, plan.reranker is not None),
        ids=[],
        scores=[],
        page=SentPage([], str, request.highlight),
        reason=reason,
        notes=truncation,
        total=0 if plan.mode == "boolean" else None,
        facets={field: {} for field in request.facets} or None,
        query_truncated=bool(truncation),
    )


def _calibrate(
    pipeline: Pipeline, rankings: Rankings, with_evidence: bool
) -> tuple[Rankings, list[_Verdict] | None, tuple[str, ...]]:
    """Gives the hits probabilities, and drops those under the cut-off if the request abstains."""
    calibration, notes = calibration_for(pipeline.scorers.snapshot, pipeline.plan)
    if not (calibration or with_evidence):
        return rankings, None, notes
    plain, abstains = pipeline.plain(), pipeline.plan.request.abstain
    pages, verdicts = [], []
    for query, page in enumerate(rankings.split()):
        evidence = evidence_of(pipeline, plain, query, page.docs)
        if calibration is None:
            pages.append(page)
            verdicts.append(_Verdict(evidence))
            continue
        chances = probabilities_of(calibration, evidence, pipeline.plan.queries[query])
        kept = chances >= (calibration.cutoff if abstains else 0)
        refusal = calibration.refusal(chances) if abstains and not kept.any() else None
        pages.append(Ranking(page.docs[kept], page.scores[kept]))
        verdicts.append(_Verdict(evidence, chances[kept].tolist(), refusal))
    return Rankings.join(pages), verdicts, notes


def _explain(pipeline: Pipeline, query: int, docs: Array, scores: Array) -> list[Explanation]:
    hits = enumerate(
        zip(docs.tolist(), scores.tolist(), strict=True), pipeline.plan.request.offset + 1
    )
    return [explain_hit(pipeline, query, doc, rank, score) for rank, (doc, score) in hits]


def _count(pipeline: Pipeline, query: int) -> MatchCounts:
    spend()
    request, snapshot = pipeline.plan.request, pipeline.scorers.snapshot
    if request.min_score is None and pipeline.plan.excluded is None:
        return pipeline.retriever.count_matches(query, request.facets, NO_DOCUMENTS)
    matches = at_least(ranking_of(pipeline.retriever, query, snapshot.count), request.min_score)
    return counts_of_mask(snapshot, mask_of(snapshot, matches.docs), request.facets)
