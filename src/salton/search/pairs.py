"""All pairs of documents that are alike, exactly, in memory that grows with the answer alone."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError
from salton.kernels.arrays import Array, read_only
from salton.kernels.ids import ids_of
from salton.runtime.budget import spend
from salton.search.scorers import Scorers
from salton.types.pairs import MAX_IN_TABLE, Pairs
from salton.types.request import PairsRequest, SearchRequest
from salton.vectors.all_pairs import Found, pairs_of_vectors

_DOCUMENTS_AT_ONCE = 64
_FIRST_DEPTH = 16
_DEEPER = 16
# Rounding makes a pair's score the same from both sides, and that of two copies exactly 1.
_DECIMALS = 10


def find_pairs(scorers: Scorers, request: PairsRequest) -> Pairs:
    snapshot, k = scorers.snapshot, request.k
    mode = request.mode or ("dense" if snapshot.space else "tfidf")
    if mode == "dense" and snapshot.space is None:
        raise InputError("this index has no vectors; use tfidf or jaccard, or reembed it")
    if not snapshot.count:
        return Pairs(mode, [], [], [])
    allowed = scorers.allowed(request)
    chosen = allowed if len(allowed) else snapshot.live_mask()
    docs = np.flatnonzero(chosen & scorers.vector_index().matches() if mode == "dense" else chosen)
    if k is None and request.min_score is None and len(docs) > MAX_IN_TABLE:
        raise InputError(f"for over {MAX_IN_TABLE:,} documents, give min_score, k, or both")
    k = k and min(k, len(docs))
    if k and k * len(docs) > request.max_pairs:
        raise _too_many(request)
    # Documents are numbered in the order of their ids, which then breaks ties.
    ids = pa.array(ids_of(scorers.ids, docs), pa.large_string())
    order = pc.sort_indices(ids).to_numpy()
    docs, names = docs[order], np.array(ids.take(order).to_pylist(), object)

    least = -1.0 if request.min_score is None else request.min_score
    if mode == "dense":
        batches = pairs_of_vectors(scorers.vector_index(), docs, least, k, scorers.workers)
    else:
        batches = _by_terms(scorers, mode, docs, allowed, max(least, 0.0), k)
    found, count = [(docs[:0], docs[:0], np.empty(0))], 0
    for batch in batches:
        found.append(batch)
        if (count := count + len(batch[0])) > request.max_pairs:
            raise _too_many(request)
    a, b, scores = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((b, -scores, a) if k else (b, a, -scores))
    return Pairs(mode, names[a[order]].tolist(), names[b[order]].tolist(), scores[order].tolist())


def _too_many(request: PairsRequest) -> InputError:
    return InputError(
        f"that is over {request.max_pairs:,} pairs; raise min_score, or give a smaller k"
    )


def _by_terms(
    scorers: Scorers, mode: str, docs: Array, allowed: Array, least: float, k: int | None
) -> Iterator[Found]:
    """Each document is a query, pruned by `least`."""
    snapshot, fields = scorers.snapshot, scorers.fields(SearchRequest())
    lexical = scorers.lexical_index(mode, SearchRequest())
    numbers = np.zeros(snapshot.bases[-1], np.int64)
    numbers[docs] = np.arange(len(docs))
    floor = max(0.0, least - 10.0**-_DECIMALS)

    def partners(start: int) -> Found:
        some = read_only(docs[start : start + _DOCUMENTS_AT_ONCE])
        spend()
        queries = [scorers.analyzer.terms(snapshot.text(doc, fields)) for doc in some.tolist()]
        first, found = k + 1 if k else _FIRST_DEPTH, []
        for row, (hits, scores) in enumerate(lexical.top(queries, first, allowed, floor).split()):
            depth, own = first, start + row
            while not k and len(hits) == depth and scores[-1] >= floor:
                depth *= _DEEPER
                hits, scores, _ = lexical.top([queries[row]], depth, allowed, floor)
            others, scores = numbers[hits], scores.round(_DECIMALS) if mode == "tfidf" else scores
            kept = np.flatnonzero((scores >= least) & (others != own if k else others > own))[:k]
            found.append((np.full(len(kept), own), others[kept], scores[kept]))
        a, b, scores = map(np.concatenate, zip(*found, strict=True))
        return a, b, scores

    return scorers.workers.stream(partners, range(0, len(docs), _DOCUMENTS_AT_ONCE))
