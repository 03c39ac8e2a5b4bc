"""The documents behind a search's hits."""

from salton.documents import Document
from salton.errors import DamagedIndexError
from salton.store.snapshot import Snapshot
from salton.text.analyzer import Analyzer


class Contents:
    """Reads from the snapshot that was searched, until `detach` lets its files go."""

    __slots__ = ("__weakref__", "_copies", "_docs", "_snapshot", "analyzer")

    def __init__(self, snapshot: Snapshot, docs: list[int], analyzer: Analyzer) -> None:
        self._snapshot: Snapshot | None = snapshot
        self._docs = docs
        self.analyzer = analyzer

    def document(self, doc: int) -> Document:
        return snapshot.document(doc) if (snapshot := self._snapshot) else self._copies[doc]

    def detach(self, shared: dict[Snapshot, dict[int, Document]]) -> None:
        """Copy the hits' documents into memory, once for all searches that share `shared`."""
        if snapshot := self._snapshot:
            copies = shared.setdefault(snapshot, {})
            try:
                copies.update({d: snapshot.document(d) for d in self._docs if d not in copies})
            except DamagedIndexError:
                return  # Whoever reads the hit will hear of it.
            self._copies, self._snapshot = copies, None
