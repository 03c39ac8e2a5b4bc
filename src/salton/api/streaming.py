"""Gives callers an index's documents and stored vectors."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from salton.errors import InputError, listing
from salton.index.fields import name_of, values_of
from salton.index.rows import OWN_COLUMNS
from salton.index.scanning import Selection, docs_after, located, selected
from salton.kernels.arrays import Array, Strings
from salton.search.scorers import Scorers
from salton.store.relocation import relocated_column
from salton.types.documents import Document
from salton.types.location import FILE_COLUMN, take_location
from salton.types.options import options_from
from salton.types.request import Filters
from salton.types.stored import StoredDocument


@dataclass(frozen=True)
class Scan:
    """The documents of one snapshot that pass the filters."""

    scorers: Scorers
    allowed: Array
    with_vectors: bool

    @classmethod
    def of(cls, scorers: Scorers, filters: Mapping[str, Any], with_vectors: bool) -> "Scan":
        request = options_from(Filters, filters)
        if with_vectors:
            _require_vectors(scorers)
        allowed = scorers.allowed(request)
        for note in scorers.filter_notes(request):
            logging.getLogger("salton").warning("salton: %s", note)
        return cls(scorers, allowed, with_vectors)

    def batches(self) -> Iterator[Selection]:
        for own in selected(self.scorers.snapshot, self.allowed):
            yield from own.batches()

    def columns(self) -> list[str]:
        """Returns the columns in which these documents have values. Others' names stay unseen."""
        found: dict[str, None] = {}
        for own in selected(self.scorers.snapshot, self.allowed):
            for column in (column for column in own.segment.columns if column not in found):
                if own.column(column).null_count < len(own.docs):
                    found[column] = None
        return list(found)

    def read(self, batch: Selection) -> tuple[pa.Table, Array | None]:
        """Returns a batch's documents and any vectors, with zeros for a document without one."""
        table, moves = batch.table(), self.scorers.snapshot.moves
        if moves and (at := table.schema.get_field_index(FILE_COLUMN)) >= 0:
            table = table.set_column(
                at, FILE_COLUMN, relocated_column(batch.column(FILE_COLUMN), moves)
            )
        return table, self._vectors(batch.base + batch.docs)

    def documents(self) -> Iterator[StoredDocument]:
        for table, vectors in map(self.read, self.batches()):
            fields: list[dict[str, Any]] = [{} for _ in range(len(table))]
            for column in table.column_names[len(OWN_COLUMNS) :]:
                name = name_of(column)
                for own, value in zip(fields, values_of(column, table[column]), strict=True):
                    if value is not None:
                        own[name] = value
            rows = zip(*(table[name].to_pylist() for name in OWN_COLUMNS), fields, strict=True)
            for row, (id, title, text, own) in enumerate(rows):
                yield StoredDocument(
                    id, title, text, own, take_location(own), vector=_row(vectors, row)
                )

    def page(self, after: str, count: int) -> Iterator[tuple[Document, Array | None]]:
        """Yields the documents whose ids come next, each with any vector."""
        snapshot = self.scorers.snapshot
        docs = docs_after(snapshot, self.allowed, after, count)
        vectors = self._vectors(np.array(docs, np.int64))
        return ((snapshot.document(doc), _row(vectors, row)) for row, doc in enumerate(docs))

    def _vectors(self, docs: Array) -> Array | None:
        return self.scorers.vector_index().document_vectors(docs) if self.with_vectors else None


def stored_vectors(scorers: Scorers, ids: list[str]) -> Array:
    """Returns a unit vector for each id."""
    _require_vectors(scorers)
    coded = Strings.of([id.encode(errors="replace").decode() for id in ids]).to_arrow()
    coded = coded.dictionary_encode()
    docs = np.empty(len(coded.dictionary), np.int64)
    for own, places in located(scorers.snapshot, coded.dictionary):
        docs[places] = own.base + own.docs
    vectors: Array = scorers.vector_index().document_vectors(docs[coded.indices.to_numpy()])
    if blank := [ids[row] for row in np.flatnonzero(~vectors.any(axis=1))]:
        raise InputError(f"document {listing(blank)} has no text, and so no vector; leave it out")
    return vectors


def _require_vectors(scorers: Scorers) -> None:
    if scorers.snapshot.space is None:
        raise InputError("this index has no vectors; reembed it with a model, or add your own")


def _row(vectors: Array | None, row: int) -> Array | None:
    """A copy lets the caller keep one vector without its batch."""
    return vectors[row].copy() if vectors is not None and vectors[row].any() else None
