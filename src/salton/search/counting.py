"""A query's matches, which are what totals and facets count and what `sort` orders."""

from collections.abc import Callable
from typing import Any, NamedTuple

from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array
from salton.kernels.sorted_sets import set_of
from salton.query.facets import commonest, facet_counts
from salton.runtime.budget import spend
from salton.search.paging import at_least
from salton.search.retrievers import Retriever, mask_of, ranking_of
from salton.types.request import SearchRequest
from salton.types.results import RangeCount


class Matches(dict[int, Array]):
    """Each query's documents in ascending order, by its number. They are found on first use."""

    def __init__(
        self, retriever: Retriever, find: Callable[[int], Array], min_score: float | None, most: int
    ) -> None:
        self._retriever, self._find, self._min_score, self._most = retriever, find, min_score, most

    def __missing__(self, query: int) -> Array:
        spend()
        self.clear()  # Those of a whole group of queries might not fit in memory.
        if self._min_score is None:
            docs = self._find(query)
        else:
            ranking = ranking_of(self._retriever, query, self._most)
            docs = set_of(at_least(ranking, self._min_score).docs)
        self[query] = docs
        return docs


class Counts(NamedTuple):
    total: int | None = None
    facets: dict[str, dict[Any, int]] | None = None
    ranges: dict[str, list[RangeCount]] | None = None
    notes: tuple[str, ...] = ()


def counts_of(snapshot: Snapshot, request: SearchRequest, docs: Array) -> Counts:
    facets, ranges, notes, limit = {}, {}, [], request.facet_limit
    mask = mask_of(snapshot, docs) if request.facets else docs
    for field in request.facets:
        counts = facet_counts(snapshot, field, mask)
        facets[field] = commonest(counts, limit)
        if len(counts) > limit:
            notes.append(
                f"facet {field!r} lists the {limit:,} commonest of {len(counts):,} values; raise "
                "facet_limit, or count numbers and dates by ranges"
            )
    if request.ranges:
        from salton.query.ranges import range_counts  # It needs the slow import of the filters.

        ranges = {f: range_counts(snapshot, f, edges, docs) for f, edges in request.ranges.items()}
    return Counts(len(docs), facets or None, ranges or None, tuple(notes))
