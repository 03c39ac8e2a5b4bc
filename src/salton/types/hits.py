"""One result of a search. Its title, text and fields are read when first asked for."""

from typing import Any, NamedTuple, Protocol

from salton.types.documents import Document, ValueCodec, for_json
from salton.types.explanation import Explanation
from salton.types.jsonable import Jsonable, as_is
from salton.types.location import Location


class Snippet(NamedTuple):
    text: str
    start: int  # where `text` is in the document's text
    matches: list[tuple[int, int]]  # the spans of `text` that hold a query term
    anchor: int  # where the best match is in the document's text


class FieldMatch(NamedTuple):
    """A value of a searchable field that holds a query term, or a stretch of a long one."""

    field: str
    text: str
    matches: list[tuple[int, int]]  # the spans of `text` that hold a query term


class Passage(NamedTuple):
    """`text[passage.start : passage.end]` is the passage."""

    start: int
    end: int


class Page(Protocol):
    """What the hits of one query share. A hit that held its `Results` would make a cycle."""

    spans: list[list[int]] | None
    probabilities: list[float] | None
    explanations: list[Explanation] | None
    highlight: bool  # whether `to_dict` has the snippets, which take most of its time

    def document(self, at: int) -> Document: ...

    def snippet(self, at: int, text: str, passage: tuple[int, int]) -> Snippet: ...

    def text_matches(self, at: int, text: str) -> list[tuple[int, int]] | None: ...

    def field_matches(self, at: int, document: Document, snippet: Snippet) -> list[FieldMatch]: ...


class SentPage:
    """The page of hits that come as JSON, from their `to_dict`."""

    def __init__(self, hits: list[dict[str, Any]], read: ValueCodec, highlight: bool) -> None:
        self.highlight = highlight
        self._hits, self._read = hits, read
        self.spans: list[list[int]] | None = [
            [hit["passage"]["start"], hit["passage"]["end"]] for hit in hits
        ]
        self.probabilities = [
            h["probability"] for h in hits if h["probability"] is not None
        ] or None
        explanations = (hit["explanation"] for hit in hits if hit["explanation"])
        self.explanations = list(map(Explanation.from_dict, explanations)) or None

    def document(self, at: int) -> Document:
        return Document.from_dict(self._hits[at], self._read)

    def snippet(self, at: int, text: str, passage: tuple[int, int]) -> Snippet:
        start, matches, anchor = map(self._hits[at]["highlights"].get, Snippet._fields[1:])
        return Snippet(self._hits[at]["snippet"], start, list(map(tuple, matches)), anchor)

    def text_matches(self, at: int, text: str) -> list[tuple[int, int]] | None:
        spans = self._hits[at].get("text_matches")
        return spans and list(map(tuple, spans))

    def field_matches(self, at: int, document: Document, snippet: Snippet) -> list[FieldMatch]:
        sent = self._hits[at]["highlights"]["fields"]
        return [
            FieldMatch(own["field"], own["text"], [*map(tuple, own["matches"])]) for own in sent
        ]


class Hit(Jsonable):
    __slots__ = ("_at", "_document", "_page", "_snippet", "id", "score")

    def __init__(self, id: str, score: float, page: Page, at: int) -> None:
        self.id = id
        self.score = score
        self._page = page
        self._at = at
        self._document: Document | None = None
        self._snippet: Snippet | None = None

    @property
    def document(self) -> Document:
        if self._document is None:
            self._document = self._page.document(self._at)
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
    def probability(self) -> float | None:
        """The chance that the hit is relevant, or None unless this search is calibrated."""
        chances = self._page.probabilities
        return chances[self._at] if chances else None

    @property
    def explanation(self) -> Explanation | None:
        """The parts of the hit's score, if the search had `explain=True`."""
        explanations = self._page.explanations
        return explanations[self._at] if explanations else None

    @property
    def passage(self) -> Passage:
        """The span of `text` that a model scored; all of it where only keywords did."""
        return Passage(*self._span(self.text))

    @property
    def snippet(self) -> Snippet:
        """A few lines of the text: those with most of the query's terms, or the passage's first."""
        if self._snippet is None:
            text = self.document.text
            self._snippet = self._page.snippet(self._at, text, self._span(text))
        return self._snippet

    @property
    def text_matches(self) -> list[tuple[int, int]] | None:
        """The spans of `text` that hold a query term, if the search had `mark_text=True`."""
        return self._page.text_matches(self._at, self.text)

    @property
    def field_matches(self) -> list[FieldMatch]:
        """Where the query's terms are, in each searchable field that has any."""
        return self._page.field_matches(self._at, self.document, self.snippet)

    @property
    def location(self) -> Location | None:
        """Where `sync` found the document. Its `line` is that of the snippet's first match."""
        location = self.document.location
        if location and location.start_line:
            return location.at(self.text, self.snippet.anchor)
        return location

    def to_dict(self, encode: ValueCodec = for_json) -> dict[str, Any]:
        return self._members(encode, self._page.highlight)

    def __reduce__(self) -> tuple[Any, ...]:
        return Hit, (self.id, self.score, copied_page([self], self._page.highlight), 0)

    def _members(self, encode: ValueCodec, highlight: bool) -> dict[str, Any]:
        page, document = self._page, self.document
        start, end = self._span(document.text) if page.spans else (0, len(document.text))
        members = document.to_dict(encode)
        members["score"] = self.score
        members["probability"] = page.probabilities[self._at] if page.probabilities else None
        members["passage"] = {"start": start, "end": end}
        members["explanation"] = page.explanations and page.explanations[self._at].to_dict()
        if document.location and (location := self.location):
            members["location"] = location.to_dict()
        if (spans := page.text_matches(self._at, document.text)) is not None:
            members["text_matches"] = list(map(list, spans))
        if highlight:
            members["snippet"], start, matches, anchor = self.snippet
            fields = [
                m._asdict() | {"matches": [*map(list, m.matches)]} for m in self.field_matches
            ]
            members["highlights"] = {
                "start": start,
                "matches": list(map(list, matches)),
                "anchor": anchor,
                "fields": fields,
            }
        return members

    def _span(self, text: str) -> tuple[int, int]:
        start, end = self._page.spans[self._at] if self._page.spans else (-1, -1)
        return (start, end) if end >= 0 else (0, len(text))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hit) and (self.id, self.score) == (other.id, other.score)

    def __hash__(self) -> int:
        return hash((self.id, self.score))

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4g}, title={self.title!r})"


def copied_page(hits: list[Hit], highlight: bool) -> Page:
    """Returns a page that needs no index, for a pickle or a copy."""
    return SentPage([hit._members(as_is, highlight=True) for hit in hits], as_is, highlight)
