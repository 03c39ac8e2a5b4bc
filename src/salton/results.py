"""What a search gives back. Titles, texts and fields are read when first asked for."""

import datetime as dt
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, repeat
from typing import Any, NamedTuple, Protocol, overload

from salton.explanation import Explanation
from salton.location import Location
from salton.text.snippets import Snippet, snippet_of

SCORES = {
    "bm25": ("BM25", (0.0, math.inf)),
    "boolean": ("BM25", (0.0, math.inf)),
    "tfidf": ("TF-IDF cosine", (0.0, 1.0)),
    "jaccard": ("Jaccard", (0.0, 1.0)),
    "dense": ("cosine", (-1.0, 1.0)),
    "hybrid": ("fused score", (0.0, math.inf)),
    "rrf": ("reciprocal rank fusion", (0.0, 2 / 61)),
    "rerank": ("cross-encoder logit", (-math.inf, math.inf)),
    "diversity": ("marginal relevance", (-1.0, 1.0)),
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


class Page(NamedTuple):
    """What hits read from. They do not hold their `Results`, which would make a cycle."""

    query: str
    docs: list[int]
    contents: Contents
    spans: list[list[int]] | None
    probabilities: list[float] | None
    explanations: list[Explanation] | None


class Hit:
    __slots__ = ("_at", "_document", "_page", "_snippet", "id", "score")

    def __init__(self, id: str, score: float, page: Page, at: int) -> None:
        self.id = id
        self.score = score
        self._page = page
        self._at = at

    @property
    def probability(self) -> float | None:
        """That the hit is relevant. None unless the index is calibrated for this search."""
        chances = self._page.probabilities
        return chances[self._at] if chances else None

    @property
    def explanation(self) -> Explanation | None:
        """Given `explain=True`."""
        explanations = self._page.explanations
        return explanations[self._at] if explanations else None

    @property
    def document(self) -> Document:
        if not hasattr(self, "_document"):
            self._document = self._page.contents.document(self._page.docs[self._at])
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
        """The span of `text` that a model scored; all of it where only keywords did."""
        start, end = self._page.spans[self._at] if self._page.spans else (-1, -1)
        return Passage(start, end) if end >= 0 else Passage(0, len(self.text))

    @property
    def snippet(self) -> Snippet:
        """A few lines of the text: those with most of the query's terms, or the passage's first."""
        if not hasattr(self, "_snippet"):
            page = self._page
            self._snippet = snippet_of(self.text, self.passage, page.query, page.contents.terms)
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
            "probability": self.probability,
            "title": self.title,
            "text": self.text,
            "fields": for_json(self.fields),
            "passage": self.passage._asdict(),
            "snippet": self.snippet.text,
            "location": self.location and self.location._asdict(),
            "explanation": self.explanation and self.explanation.to_dict(),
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
    abstained = False  # whether the answer is "no good match"
    spans: list[list[int]] | None = None
    probabilities: list[float] | None = None
    explanations: list[Explanation] | None = None
    evidence: Mapping[str, Any] | None = None  # what the probabilities were worked out from
    _hits: list[Hit] | None = None

    def __init__(
        self,
        query: str,
        mode: str,
        score_kind: str,
        ids: list[str],
        scores: list[float],
        docs: list[int],
        contents: Contents,
    ) -> None:
        self.query = query
        self.mode = mode
        self._score_kind = score_kind
        self.ids = ids
        self.scores = scores
        self._docs = docs
        self._contents = contents

    @property
    def score_name(self) -> str:
        return SCORES[self._score_kind][0]

    @property
    def score_range(self) -> tuple[float, float]:
        """Higher is better. A score is a similarity, not a confidence."""
        return SCORES[self._score_kind][1]

    @property
    def hits(self) -> list[Hit]:
        if self._hits is None:
            known = self.spans, self.probabilities, self.explanations
            page = Page(self.query, self._docs, self._contents, *known)
            self._hits = list(map(Hit, self.ids, self.scores, repeat(page), count()))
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
        facets = {
            name: [{"value": for_json(value), "count": count} for value, count in counts.items()]
            for name, counts in (self.facets or {}).items()
        }
        return {
            "query": self.query,
            "mode": self.mode,
            "score_name": self.score_name,
            "score_range": [end if math.isfinite(end) else None for end in self.score_range],
            "hits": [hit.to_dict() for hit in self],
            "total": self.total,
            "facets": facets,
            "reason": self.reason,
            "abstained": self.abstained,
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
