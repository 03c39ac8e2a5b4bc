"""Fetches the documents behind a search's hits, when a caller first asks for them."""

from weakref import ref

from salton.analysis.analyzer import Analyzer
from salton.errors import DamagedIndexError
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array
from salton.search.highlighting import Highlighter
from salton.search.rewriting.query import Query
from salton.types.documents import Document
from salton.types.explanation import Explanation
from salton.types.hits import FieldMatch, Snippet
from salton.types.request import SearchRequest


class HitDocuments:
    """Reads the hits of a group of queries from the snapshot that was searched, until `detach`."""

    __slots__ = ("__weakref__", "_copies", "_docs", "_ids", "_snapshot", "analyzer", "weights")

    def __init__(
        self,
        snapshot: Snapshot,
        docs: Array,
        ids: list[str],
        analyzer: Analyzer,
        open_results: "OpenResults",
    ) -> None:
        self._snapshot: Snapshot | None = snapshot
        self._docs, self._ids = docs, ids
        self.analyzer, self.weights = analyzer, snapshot.weights
        open_results.references.add(ref(self, open_results.forget))

    def document(self, hit: int) -> Document:
        doc, snapshot = self._docs.item(hit), self._snapshot
        return snapshot.document(doc, self._ids[hit]) if snapshot else self._copies[doc]

    def detach(self, shared: dict[Snapshot, dict[int, Document]]) -> None:
        """Copies the hits' documents into memory, once for all searches that share `shared`."""
        if snapshot := self._snapshot:
            copies = shared.setdefault(snapshot, {})
            try:
                copies.update(
                    {d: snapshot.document(d) for d in self._docs.tolist() if d not in copies}
                )
            except DamagedIndexError:
                return  # Whoever reads the hit will hear of it.
            self._copies, self._snapshot = copies, None


class OpenResults:
    """The hits that callers still hold. They are detached when their index closes."""

    def __init__(self) -> None:
        # A WeakSet cannot be listed while another thread's search adds to it. A plain set can.
        self.references: set[ref[HitDocuments]] = set()
        self.forget = self.references.discard

    def detach(self) -> None:
        copies: dict[Snapshot, dict[int, Document]] = {}
        for reference in list(self.references):
            if documents := reference():
                documents.detach(copies)


class StoredPage:
    """The `Page` of a local search. Its hits start at `first` among those of its group."""

    __slots__ = (
        *("_documents", "_first", "_highlighter", "_query", "_request"),
        *("explanations", "highlight", "probabilities", "spans"),
    )

    def __init__(
        self,
        query: Query,
        documents: HitDocuments,
        first: int,
        spans: list[list[int]] | None,
        probabilities: list[float] | None,
        explanations: list[Explanation] | None,
        request: SearchRequest,
    ) -> None:
        self._query, self._documents, self._first = query, documents, first
        self.spans, self.probabilities, self.explanations = spans, probabilities, explanations
        self.highlight, self._request = request.highlight, request
        self._highlighter: Highlighter | None = None

    def document(self, at: int) -> Document:
        return self._documents.document(self._first + at)

    def snippet(self, at: int, text: str, passage: tuple[int, int]) -> Snippet:
        return self._highlighting().snippet(text, passage)

    def text_matches(self, at: int, text: str) -> list[tuple[int, int]] | None:
        return self._highlighting().text_matches(text) if self._request.mark_text else None

    def field_matches(self, at: int, document: Document, snippet: Snippet) -> list[FieldMatch]:
        weights = self._request.field_weights(self._documents.weights)
        return self._highlighting().field_matches(document, weights, snippet)

    def _highlighting(self) -> Highlighter:
        if self._highlighter is None:
            is_boolean = self._request.mode == "boolean"
            self._highlighter = Highlighter(self._documents.analyzer, self._query, is_boolean)
        return self._highlighter
