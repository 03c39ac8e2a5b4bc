"""The columns of an export, which its three formats share."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from salton.formats.input_file import Chunk, InputFile, Values
from salton.index.fields import kind_of, name_of, values_of
from salton.index.rows import OWN_COLUMNS
from salton.kernels.arrays import Array, flat
from salton.types.location import BY_HAND, LOCATION_FIELDS, UNTITLED

# A file that starts with this key is read as it was written, and no type is guessed.
MARK, VERSION = "_salton", 1
VECTOR = "_vector"
# A field with such a name is written with one more underscore.
_TAKEN = re.compile(r"_+(salton|vector)")


@dataclass(frozen=True)
class Field:
    """One column of a file, and the columns of a segment that fill it: one for each kind."""

    name: str
    columns: tuple[str, ...]

    @property
    def kind(self) -> str:
        if len(self.columns) > 1:
            return "mixed"
        return kind_of(self.columns[0]) if ":" in self.columns[0] else "string"

    def arrays(self, table: pa.Table) -> Iterator[tuple[str, pa.Array]]:
        """Yields the columns that a batch has."""
        return ((c, flat(table[c])) for c in self.columns if table.schema.get_field_index(c) >= 0)

    def values(self, table: pa.Table) -> list[Any]:
        merged: list[Any] | None = None
        for column, array in self.arrays(table):
            values = values_of(column, array)
            pairs = zip(merged or (), values, strict=False)
            merged = [b if a is None else a for a, b in pairs] if merged else values
        return merged or [None] * len(table)


def fields_of(columns: Iterable[str]) -> list[Field]:
    """Lays out the id, the title and the text, then the fields, and then the location."""
    by_name: dict[str, list[str]] = {name: [name] for name in OWN_COLUMNS}
    for column in sorted(columns, key=lambda column: name_of(column) in LOCATION_FIELDS):
        if (name := name_of(column)) not in (UNTITLED, BY_HAND):
            by_name.setdefault("_" * bool(_TAKEN.fullmatch(name)) + name, []).append(column)
    return [Field(name, tuple(own)) for name, own in by_name.items()]


def vector_column(vectors: Array) -> pa.Array:
    """A row of zeros stands for a document without a vector."""
    mask = pa.array(~vectors.any(axis=1))
    return pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1], mask=mask)


def field_name(column: str) -> str | None:
    """Returns the key that a file's column stands for, unless it is the export's own."""
    if column in (MARK, VECTOR, *LOCATION_FIELDS):
        return None
    return column[1:] if _TAKEN.fullmatch(column) else column


def documents_in(input_file: InputFile, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Leaves out what an export holds besides its documents, and says so."""
    left_out: set[str] = set()
    for chunk in chunks:
        columns: dict[str, Values] = {}
        for name, values in chunk.columns.items():
            if (field := field_name(name)) is None:
                left_out.add(name)
            else:
                columns[field] = values
        yield chunk._replace(columns=columns)
    if not left_out.isdisjoint(LOCATION_FIELDS):
        input_file.note("its locations are not read; each document is now located in this file")
    if VECTOR in left_out:
        input_file.note("its vectors are not read; an index with a model embeds the text anew")
