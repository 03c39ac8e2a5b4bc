"""The documents behind a search's hits."""

from weakref import ref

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
        self._snapshot: Snapshot | None = snapshot
        self._docs = docs
        self.analyzer = analyzer
        readers.add(self)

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


class Readers:
    """The contents that callers still hold, to be detached when their index closes."""

    def __init__(self) -> None:
        # A WeakSet cannot be listed while another thread's search adds to it. A plain set can.
        self._references: set[ref[Contents]] = set()
        self._forget = self._references.discard

    def add(self, contents: Contents) -> None:
        self._references.add(ref(contents, self._forget))

    def detach(self) -> None:
        copies: dict[Snapshot, dict[int, Document]] = {}
        for reference in list(self._references):
            if contents := reference():
                contents.detach(copies)
