"""Fields by name, across the segments of a snapshot."""

import os
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError, suggest
from salton.index.fields import field_value
from salton.index.rows import OWN_COLUMNS
from salton.index.segment import Segment
from salton.index.snapshot import EVERYTHING, Snapshot
from salton.kernels.arrays import TEXT, Array, flat
from salton.runtime.cache import BoundedCache
from salton.store.relocation import ancestors
from salton.types.location import FILE

_MAX_COLUMNS = 16


class Example(NamedTuple):
    id: str
    value: Any


class Columns:
    """Each column is joined over all segments, so that a filter takes each of its steps once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.size = snapshot, snapshot.bases[-1]
        self._joined = BoundedCache[tuple[str, str], pa.Array | pa.ChunkedArray](_MAX_COLUMNS)
        self._examples: dict[tuple[str, str], Example | None] = {}

    @cached_property
    def live(self) -> Array:
        if self.snapshot.count == self.size:
            return EVERYTHING
        return self.snapshot.live_mask()

    def values(self, name: str, kind: str) -> pa.Array | pa.ChunkedArray:
        """Returns a field's values of one kind, which some document must have."""
        if (joined := self._joined.get((name, kind))) is None:
            segments = [reader.segment for reader in self.snapshot.readers]
            own = [values_in(self.snapshot, segment, name, kind) for segment in segments]
            type = next(values.type for values in own if values is not None)
            joined = pa.chunked_array(
                pa.nulls(segment.size, type) if values is None else values
                for segment, values in zip(segments, own, strict=True)
            )
            # Texts stay in chunks, since joining would copy them.
            joined = flat(joined) if pa.types.is_primitive(type) else joined
            self._joined.keep((name, kind), joined)
        return joined

    def example(self, name: str, kind: str) -> Example | None:
        """Returns the first live document with such a value. An empty list does not count."""
        if (name, kind) not in self._examples:
            self._examples[name, kind] = self._find_example(name, kind)
        return self._examples[name, kind]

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

    def _find_example(self, name: str, kind: str) -> Example | None:
        kind = "string" if name == FILE else kind
        values = flat(self.values(name, kind))
        if kind.endswith("[]"):
            members, docs = members_of(values)
            docs = docs[members.is_valid().to_numpy(False)]
        else:
            docs = np.flatnonzero(values.is_valid())
        for doc in (docs[self.live[docs]] if len(self.live) else docs)[:1].tolist():
            segment, row = self.snapshot.place(doc)
            return Example(segment.read_id(row), field_value(kind, values[doc]))
        return None


class NoRows:
    """The same fields without any documents, on which a filter can be checked at no cost."""

    size = 0

    def __init__(self, columns: Columns) -> None:
        self.snapshot, self.example, self._columns = columns.snapshot, columns.example, columns

    def values(self, name: str, kind: str) -> pa.Array:
        return pa.nulls(0, self._columns.values(name, kind).type)

    @property
    def spellings_of_files(self) -> pa.Array:
        return pa.nulls(0, pa.large_list(TEXT))


def field_named(snapshot: Snapshot, name: str, advice: str = "") -> str:
    """Case is ignored where that leaves no doubt."""
    known = (*snapshot.field_names, *OWN_COLUMNS)
    alike = [name] if name in known else [n for n in known if n.casefold() == name.casefold()]
    if len(alike) != 1:
        raise InputError(f"no document has a field {name!r}; {suggest(name, known)}{advice}")
    return alike[0]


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
