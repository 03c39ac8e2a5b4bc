"""A segment: some documents, their fields, postings, positions and vectors, in one file."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from salton.analysis.analyzer import Analyzer
from salton.errors import StorageError
from salton.index.fields import name_of, reader_of
from salton.index.inverted.inversion import invert
from salton.index.inverted.joining import join
from salton.index.inverted.layout import MAX_SEGMENT_DOCUMENTS
from salton.index.inverted.reader import InvertedReader
from salton.index.inverted.writer import inverted_arrays
from salton.index.rows import OWN_COLUMNS
from salton.index.searchable import batches_of, fields_among
from salton.index.stored import passages
from salton.index.stored.ids import IdReader, id_arrays
from salton.index.stored.passages import PassageReader, Passages, joined_passages
from salton.index.stored.texts import TextReader, compressed, joined_parts, text_arrays
from salton.kernels.arrays import Array, flat
from salton.runtime.cache import Cache, bytes_of
from salton.store.array_file import ArrayFile, Parts, write_arrays


class Segment:
    """Documents are numbered from 0 here. Nothing is read, or checked, until it is needed."""

    def __init__(self, file: ArrayFile, shard: int) -> None:
        self.file = file
        self.shard = shard
        self.inverted, self.ids = InvertedReader(file), IdReader(file)
        self.size = self.inverted.summary.documents
        names = file.names()
        self.columns = [name for name in names if ":" in name]
        self.has_passages = "spans" in names
        # Whatever is derived from the segment is kept here, and so outlives commits.
        self.cache = Cache[Hashable, Any](bytes_of)
        self._fields: dict[str, pa.Array] = {}  # These are mapped, and take no memory.

    @cached_property
    def texts(self) -> TextReader:
        return TextReader(self.file)

    @cached_property
    def passages(self) -> PassageReader:
        return PassageReader(self.file)

    def column(self, column: str) -> pa.Array:
        """Returns one of `columns`, or the ids, titles or texts."""
        if column == "id":
            return self.cache.get_or_compute(column, self.ids.to_arrow)
        if column in OWN_COLUMNS:
            return self.cache.get_or_compute(column, lambda: flat(self.texts.table()[column]))
        if column not in self._fields:
            self._fields[column] = stored_column(self.file, column)
        return self._fields[column]

    def fields(self, doc: int) -> dict[str, Any]:
        return {
            name: value
            for name, spelt, column in self._field_columns
            if (value := spelt(column[doc].as_py())) is not None
        }

    def field_table(self) -> pa.Table:
        """Returns the ids and the fields."""
        fields = {column: self.column(column) for column in self.columns}
        return pa.table({"id": self.ids.to_arrow(), **fields})

    def table(self) -> pa.Table:
        """Returns the documents, without their passages."""
        texts = self.texts.table()
        table = self.field_table().add_column(1, "title", texts["title"])
        return table.add_column(2, "text", texts["text"])

    def searches(self, searchable: Collection[str]) -> bool:
        """Tells whether it was inverted for these fields."""
        fields = set(self.inverted.summary.fields)
        return set(fields_among(self.columns, searchable)) <= fields <= set(searchable)

    @cached_property
    def _field_columns(self) -> list[tuple[str, Callable[[Any], Any], pa.Array]]:
        return [(name_of(c), reader_of(c), self.column(c)) for c in self.columns]


@dataclass(frozen=True)
class SegmentWriter:
    """Writes the segments of one shard."""

    folder: Path
    shard: int
    analyzer: Analyzer
    searchable: Collection[str]
    is_quantized: bool

    def write(self, table: pa.Table) -> Segment:
        if len(table) > MAX_SEGMENT_DOCUMENTS:
            raise StorageError(
                f"a segment holds {MAX_SEGMENT_DOCUMENTS:,} documents at most, not {len(table):,}"
            )
        arrays = _field_arrays(table) | self._inverted(table) | text_arrays([compressed(table)])
        if passages.COLUMN in table.column_names:
            arrays |= Passages.from_arrow(table[passages.COLUMN]).to_arrays(self.is_quantized)
        return self._written(arrays)

    def merge(self, sources: Sequence[tuple[Segment, Array]]) -> Segment:
        """Joins the documents that each segment's mask keeps."""
        tables = (own.field_table().filter(live) for own, live in sources)
        arrays = _field_arrays(pa.concat_tables(tables, promote_options="default"))
        arrays |= inverted_arrays(join([(own.inverted, live) for own, live in sources]))
        arrays |= text_arrays([*joined_parts((own.texts, live) for own, live in sources)])
        if sources[0][0].has_passages:
            arrays |= joined_passages([(own.passages, live) for own, live in sources])
        return self._written(arrays)

    def with_columns(self, segment: Segment, columns: Mapping[str, pa.Array]) -> Segment:
        """Writes a copy that differs in some fields' columns, and not in its postings."""
        filled = _filled_columns(pa.table(columns))
        changes: dict[str, Parts] = {column: _serialized(columns[column]) for column in filled}
        return self._copied(segment, changes, without=columns.keys() - filled)

    def reinverted(self, segment: Segment) -> Segment:
        """Writes a copy that searches this writer's fields. No text is embedded."""
        return self._copied(segment, self._inverted(segment.table()))

    def _inverted(self, table: pa.Table) -> dict[str, Parts]:
        fields = fields_among(_filled_columns(table), self.searchable)
        return {**inverted_arrays(invert(batches_of(table, fields), fields, self.analyzer))}

    def _copied(
        self, segment: Segment, changes: dict[str, Parts], without: Collection[str] = ()
    ) -> Segment:
        file = segment.file
        kept = {name: file.read(name) for name in file.names() if name not in without}
        return self._written(kept | changes)

    def _written(self, arrays: dict[str, Parts]) -> Segment:
        return Segment(write_arrays(self.folder, "segment", arrays), self.shard)


def stored_column(file: ArrayFile, column: str) -> pa.Array:
    return pa.ipc.open_stream(pa.py_buffer(file.read(column))).read_next_batch()[0]


def _filled_columns(table: pa.Table) -> list[str]:
    return [c for c in table.column_names if ":" in c and table[c].null_count < len(table)]


def _field_arrays(table: pa.Table) -> dict[str, Parts]:
    columns = {column: _serialized(flat(table[column])) for column in _filled_columns(table)}
    return {**id_arrays(table["id"]), **columns}


def _serialized(values: pa.Array) -> Array:
    batch, sink = pa.record_batch([values], ["value"]), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write(batch)
    return np.frombuffer(sink.getvalue(), np.uint8)
