"""Fields by name, across the segments of a snapshot."""

import numpy as np
import pyarrow as pa

from salton.errors import InputError, suggest
from salton.store.rows import OWN_COLUMNS
from salton.store.segment import Segment
from salton.store.snapshot import Snapshot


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
    return lists.flatten(), lists.value_parent_indices().to_numpy()
