"""What a calibration knows of a hit.

All of it is raw: a score that is scaled within its query cannot say that no answer exists. It
depends on the query, the document and the corpus alone, and not on k, the page or the filter.

Saved calibrations refer to evidence by name, so a name must keep its meaning.
"""

import numpy as np

from salton.arrays import Array
from salton.calibration import CEILING
from salton.ranking.retrievers import ranking_of
from salton.ranking.search import Search

_CONTEXT = 10


def evidence_of(search: Search, unfiltered: Search, query: int, docs: Array) -> dict[str, Array]:
    """By name, a number for each document."""
    mode, evidence = search.queries.mode, {}
    for side in ("bm25", "dense") if mode == "hybrid" else (mode,):
        scorer = unfiltered.scorer(side)
        ceiling = scorer.ceiling(query) or 1.0
        best = np.zeros(_CONTEXT)
        found = ranking_of(scorer, query, min(_CONTEXT, search.shard.snapshot.count))[1]
        best[: len(found)] = found / ceiling
        own = np.maximum(scorer.scores(query, docs), 0) / ceiling
        lead = np.maximum(own - best[1], 0)
        evidence[side] = own
        evidence[f"{side} behind the best"] = best[0] - own
        evidence[f"{side} ahead of the second"] = lead
        evidence[f"{side} above the tenth"] = own - best[-1]
        if side == "dense":
            # Among documents that are all unlike the query, one leads by chance.
            evidence["dense lead by its score"] = lead * own
        if side in ("bm25", "boolean"):
            evidence[f"{side} in full"] = np.log1p(own * ceiling)
            evidence[CEILING] = np.full(len(docs), ceiling)
    if search.reranked:
        evidence["cross-encoder"] = search.reranked.scores(query, docs)
    return evidence
