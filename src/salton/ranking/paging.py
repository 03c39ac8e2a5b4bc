"""A ranking cut down to a page: `min_score`, `distinct`, `per_file`, then `offset`."""

import numpy as np

from salton.arrays import Array
from salton.budget import spend
from salton.ranking.groups import files_of_sections, first_of_each, values_of
from salton.ranking.retrievers import ALL, Retriever, ranking_of
from salton.ranking.top import Ranking, Rankings, apart, joined
from salton.request import SearchRequest
from salton.store.snapshot import Snapshot

_PER_FILE = 3
_DEEPER = 8


def at_least(ranking: Ranking, min_score: float | None) -> Ranking:
    docs, scores = ranking
    count = len(docs) if min_score is None else np.count_nonzero(scores >= min_score)
    return docs[:count], scores[:count]


class Paging:
    def __init__(self, snapshot: Snapshot, mode: str, request: SearchRequest) -> None:
        self._snapshot, self._request = snapshot, request
        self._end = min(request.offset + request.k, snapshot.count)
        per_file = request.per_file
        if per_file is None:  # Boolean mode promises every match.
            per_file = 0 if mode == "boolean" else _PER_FILE
        self._per_file = per_file if snapshot.has_sections else 0
        self.crowded: set[int] = set()  # the queries that lost hits to `per_file`
        self.crowding_note = (
            f"at most {per_file} sections of a file are listed; per_file 0 lists all"
        )

    def pages(self, retriever: Retriever) -> Rankings:
        count = self._snapshot.count
        first = min(self._end * (3 if self._request.distinct or self._per_file else 1), count)
        pages = []
        for query, ranking in enumerate(apart(retriever.top(ALL, first))):
            asked = first
            while True:
                spend()
                docs, scores = at_least(ranking, self._request.min_score)
                is_all = len(docs) < asked or asked == count
                kept = self._kept(query, docs, is_all)
                if is_all or len(kept) >= self._end:
                    break
                asked = min(_DEEPER * asked, count)
                ranking = ranking_of(retriever, query, asked)
            page = kept[self._request.offset : self._end]
            pages.append((docs[page], scores[page]))
        return joined(pages)

    def _kept(self, query: int, docs: Array, is_all: bool) -> Array:
        kept = np.arange(len(docs))
        if self._request.distinct:
            kept = kept[first_of_each(values_of(self._snapshot, self._request.distinct, docs), 1)]
        if not self._per_file:
            return kept
        self.crowded.discard(query)
        files = files_of_sections(self._snapshot, docs[kept])
        if is_all and self._request.per_file is None and len(set(files)) == 1:
            return kept  # There is no other file to crowd out.
        within = first_of_each(files, self._per_file)
        if not within[: self._end].all():
            self.crowded.add(query)
        return kept[within]
