"""A segment: some documents, their fields, postings, positions and vectors, in one file."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.analysis.analyzer import Analyzer
from salton.index import passages
from salton.index.dictionary import locate
from salton.index.fields import name_of, reader_of
from salton.index.inversion import invert
from salton.index.passages import Passages
from salton.index.postings import PostingsReader
from salton.index.rows import OWN_COLUMNS
from salton.kernels.arrays import Array, Strings, flat, starts_of
from salton.store.array_file import ArrayFile, write_arrays


def write_segment(folder: Path, table: pa.Table, analyzer: Analyzer, shard: int) -> "Segment":
    batches = table.select(OWN_COLUMNS).to_batches()
    strings = {name: [Strings.from_arrow(batch[name]) for batch in batches] for name in OWN_COLUMNS}
    arrays: dict[str, Array | list[Array]] = {
        "id_order": pc.sort_indices(flat(table["id"])).to_numpy().astype(np.uint32)
    }
    for name, pieces in strings.items():
        arrays[f"{name}_offsets"] = starts_of(pc.binary_length(table[name]).to_numpy())
        # Joining the pieces would copy them.
        arrays[f"{name}_data"] = [piece.data for piece in pieces]
    inverted = invert(list(zip(strings["title"], strings["text"], strict=True)), analyzer)
    for name, content in inverted._asdict().items():
        if isinstance(content, Strings):
            arrays |= {f"{name}_offsets": content.offsets, f"{name}_data": content.data}
        else:
            arrays[name] = content
    for column in table.column_names:
        if ":" in column and table[column].null_count < len(table):
            arrays[column] = _serialized(flat(table[column]))
    if passages.COLUMN in table.column_names:
        arrays |= Passages.from_arrow(table[passages.COLUMN]).to_arrays()
    return Segment(write_arrays(folder, "segment", arrays), shard)


def _serialized(values: pa.Array) -> Array:
    batch, sink = pa.record_batch([values], ["value"]), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write(batch)
    return np.frombuffer(sink.getvalue(), np.uint8)


class Segment:
    """Documents are numbered from 0 here. Nothing is read, or checked, until it is needed."""

    def __init__(self, file: ArrayFile, shard: int) -> None:
        self.file = file
        self.shard = shard
        self.postings = PostingsReader(file)
        self.size = len(file.read_ranges("id_order", []))
        self.columns = [name for name in file.names() if ":" in name]
        self.has_passages = "vectors" in file.names()
        self._strings: dict[str, Strings] = {}
        self._fields: dict[str, pa.Array] = {}

    def strings(self, name: str) -> Strings:
        if name not in self._strings:
            read = self.file.read
            self._strings[name] = Strings(read(f"{name}_offsets"), read(f"{name}_data"))
        return self._strings[name]

    @cached_property
    def read_id(self) -> Callable[[int], str]:
        return self.file.string_reader("id_offsets", "id_data")

    @cached_property
    def read_title(self) -> Callable[[int], str]:
        return self.file.string_reader("title_offsets", "title_data")

    @cached_property
    def read_text(self) -> Callable[[int], str]:
        return self.file.string_reader("text_offsets", "text_data")

    @property
    def passage_docs(self) -> Array:
        """The document of each passage."""
        return self.file.read("passage_docs")

    def column(self, column: str) -> pa.Array:
        """Returns one of `columns`, or the ids, titles or texts."""
        if column in OWN_COLUMNS:
            return self.strings(column).to_arrow()
        if column not in self._fields:
            reader = pa.ipc.open_stream(pa.py_buffer(self.file.read(column)))
            self._fields[column] = reader.read_next_batch()[0]
        return self._fields[column]

    def with_column(self, column: str, values: pa.Array) -> "Segment":
        """Writes a copy that differs in one field's column."""
        arrays = {name: self.file.read(name) for name in self.file.names()}
        arrays[column] = _serialized(values)
        return Segment(write_arrays(self.file.path.parent, "segment", arrays), self.shard)

    def fields(self, doc: int) -> dict[str, Any]:
        return {
            name: value
            for name, spelt, column in self._field_columns
            if (value := spelt(column[doc].as_py())) is not None
        }

    def table(self) -> pa.Table:
        """Returns what `write_segment` was given."""
        table = pa.table({name: self.column(name) for name in (*OWN_COLUMNS, *self.columns)})
        if not self.has_passages:
            return table
        read = self.file.read
        stored = Passages(read("passage_starts"), read("spans"), read("keys"), read("vectors"))
        return stored.added_to(table)

    def sorted_ids(self) -> Strings:
        return Strings.from_arrow(self.column("id").take(self.file.read("id_order")))

    def find_ids(self, sorted_ids: Strings) -> Array:
        """Returns the documents that have any of these ids."""
        order, ids = self.file.read("id_order"), self.strings("id")
        ranks, found = locate(ids.offsets, ids.data, order, sorted_ids.offsets, sorted_ids.data)
        docs: Array = order[ranks[found]]
        return docs

    @cached_property
    def _field_columns(self) -> list[tuple[str, Callable[[Any], Any], pa.Array]]:
        return [(name_of(c), reader_of(c), self.column(c)) for c in self.columns]
