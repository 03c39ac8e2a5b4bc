"""A segment: some documents, their fields, postings, positions and vectors, in one file."""

import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.arrays import Array, Strings, flat, starts_of
from salton.store import passages
from salton.store.array_file import ArrayFile, write_arrays
from salton.store.dictionary import IN_ORDER, locate, ranges_of
from salton.store.fields import name_of, reader_of
from salton.store.inversion import invert
from salton.store.passages import Passages
from salton.store.rows import OWN_COLUMNS
from salton.text.analyzer import Analyzer


def write_segment(folder: Path, table: pa.Table, analyzer: Analyzer, shard: int) -> "Segment":
    batches = table.select(OWN_COLUMNS).to_batches()
    strings = {name: [Strings.from_arrow(batch[name]) for batch in batches] for name in OWN_COLUMNS}
    arrays: dict[str, Array | list[Array]] = {
        "id_order": pc.sort_indices(flat(table["id"])).to_numpy().astype(np.uint32)
    }
    for name, pieces in strings.items():
        arrays[f"{name}_offsets"] = starts_of(pc.binary_length(table[name]).to_numpy())
        arrays[f"{name}_data"] = [piece.data for piece in pieces]  # joining them would copy them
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
    def readers(self) -> tuple[Callable[[int], str], ...]:
        """Of a document's id, its title and its text."""
        return tuple(self.file.string_reader(f"{n}_offsets", f"{n}_data") for n in OWN_COLUMNS)

    def column(self, column: str) -> pa.Array:
        """One of `columns`, or the ids, titles or texts."""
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
        """What `write_segment` was given."""
        table = pa.table({name: self.column(name) for name in (*OWN_COLUMNS, *self.columns)})
        if not self.has_passages:
            return table
        arrays = map(self.file.read, ("passage_starts", "spans", "keys", "vectors"))
        return Passages(*arrays).added_to(table)

    def sorted_ids(self) -> Strings:
        return Strings.from_arrow(self.column("id").take(self.file.read("id_order")))

    def find_ids(self, sorted_ids: Strings) -> Array:
        """The documents that have any of these ids."""
        order = self.file.read("id_order")
        ranks, found = locate(*self.strings("id"), order, *sorted_ids)
        docs: Array = order[ranks[found]]
        return docs

    def posting_ranges(self, sorted_terms: Strings) -> Array:
        """For each term, where its postings start and stop."""
        return ranges_of(*self.strings("terms"), self._posting_starts, *sorted_terms)

    def prefix_range(self, dictionary: str, prefix: str) -> tuple[int, int]:
        """The numbers of the "terms" or the "words" that start so."""
        bounds = Strings.of([prefix, prefix + chr(sys.maxunicode)])
        first, last = locate(*self.strings(dictionary), IN_ORDER, *bounds)[0].tolist()
        return first, last

    @cached_property
    def _field_columns(self) -> list[tuple[str, Callable[[Any], Any], pa.Array]]:
        return [(name_of(c), reader_of(c), self.column(c)) for c in self.columns]

    @cached_property
    def _posting_starts(self) -> Array:
        return self.file.read("posting_starts")
