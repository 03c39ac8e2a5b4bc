"""Cuts a ranking down to a page by `min_score`, `distinct`, `per_file`, and then `offset`."""

import numpy as np

from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array
from salton.kernels.top_k import Ranking, Rankings
from salton.query.facets import files_of_sections, first_of_each, values_of
from salton.runtime.budget import spend
from salton.search.retrievers import ALL, Retriever, ranking_of
from salton.types.request import SearchRequest

_DEEPER = 8


def at_least(ranking: Ranking, min_score: float | None) -> Ranking:
    if min_score is None:
        return ranking
    return ranking.head(int(np.count_nonzero(ranking.scores >= min_score)))


class Paging:
    def __init__(self, snapshot: Snapshot, request: SearchRequest) -> None:
        self._snapshot, self._request = snapshot, request
        self._end = min(request.offset + request.k, snapshot.count)
        self._per_file = request.per_file if snapshot.has_sections else 0
        # A sorted ranking has only the documents that reach `min_score`.
        self._min_score = None if request.sort else request.min_score
        self._crowded: set[int] = set()  # These queries lost hits to `per_file`.

    def pages(self, retriever: Retriever) -> Rankings:
        count = self._snapshot.count
        first = min(self._end * (3 if self._request.distinct or self._per_file else 1), count)
        pages = []
        for query, ranking in enumerate(retriever.top(ALL, first).split()):
            asked = first
            while True:
                spend()
                docs, scores = at_least(ranking, self._min_score)
                is_all = len(docs) < asked or asked == count
                kept = self._kept(query, docs)
                if is_all or len(kept) >= self._end:
                    break
                asked = min(_DEEPER * asked, count)
                ranking = ranking_of(retriever, query, asked)
            page = kept[self._request.offset : self._end]
            pages.append(Ranking(docs[page], scores[page]))
        return Rankings.join(pages)

    def notes(self, query: int) -> tuple[str, ...]:
        note = f"at most {self._per_file} sections of a file are listed; per_file 0 lists all"
        return (note,) if query in self._crowded else ()

    def _kept(self, query: int, docs: Array) -> Array:
        kept = np.arange(len(docs))
        if self._request.distinct:
            kept = kept[first_of_each(values_of(self._snapshot, self._request.distinct, docs), 1)]
        if not self._per_file:
            return kept
        self._crowded.discard(query)
        files = files_of_sections(self._snapshot, docs[kept])
        within = first_of_each(files, self._per_file)
        if not within[: self._end].all():
            self._crowded.add(query)
        return kept[within]
