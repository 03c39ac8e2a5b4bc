"""What evaluation needs of the engine that it measures: functions, and no particular class."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from salton.kernels.arrays import Array
from salton.types.documents import Document
from salton.types.labels import Labels
from salton.types.request import SearchRequest
from salton.types.results import Results
from salton.types.space import Vectors


class SearchTarget(NamedTuple):
    """A search function, and ways to look at the corpus that it searches."""

    search: Callable[..., Results]
    get: Callable[[str], Document | None]
    info: Callable[[], dict[str, Any]]
    labels: Callable[[], Labels]

    @classmethod
    def of(cls, index: Any) -> "SearchTarget":
        return cls(index.search, index.get, index.info, index.labels)

    def has(self, id: str) -> bool:
        return self.get(id) is not None


class PlannedQueries(NamedTuple):
    """How a search would run, with its defaults filled in."""

    mode: str
    request: SearchRequest
    reranker: str | None  # its identity
    vectors: Array | None  # a row for each query
    skipped: Sequence[int]  # the queries that need no search


class BatchSearch(Protocol):
    def __call__(
        self,
        texts: Sequence[str],
        vectors: Vectors | None,
        options: Mapping[str, Any],
        with_evidence: bool = False,
    ) -> list[Results]: ...


class LearningTarget(NamedTuple):
    """What `calibrate` and `tune` need. All but `save` read one commit, whatever is written."""

    corpus: SearchTarget
    plan: Callable[[Sequence[str], Vectors | None, Mapping[str, Any]], PlannedQueries]
    search_many: BatchSearch
    # This gives each query's candidates in hybrid, and a row of the score's parts for each.
    fused_parts: Callable[
        [Sequence[str], Vectors | None, Mapping[str, Any]], list[tuple[list[str], Array]]
    ]
    save: Callable[[str, object], None]
