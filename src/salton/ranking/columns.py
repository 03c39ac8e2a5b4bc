"""Fields by name, across the segments of a snapshot."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.arrays import Array, flat
from salton.errors import InputError, suggest
from salton.store.rows import OWN_COLUMNS
from salton.store.segment import Segment
from salton.store.snapshot import EVERYTHING, Snapshot

_MOST_COLUMNS = 16


class Columns:
    """Each joined over all segments, so that a filter's steps are taken once, not once for each."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.size = snapshot, snapshot.bases[-1]
        self._joined: dict[tuple[str, str], pa.Array | pa.ChunkedArray] = {}

    @cached_property
    def live(self) -> Array:
        if self.snapshot.count == self.size:
            return EVERYTHING
        return np.concatenate([part.mask() for part in self.snapshot.parts])

    def values(self, name: str, kind: str) -> pa.Array | pa.ChunkedArray:
        """Of a kind that some document has."""
        if (joined := self._joined.get((name, kind))) is None:
            segments = [part.segment for part in self.snapshot.parts]
            own = [values_in(segment, name, kind) for segment in segments]
            type = next(values.type for values in own if values is not None)
            joined = pa.chunked_array(
                pa.nulls(segment.size, type) if values is None else values
                for segment, values in zip(segments, own, strict=True)
            )
            joined = flat(joined) if pa.types.is_primitive(type) else joined  # texts are not copied
            self._joined = dict(list(self._joined.items())[-_MOST_COLUMNS:]) | {
                (name, kind): joined
            }
        return joined


def field_named(snapshot: Snapshot, name: str, advice: str = "") -> str:
    """Case is ignored where that leaves no doubt."""
    known = (*snapshot.field_names, *OWN_COLUMNS)
    alike = [name] if name in known else [n for n in known if n.casefold() == name.casefold()]
    if len(alike) != 1:
        raise InputError(f"no document has a field {name!r}; {suggest(name, known)}{advice}")
    return alike[0]


def kinds_of(snapshot: Snapshot, name: str) -> list[str]:
    return ["string"] if name in OWN_COLUMNS else snapshot.fields.get(name, [])


def values_in(segment: Segment, name: str, kind: str) -> pa.Array | None:
    column = name if name in OWN_COLUMNS else f"{kind}:{name}"
    return segment.column(column) if column in (*OWN_COLUMNS, *segment.columns) else None


def members_of(lists: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """The members of a list column, and each one's document."""
    return pc.list_flatten(lists), pc.list_parent_indices(lists).to_numpy()
