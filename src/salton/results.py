"""What a search gives back. Titles, texts and fields are read when first asked for."""

import datetime as dt
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, overload

from salton.location import Location
from salton.text.snippets import Snippet, snippet_of

_SCORES = {
    "bm25": ("BM25", (0.0, math.inf)),
    "boolean": ("BM25", (0.0, math.inf)),
    "tfidf": ("TF-IDF cosine", (0.0, 1.0)),
    "jaccard": ("Jaccard", (0.0, 1.0)),
    "dense": ("cosine", (-1.0, 1.0)),
    "hybrid": ("fused score", (0.0, math.inf)),
}


class Passage(NamedTuple):
    """`text[passage.start : passage.end]` is the passage."""

    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Document(Mapping[str, Any]):
    """Also the mapping that `add` takes."""

    id: str
    title: str
    text: str
    fields: dict[str, Any]
    location: Location | None = None

    def __getitem__(self, key: str) -> Any:
        return getattr(self, key) if key in ("id", "title", "text") else self.fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter(("id", "title", "text", *self.fields))

    def __len__(self) -> int:
        return 3 + len(self.fields)


class Contents(Protocol):
    """The documents of one commit, by number."""

    def document(self, doc: int) -> Document: ...

    def terms(self, text: str) -> list[str]: ...


class Hit:
    __slots__ = ("_contents", "_doc", "_document", "_query", "_snippet", "_span", "id", "score")

    def __init__(
        self,
        id: str,
        score: float,
        doc: int,
        span: list[int] | None,
        query: str,
        contents: Contents,
    ) -> None:
        self.id = id
        self.score = score
        self._doc = doc
        self._span = span
        self._query = query
        self._contents = contents

    @property
    def document(self) -> Document:
        if not hasattr(self, "_document"):
            self._document = self._contents.document(self._doc)
        return self._document

    @property
    def title(self) -> str:
        return self.document.title

    @property
    def text(self) -> str:
        return self.document.text

    @property
    def fields(self) -> dict[str, Any]:
        return self.document.fields

    @property
    def passage(self) -> Passage:
        """The span of `text` whose vector scored; all of it where only keywords did."""
        has_vector = self._span and self._span[1] >= 0
        return Passage(*self._span) if self._span and has_vector else Passage(0, len(self.text))

    @property
    def snippet(self) -> Snippet:
        """A few lines of the text: those with most of the query's terms, or the passage's first."""
        if not hasattr(self, "_snippet"):
            self._snippet = snippet_of(self.text, self.passage, self._query, self._contents.terms)
        return self._snippet

    @property
    def location(self) -> Location | None:
        """Where `sync` found the document. Its `line` is that of the snippet's first match."""
        location = self.document.location
        return location and location.at(self.text, self.snippet.anchor)

    def to_dict(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "score": self.score,
            "title": self.title,
            "text": self.text,
            "fields": for_json(self.fields),
            "passage": self.passage._asdict(),
            "snippet": self.snippet.text,
            "location": self.location and self.location._asdict(),
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and (self.id, self.score) == (other.id, other.score)

    def __hash__(self) -> int:
        return hash((self.id, self.score))

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4g}, title={self.title!r})"


class Results(Sequence[Hit]):
    """Hits, best first. `ids` and `scores` list theirs."""

    reason: str | None = None  # why there are no hits
    notes: tuple[str, ...] = ()  # what else to know, such as that the query was cut
    query_truncated = False
    total: int | None = None  # all matches, in Boolean mode and with facets
    facets: Mapping[str, Mapping[Any, int]] | None = None
    spans: list[list[int]] | None = None
    _hits: list[Hit] | None = None

    def __init__(
        self,
        query: str,
        mode: str,
        ids: list[str],
        scores: list[float],
        docs: list[int],
        contents: Contents,
    ) -> None:
        self.query = query
        self.mode = mode
        self.ids = ids
        self.scores = scores
        self._docs = docs
        self._contents = contents

    @property
    def score_name(self) -> str:
        return _SCORES[self.mode][0]

    @property
    def score_range(self) -> tuple[float, float]:
        """Higher is better. A score is a similarity, not a confidence."""
        return _SCORES[self.mode][1]

    @property
    def hits(self) -> list[Hit]:
        if self._hits is None:
            spans: Sequence[list[int] | None] = self.spans or [None] * len(self.ids)
            self._hits = [
                Hit(id, score, doc, span, self.query, self._contents)
                for id, score, doc, span in zip(self.ids, self.scores, self._docs, spans)  # noqa: B905
            ]
        return self._hits

    @overload
    def __getitem__(self, at: int) -> Hit: ...
    @overload
    def __getitem__(self, at: slice) -> list[Hit]: ...
    def __getitem__(self, at: int | slice) -> Hit | list[Hit]:
        return self.hits[at]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Results | list) and self.hits == list(other)

    def __repr__(self) -> str:
        return f"Results({self.mode}, {self.hits if self.ids else self.reason!r})"

    def to_dict(self) -> dict[str, Any]:
        """The object that `salton search --json` prints."""
        low, high = self.score_range
        facets = {
            name: [{"value": for_json(value), "count": count} for value, count in counts.items()]
            for name, counts in (self.facets or {}).items()
        }
        return {
            "query": self.query,
            "mode": self.mode,
            "score_name": self.score_name,
            "score_range": [low, high if high < math.inf else None],
            "hits": [hit.to_dict() for hit in self],
            "total": self.total,
            "facets": facets,
            "reason": self.reason,
            "query_truncated": self.query_truncated,
            "notes": list(self.notes),
        }


def for_json(value: Any) -> Any:
    """A field's value, with what JSON lacks spelt as text."""
    if isinstance(value, dict):
        return {key: for_json(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(for_json, value))
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    if isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return value.hex() if isinstance(value, bytes) else str(value)
