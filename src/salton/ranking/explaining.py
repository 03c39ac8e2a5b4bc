"""Explanations: a retriever's account of a score, and what became of the document."""

from dataclasses import replace

import numpy as np

from salton.explanation import BestPassage, Explanation
from salton.ranking.paging import Paging
from salton.ranking.retrievers import Account, ranking_of
from salton.ranking.search import Search
from salton.results import SCORES

_FIRST_DEPTH = 128
_DEEPER = 16


def explain_hit(search: Search, query: int, doc: int, rank: int, score: float) -> Explanation:
    return _explanation(search, query, doc, search.retriever.account(query, doc), score, rank, None)


def explain_document(search: Search, doc: int) -> Explanation:
    """For a search of one query, whether or not it returns the document."""
    request = search.queries.request
    is_hit = doc in search.pages()[0]
    account = search.retriever.account(0, doc)
    if not account.passes:
        otherwise = explain_document(search.unfiltered(), doc)
        fate = f"it has rank {otherwise.rank:,}" if otherwise.rank else otherwise.reason
        filtered = f"filtered out by {request.where}; without the filter, {fate}"
        return replace(otherwise, rank=None, reason=filtered)
    if account.absence:
        return _explanation(search, 0, doc, account, account.score, None, account.absence)

    snapshot, depth = search.shard.snapshot, _FIRST_DEPTH
    while doc not in (ranking := ranking_of(search.retriever, 0, min(depth, snapshot.count)))[0]:
        depth *= _DEEPER
    place = int(np.flatnonzero(ranking[0] == doc)[0])
    score = float(ranking[1][place])
    grouping = replace(request, offset=0, k=place + 1, min_score=None)
    listed = Paging(snapshot, search.queries.mode, grouping).pages(search.retriever)[0].tolist()
    rank = listed.index(doc) + 1 if doc in listed else None
    reason: str | None = None
    if rank is None:
        rule = f"distinct {request.distinct!r} or " * bool(request.distinct) + "per_file"
        rule = rule if snapshot.has_sections else f"distinct {request.distinct!r}"
        reason = f"it would have rank {place + 1:,}, but {rule} keeps a better hit in its place"
    elif request.min_score is not None and score < request.min_score:
        rank, reason = None, f"its score is under min_score {request.min_score:g}"
    elif not request.offset < rank <= request.offset + request.k:
        shown = f"{request.offset + 1:,} to {request.offset + request.k:,}"
        reason = f"rank {rank:,}, and the search returns ranks {shown}"
    elif not is_hit:
        reason = "approximate search missed it; exact search would not"
    return _explanation(search, 0, doc, account, score, rank, reason)


def _explanation(
    search: Search,
    query: int,
    doc: int,
    account: Account,
    score: float,
    rank: int | None,
    reason: str | None,
) -> Explanation:
    document, docs, passage = search.shard.snapshot.document(doc), np.array([doc]), None
    if not account.absence and (span := search.span(query, doc)) and span[1] >= 0:
        start, end = span
        cosine = (
            None if search.reranked else float(search.reader.best_passages(query, docs).cosines[0])
        )
        passage = BestPassage(start, end, document.text[start:end], cosine)
    return Explanation(
        document.id,
        search.queries.mode,
        SCORES[search.score_kind][0],
        float(score),
        account.formula,
        tuple(account.parts),
        tuple(account.terms),
        passage,
        rank,
        reason,
    )
