"""The documents behind a search's hits."""

from weakref import WeakSet

from salton.arrays import Array
from salton.documents import Document
from salton.errors import DamagedIndexError
from salton.store.snapshot import Snapshot
from salton.text.analyzer import Analyzer


class Contents:
    """Reads from the snapshot that was searched, until `detach` lets its files go."""

    __slots__ = ("__weakref__", "_copies", "_docs", "_snapshot", "analyzer")

    def __init__(
        self, snapshot: Snapshot, docs: Array, analyzer: Analyzer, readers: "Readers"
    ) -> None:
        readers.add(self)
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
                copies.update(
                    {d: snapshot.document(d) for d in self._docs.tolist() if d not in copies}
                )
            except DamagedIndexError:
                return  # Whoever reads the hit will hear of it.
            self._copies, self._snapshot = copies, None


# Those that are still held, to be detached when their index closes.
Readers = WeakSet[Contents]
