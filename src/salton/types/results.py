"""What a search gives back."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, repeat
from typing import Any, NamedTuple, overload

from salton.types.documents import ValueCodec, for_json
from salton.types.hits import Hit, Page, SentPage, copied_page
from salton.types.jsonable import Jsonable
from salton.types.tabular import Tabular

SCORES = {
    "bm25": ("BM25", (0.0, math.inf)),
    "boolean": ("BM25", (0.0, math.inf)),
    "tfidf": ("TF-IDF cosine", (0.0, 1.0)),
    "jaccard": ("Jaccard", (0.0, 1.0)),
    "dense": ("cosine", (-1.0, 1.0)),
    "hybrid": ("fused score", (0.0, math.inf)),
    "rrf": ("reciprocal rank fusion", (0.0, 2 / 61)),
    "browse": ("constant", (1.0, 1.0)),
    "boost": ("boosted score", (-1.0, math.inf)),
    "rerank": ("reranked score", (-math.inf, math.inf)),
    "diversity": ("marginal relevance", (-1.0, 1.0)),
}


class RangeCount(NamedTuple):
    """Counts the matches from `low` up to, but without, `high`. None is an open end."""

    low: Any
    high: Any
    count: int  # type: ignore[assignment]

    def __str__(self) -> str:
        low, high = for_json(self.low), for_json(self.high)
        return (
            f"under {high}"
            if low is None
            else f"{low} to {high}"
            if self.high is not None
            else f"from {low}"
        )


class Results(Tabular, Jsonable, Sequence[Hit]):
    """Hits, best first. `ids` and `scores` list theirs."""

    _hits: list[Hit] | None = None

    def __init__(
        self,
        query: str,
        mode: str,
        score_kind: str,
        ids: list[str],
        scores: Any,  # a list, or an array that becomes one when it is first read
        page: Page,
        reason: str | None = None,
        notes: tuple[str, ...] = (),
        total: int | None = None,
        facets: Mapping[str, Mapping[Any, int]] | None = None,
        approximate: bool = False,
        query_truncated: bool = False,
        abstained: bool = False,
        evidence: Mapping[str, Any] | None = None,
        corrected: str | None = None,
        ranges: Mapping[str, list[RangeCount]] | None = None,
    ) -> None:
        self.query = query
        self.corrected = corrected  # It is what was searched for, if a word was corrected.
        self.mode = mode
        self._score_kind = score_kind
        self.ids = ids
        self._scores = scores
        self.page = page
        self.reason = reason  # It says why there are no hits.
        self.notes = notes  # They say what else to know, such as that the query was cut.
        self.total = total  # It counts all matches, unless only the best were looked for.
        self.facets = facets
        self.ranges = ranges
        self.approximate = approximate  # If so, a better document may have been missed.
        self.query_truncated = query_truncated
        self.abstained = abstained  # If so, the answer is "no good match".
        self.evidence = evidence  # The probabilities were worked out from this.

    @property
    def scores(self) -> list[float]:
        if not isinstance(self._scores, list):
            self._scores = self._scores.tolist()
        return self._scores

    @property
    def score_name(self) -> str:
        return SCORES[self._score_kind][0]

    @property
    def score_range(self) -> tuple[float, float]:
        """Higher is better. A score is a similarity, not a confidence."""
        return SCORES[self._score_kind][1]

    @property
    def probabilities(self) -> list[float] | None:
        return self.page.probabilities

    @property
    def hits(self) -> list[Hit]:
        if self._hits is None:
            self._hits = list(map(Hit, self.ids, self.scores, repeat(self.page), count()))
        return self._hits

    @overload
    def __getitem__(self, at: int) -> Hit: ...
    @overload
    def __getitem__(self, at: slice) -> list[Hit]: ...
    @overload
    def __getitem__(self, at: str) -> Any: ...
    def __getitem__(self, at: int | slice | str) -> Any:
        if isinstance(at, str):  # `dict` asks for each member, and only one needs the hits.
            return self._members(for_json, self.hits if at == "hits" else [])[at]
        return self.hits[at]

    def keys(self) -> Iterable[str]:
        return self._members(for_json, []).keys()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"page": copied_page(self.hits, self.page.highlight), "_hits": None}

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Results | list) and self.hits == list(other)

    def __repr__(self) -> str:
        return f"Results({self.mode}, {self.hits if self.ids else self.reason!r})"

    def to_dict(self, encode: ValueCodec = for_json) -> dict[str, Any]:
        """Returns the object that `salton search --json` prints."""
        return self._members(encode, self.hits)

    def _members(self, encode: ValueCodec, hits: list[Hit]) -> dict[str, Any]:
        facets = {
            name: [{"value": encode(value), "count": count} for value, count in counts.items()]
            for name, counts in (self.facets or {}).items()
        }
        ranges = {
            name: [{"low": encode(a), "high": encode(b), "count": count} for a, b, count in counts]
            for name, counts in (self.ranges or {}).items()
        }
        return {
            "query": self.query,
            "corrected": self.corrected,
            "mode": self.mode,
            "score_name": self.score_name,
            "score_range": [end if math.isfinite(end) else None for end in self.score_range],
            "hits": [hit.to_dict(encode) for hit in hits],
            "total": self.total,
            "facets": facets,
            "ranges": ranges,
            "reason": self.reason,
            "abstained": self.abstained,
            "approximate": self.approximate,
            "query_truncated": self.query_truncated,
            "notes": list(self.notes),
        }

    @classmethod
    def from_dict(cls, members: Mapping[str, Any], read: ValueCodec, highlight: bool) -> "Results":
        hits = members["hits"]
        kind = next(kind for kind, (name, _) in SCORES.items() if name == members["score_name"])
        facets = {
            name: {read(each["value"]): each["count"] for each in counts}
            for name, counts in members["facets"].items()
        }
        ranges = {
            name: [RangeCount(read(own["low"]), read(own["high"]), own["count"]) for own in counts]
            for name, counts in members["ranges"].items()
        }
        return cls(
            query=members["query"],
            mode=members["mode"],
            score_kind=kind,
            ids=[hit["id"] for hit in hits],
            scores=[hit["score"] for hit in hits],
            page=SentPage(hits, read, highlight),
            reason=members["reason"],
            notes=tuple(members["notes"]),
            total=members["total"],
            facets=facets or None,
            ranges=ranges or None,
            approximate=members["approximate"],
            query_truncated=members["query_truncated"],
            abstained=members["abstained"],
            corrected=members["corrected"],
        )

    def _columns(self, rows: slice, in_full: bool) -> dict[str, list[Any]]:
        hits = self.hits[rows]
        columns: dict[str, list[Any]] = {"id": self.ids[rows], "score": self.scores[rows]}
        if self.probabilities:
            columns["probability"] = self.probabilities[rows]
        columns["title"] = [hit.title for hit in hits]
        columns["text"] = [hit.text if in_full else hit.snippet.text for hit in hits]
        if any(hit.document.location for hit in hits):
            columns["location"] = [hit.location and str(hit.location) for hit in hits]
        for name in dict.fromkeys(name for hit in hits for name in hit.fields):
            column = f"fields.{name}" if name in columns else name
            columns[column] = [hit.fields.get(name) for hit in hits]
        return columns

    def _caption(self) -> str:
        mode = self.mode + ", approximate" * self.approximate
        what = f"{mode}; score: {self.score_name}, not a confidence"
        searched = [f"searched for {self.corrected!r}"] if self.corrected else []
        return "; ".join([*searched, self.reason or what, *self.notes])
