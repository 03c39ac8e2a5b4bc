"""Collects a pipeline's rankings into results, with their counts, probabilities and notes."""

from typing import NamedTuple

from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array
from salton.kernels.ids import ids_of
from salton.kernels.top_k import Ranking, Rankings
from salton.search.counting import Counts, counts_of
from salton.search.evidence import calibration_for, evidence_of, probabilities_of
from salton.search.explaining import explain_hit
from salton.search.fetching import HitDocuments, OpenResults, StoredPage
from salton.search.no_hits import why_no_hits
from salton.search.pipeline import Pipeline
from salton.search.planner import Plan
from salton.types.explanation import Explanation
from salton.types.hits import SentPage
from salton.types.request import BROWSE
from salton.types.results import Results


class _Verdict(NamedTuple):
    """What calibration says of one query's hits."""

    evidence: dict[str, Array] | None = None
    probabilities: list[float] | None = None
    refusal: str | None = None  # given if the search abstains


_UNCALIBRATED = _Verdict()
_UNCOUNTED = Counts()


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
    is_approximate = plan.vectors is not None and bool(snapshot.graphs) and not request.exact
    found, start = [], 0
    for query, end in enumerate(ends.tolist()):
        text, verdict = plan.texts[query], verdicts[query] if verdicts else _UNCALIBRATED
        matches = pipeline.matches
        counts = _UNCOUNTED if matches is None else counts_of(snapshot, request, matches[query])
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
            notes + crowding + truncation + counts.notes,
            counts.total,
            counts.facets,
            is_approximate,
            bool(truncation),
            verdict.refusal is not None,
            verdict.evidence,
            plan.queries[query].corrected,
            counts.ranges,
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
        total=0 if plan.mode in ("boolean", BROWSE) or request.sort else None,
        facets={field: {} for field in request.facets} or None,
        ranges={field: [] for field in request.ranges or ()} or None,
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
