"""Says why a search found nothing."""

from dataclasses import replace

import numpy as np

from salton.errors import listing
from salton.search.pipeline import Pipeline
from salton.search.retrievers import ranking_of
from salton.search.rewriting.corpus import Corpus
from salton.search.rewriting.correction import corrected
from salton.types.request import BROWSE


def why_no_hits(pipeline: Pipeline, query: int) -> str:
    plan, cause = pipeline.plan, _cause(pipeline, query)
    if plan.request.does("typos") or plan.excluded is not None or plan.mode == BROWSE:
        return cause
    typed = plan.queries[query]
    meant = corrected(Corpus(pipeline.scorers, plan.request), typed.text, typed.unfinished)
    return f"{cause}; did you mean {meant.text!r}?" if meant else cause


def _why_none_passes(pipeline: Pipeline) -> str:
    from salton.query.filters import texts_taken_for_lists  # Its SQL parser is slow to import.

    request, snapshot = pipeline.plan.request, pipeline.scorers.snapshot
    for name in (
        texts_taken_for_lists(snapshot, request.where, request.params) if request.where else ()
    ):
        return (
            f"{name!r} holds plain text and not lists, so IN compares each whole value; use LIKE, "
            f"or index it with --lists '{name}=SEPARATOR'"
        )
    return "no document passes the filter"


def _cause(pipeline: Pipeline, query: int) -> str:
    plan, request, scorers = pipeline.plan, pipeline.plan.request, pipeline.scorers

    def has_hits(pipeline: Pipeline) -> bool:
        return bool(np.size(ranking_of(pipeline.retriever, query, 1).docs))

    unlimited = replace(request, sort=(), min_score=None) if request.sort else None
    ranked = Pipeline(scorers, replace(plan, request=unlimited)) if unlimited else pipeline
    if (request.offset or request.min_score is not None) and has_hits(ranked):
        limits = {"offset": request.offset or None, "min_score": request.min_score}
        named = " and ".join(f"{k} {v}" for k, v in limits.items() if v is not None)
        return f"there are matches, but none is left after {named}"
    if request.is_filtered:
        if not scorers.any_passes(request):
            return _why_none_passes(pipeline)
        if has_hits(pipeline.unfiltered()):
            return "documents match the query, but none of them passes the filter"
    if plan.excluded is not None:
        return "no other document is like it"
    if plan.mode == "boolean":
        return "no document satisfies the query"
    if plan.mode == "dense":
        return "no document has text to embed"
    if not scorers.analyzer.terms(plan.texts[query]):
        if not scorers.analyzer.words(plan.texts[query]):
            return "the query has no terms: it is only punctuation"
        if plan.mode == "bm25":
            return "the query is only stop words, and no document has any of them"
        return f"the query is only stop words, which {plan.mode} does not score; bm25 does"
    if plan.mode == "tfidf" and (request.max_features or request.weighting == "textbook"):
        return "no term of the query has any weight under these TF-IDF settings"
    if not (fields := scorers.fields(request)):
        return "every searchable field has a weight of 0"
    if not any(map(scorers.snapshot.lengths.get, fields)):
        return f"no document has any terms in the searchable fields, {listing(fields)}"
    if len(fields) < len(scorers.snapshot.weights):
        return f"no document has any term of the query in the fields with weight, {listing(fields)}"
    return "no document has any term of the query"
