"""Range facets: counts documents between the edges that a caller gives."""

import datetime as dt
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from salton.errors import InputError
from salton.index.segment import Segment
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, address_of, flat
from salton.kernels.jit import byte_at, kernel, u, wide
from salton.query.columns import MOMENTS, NUMBERS, kinds_of, scalar_field, stored_kinds, values_in
from salton.query.comparisons import Number, TypedColumn, compare
from salton.query.filter_parser import as_moment
from salton.types.results import RangeCount

MAX_EDGES = 250
_MISSING = 255


def range_counts(
    snapshot: Snapshot, field: str, edges: Sequence[Any], docs: Array
) -> list[RangeCount]:
    """`docs` ascend. A value of another type than the edges is in no range."""
    name, bounds = scalar_field(snapshot, field, "count ranges of"), _checked(field, edges)
    family = MOMENTS if isinstance(bounds[0], dt.datetime) else NUMBERS
    if (kinds := kinds_of(snapshot, name)) and set(kinds).isdisjoint(family):
        raise InputError(
            f"field {name!r} holds {' and '.join(kinds)} values, which cannot be compared with "
            f"the edge {edges[0]!r}"
        )
    # The types are in the key since 0.1 equals its Decimal in a filter, and not in Python.
    key = "ranges", name, *bounds, *map(type, bounds)
    codes = [
        (segment := reader.segment).cache.get_or_compute(
            key, partial(_codes, snapshot, segment, name, family, bounds)
        )
        for reader in snapshot.readers
    ]
    table = np.array([*map(address_of, codes), *snapshot.bases])
    counts = _counted(table[: len(codes)], table[len(codes) :], docs)[: len(edges) + 1].tolist()
    return list(map(RangeCount, [None, *edges], [*edges, None], counts))


def _checked(field: str, edges: Sequence[Any]) -> list[Any]:
    bounds = []
    if all(isinstance(edge, str | dt.date) for edge in edges):
        moments = (as_moment(str(edge)) for edge in edges)
        bounds = [own if own.tzinfo else own.replace(tzinfo=dt.UTC) for own in moments]
    elif all(
        isinstance(edge, Number) and edge == edge and type(edge) is not bool for edge in edges
    ):
        bounds = list(edges)
    if not 0 < len(bounds) <= MAX_EDGES or any(low >= high for low, high in pairwise(bounds)):
        raise InputError(
            f"the ranges of {field!r} need 1 to {MAX_EDGES} rising edges, all numbers or all "
            f"dates, such as [10, 50, 100]; not {edges!r:.60}"
        )
    return bounds


def _codes(
    snapshot: Snapshot, segment: Segment, name: str, family: Sequence[str], bounds: list[Any]
) -> Array:
    """Returns how many edges each document's value reaches, compared as a filter would."""
    codes = np.full(segment.size, _MISSING, np.uint8)
    for kind in filter(family.__contains__, stored_kinds(segment, name)):
        column = TypedColumn(kind, values_in(snapshot, segment, name, kind))
        codes[np.asarray(column.values.is_valid())] = 0
        for bound in bounds:
            codes += np.asarray(flat(compare("greater_equal", column, bound)).fill_null(False))
    return codes


@kernel
def _counted(addresses: Array, bases: Array, docs: Array) -> Array:
    counts, at = np.zeros(_MISSING + 1, np.int64), 0
    for number in range(len(addresses)):
        codes, end = addresses[number] - bases[number], bases[number + 1]
        while at < len(docs) and docs[u(at)] < end:
            counts[byte_at(codes + wide(docs[u(at)]))] += 1
            at += 1
    return counts
