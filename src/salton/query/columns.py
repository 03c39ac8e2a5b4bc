"""Fields by name, across the segments of a snapshot."""

import os
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError, listing, suggest
from salton.index.fields import field_value, kind_of, name_of, type_of
from salton.index.rows import OWN_COLUMNS
from salton.index.segment import Segment
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import TEXT, Array, flat
from salton.store.relocation import ancestors
from salton.types.location import FILE

NUMBERS = ("integer", "float", "decimal", "bigint")
MOMENTS = ("date", "datetime", "utc")


class Example(NamedTuple):
    id: str
    value: Any


class Misfit(NamedTuple):
    """A kind of value in a field that a filter cannot compare with something."""

    field: str
    kind: str
    other: str
    example: Example

    def in_words(self, with_example: bool) -> str:
        id, value = self.example
        what = f"is {value!r:.60} in document {id!r}, which" if with_example else "has values that"
        return (
            f"field {self.field!r} {what} cannot be compared with {self.other:.60}; "
            f"documents with {self.kind} values there fail that test"
        )


class Columns:
    """The fields of some segments, each as one column, so that a filter takes each step once.

    Without any segments, a filter can be checked against the index's fields at no cost.
    """

    def __init__(self, snapshot: Snapshot, segments: Sequence[Segment]) -> None:
        self.snapshot, self._segments = snapshot, segments
        self.size = sum(segment.size for segment in segments)

    def values(self, name: str, kind: str) -> pa.ChunkedArray:
        """Returns a field's values of one kind."""
        type, own = type_of(kind), (values_in(self.snapshot, s, name, kind) for s in self._segments)
        chunks = zip(self._segments, own, strict=True)
        return pa.chunked_array(
            [
                pa.nulls(segment.size, type) if values is None else values
                for segment, values in chunks
            ],
            type,
        )

    def example(self, name: str, kind: str) -> Example | None:
        """Returns the first live document with such a value. An empty list does not count."""
        kind = "string" if name == FILE else kind
        for reader in self.snapshot.readers:
            segment = reader.segment
            if (values := values_in(self.snapshot, segment, name, kind)) is not None:
                docs = segment.cache.get_or_compute(
                    ("filled", kind, name), partial(_filled, values)
                )
                for doc in reader.alive(docs[: len(reader.deleted) + 1])[:1].tolist():
                    return Example(segment.ids.read(doc), field_value(kind, values[doc]))
        return None

    @cached_property
    def spellings_of_files(self) -> pa.Array:
        """Each document's file, by its absolute path and its paths within the sources."""
        sources = self.snapshot.source_paths

        def spellings(path: str) -> list[str]:
            _, *folders = ancestors(path)
            starts = [len(folder.rstrip(os.sep)) + 1 for folder in folders if folder in sources]
            starts += [path.rindex(os.sep) + 1] * (path in sources)
            return [path, *(path[start:].replace(os.sep, "/") for start in starts)]

        coded = flat(self.values(FILE, "string")).dictionary_encode()
        distinct = list(map(spellings, coded.dictionary.to_pylist()))
        return pa.array(distinct, pa.large_list(TEXT)).take(coded.indices)


def _filled(values: pa.Array) -> Array:
    """Returns the documents that have a value, or a list with one."""
    if not pa.types.is_large_list(values.type):
        return np.flatnonzero(values.is_valid())
    members, docs = members_of(values)
    return np.unique(docs[members.is_valid().to_numpy(False)])


def require_searchable(snapshot: Snapshot, name: str, ignore_case: bool = False) -> str:
    """Returns the searchable field of that name."""
    alike = [name] if name in snapshot.weights else []
    if ignore_case and not alike:
        alike = [field for field in snapshot.weights if field.casefold() == name.casefold()]
    if len(alike) == 1:
        return alike[0]
    if name in (*snapshot.field_names, *OWN_COLUMNS):
        raise InputError(
            f"field {name!r} is not searchable, and only {listing(snapshot.weights)} are; "
            "add it with set_searchable or --searchable"
        )
    raise InputError(f"there is no searchable field {name!r}; {suggest(name, snapshot.weights)}")


def field_named(snapshot: Snapshot, name: str, advice: str = "") -> str:
    """Case is ignored where that leaves no doubt."""
    known = (*snapshot.field_names, *OWN_COLUMNS)
    alike = [name] if name in known else [n for n in known if n.casefold() == name.casefold()]
    if len(alike) != 1:
        raise InputError(f"no document has a field {name!r}; {suggest(name, known)}{advice}")
    return alike[0]


def scalar_field(snapshot: Snapshot, name: str, verb: str) -> str:
    """Returns the field of that name. Its lists, dicts and bytes count as missing values."""
    kinds = kinds_of(snapshot, name := field_named(snapshot, name))
    if kinds and all(kind in ("json", "bytes") or kind.endswith("[]") for kind in kinds):
        raise InputError(
            f"cannot {verb} {name!r}, which holds {' and '.join(kinds)} values; give each document "
            "a field with one value"
        )
    return name


def stored_kinds(segment: Segment, name: str) -> list[str]:
    """These count deleted documents too, so what is derived from them outlives commits."""
    if name in OWN_COLUMNS:
        return ["string"]
    return [kind_of(column) for column in segment.columns if name_of(column) == name]


def kinds_of(snapshot: Snapshot, name: str) -> list[str]:
    return ["string"] if name in OWN_COLUMNS else snapshot.fields.get(name, [])


def values_in(snapshot: Snapshot, segment: Segment, name: str, kind: str) -> pa.Array | None:
    column = name if name in OWN_COLUMNS else f"{kind}:{name}"
    if column not in (*OWN_COLUMNS, *segment.columns):
        return None
    return snapshot.files_in(segment) if name == FILE else segment.column(column)


def members_of(lists: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Returns the members of a list column, and each one's document."""
    return pc.list_flatten(lists), pc.list_parent_indices(lists).to_numpy()
