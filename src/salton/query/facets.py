"""Groups documents by the value of a field, for facet counts and for one hit per value."""

from collections import Counter
from heapq import nsmallest
from typing import Any

import numpy as np
import pyarrow as pa

from salton.errors import InputError
from salton.index.fields import reader_of
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array
from salton.query.columns import field_named, kinds_of, members_of, values_in
from salton.runtime.budget import spend
from salton.types.location import FILE, ROW

_BYTES_PER_COUNT = 24  # A count takes this much in JSON, besides its value.


def facet_counts(snapshot: Snapshot, field: str, matches: Array) -> Counter[Any]:
    """Counts the documents of a mask that have each value. Each member of a list counts."""
    name = field_named(snapshot, field)
    counts: Counter[Any] = Counter()
    for kind in _groupable_kinds(snapshot, name, lists=True):
        for base, reader in zip(snapshot.bases, snapshot.readers, strict=False):
            if (values := values_in(snapshot, reader.segment, name, kind)) is None:
                continue
            values = values.filter(matches[base : base + len(values)])
            if kind.endswith("[]"):
                pairs = pa.table(members_of(values), ["value", "doc"])
                values = pairs.group_by(["value", "doc"], use_threads=False).aggregate([])["value"]
            distinct, sizes = values.drop_null().value_counts().flatten()
            spend(distinct.nbytes + _BYTES_PER_COUNT * len(distinct))
            read = map(reader_of(kind), distinct.to_pylist())
            counts.update(dict(zip(read, sizes.to_pylist(), strict=True)))
    return counts


def commonest(counts: Counter[Any], limit: int) -> dict[Any, int]:
    return dict(nsmallest(limit, counts.items(), key=lambda item: (-item[1], str(item[0]))))


def values_of(snapshot: Snapshot, field: str, docs: Array) -> list[Any]:
    """Returns each document's value, as a key to group by, or None."""
    name = field_named(snapshot, field)
    keys: list[Any] = [None] * len(docs)
    for kind in _groupable_kinds(snapshot, name, lists=False):
        for base, reader in zip(snapshot.bases, snapshot.readers, strict=False):
            places = np.flatnonzero((docs >= base) & (docs < base + reader.segment.size))
            if (
                len(places)
                and (values := values_in(snapshot, reader.segment, name, kind)) is not None
            ):
                taken = values.take(docs[places] - base).to_pylist()
                taken = map(reader_of(kind), taken)
                for place, value in zip(places.tolist(), taken, strict=True):
                    if value is not None:
                        # The kind is in the key because True is not 1.
                        keys[place] = (kind == "boolean", value)
    return keys


def files_of_sections(snapshot: Snapshot, docs: Array) -> list[Any]:
    """Returns each section's file. A table's rows have none, being documents in their own right."""
    files = values_of(snapshot, FILE, docs)
    if ROW not in snapshot.fields:
        return files
    rows = values_of(snapshot, ROW, docs)
    return [None if row else file for file, row in zip(files, rows, strict=True)]


def first_of_each(keys: list[Any], most: int) -> Array:
    """Returns a mask of the first `most` with each key, and of all with none."""
    seen: Counter[Any] = Counter()
    kept = np.ones(len(keys), np.bool_)
    for place, key in enumerate(keys):
        if key is not None:
            seen[key] += 1
            kept[place] = seen[key] <= most
    return kept


def _groupable_kinds(snapshot: Snapshot, name: str, lists: bool) -> list[str]:
    kinds = kinds_of(snapshot, name)
    if any(kind == "json" or (kind.endswith("[]") and not lists) for kind in kinds):
        raise InputError(f"cannot group by {name!r}, which holds {' and '.join(kinds)} values")
    return kinds
