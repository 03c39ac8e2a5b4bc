"""Documents' fields as Arrow columns.

A field has one column, "kind:name", for each kind of value that it holds. So values come back as
they went in, and no document is refused because of what an earlier one held.
"""

import datetime as dt
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.arrays import TEXT, flat
from salton.errors import InputError

MOST_NESTING = 100

# Each kind: the Arrow types that it takes in, and the one that stores it.
_KINDS: dict[str, tuple[Callable[[pa.DataType], bool], pa.DataType]] = {
    "string": (lambda type: type in (pa.string(), TEXT, pa.string_view()), TEXT),
    "integer": (pa.types.is_integer, pa.int64()),
    "float": (pa.types.is_floating, pa.float64()),
    "boolean": (pa.types.is_boolean, pa.bool_()),
    "date": (pa.types.is_date, pa.date32()),
    "datetime": (lambda type: pa.types.is_timestamp(type) and not type.tz, pa.timestamp("us")),
    "utc": (pa.types.is_timestamp, pa.timestamp("us", "UTC")),
    "time": (pa.types.is_time, pa.time64("us")),
    "duration": (pa.types.is_duration, pa.duration("us")),
    "bytes": (lambda type: type in (pa.binary(), pa.large_binary()), pa.large_binary()),
}
_KIND_OF_TYPE = {
    str: "string",
    int: "integer",
    float: "float",
    bool: "boolean",
    dt.date: "date",
    dt.time: "time",
    dt.timedelta: "duration",
    bytes: "bytes",
    Decimal: "decimal",
}
# Kinds that are stored as text, and how each is read back.
_SPELT: dict[str, Callable[[str], Any]] = {"json": json.loads, "decimal": Decimal, "bigint": int}
_LISTS = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)


def name_of(column: str) -> str:
    return column.partition(":")[2]


def kind_of(column: str) -> str:
    return column.partition(":")[0]


def field_columns(
    name: str, values: pa.Array | pa.ChunkedArray | Sequence[object], ids: pa.Array
) -> Iterator[tuple[str, pa.Array]]:
    """The columns that store a field. None and NaN stand for a missing value."""
    if not isinstance(values, Sequence):
        if stored := _from_arrow(flat(values)):
            yield f"{stored[0]}:{name}", stored[1]
            return
        values = values.to_pylist()
    try:
        for kind, column in _from_python(values):
            yield f"{kind}:{name}", column
    except (TypeError, ValueError, OverflowError, RecursionError):
        for row, value in enumerate(values):
            try:
                list(_from_python([value]))
            except (TypeError, ValueError, OverflowError, RecursionError) as error:
                raise InputError(
                    f"field {name!r} of document {ids[row].as_py()!r} cannot be stored: {error}"
                ) from None
        raise


def field_value(column: str, scalar: pa.Scalar) -> Any:
    return reader_of(column)(scalar.as_py())


def reader_of(column: str) -> Callable[[Any], Any]:
    """From what a column stores to the value that was given."""
    read = _SPELT.get(kind_of(column))
    return lambda stored: read(stored) if read and stored is not None else stored


def _from_arrow(values: pa.Array) -> tuple[str, pa.Array] | None:
    """None where the values have to be looked at one by one."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    is_list = any(test(values.type) for test in _LISTS)
    type = values.type.value_type if is_list else values.type
    kind = next((kind for kind, (takes, _) in _KINDS.items() if takes(type)), None)
    if kind is None or type == pa.uint64():
        return None
    stored = _KINDS[kind][1]
    # Not "safe", because Python's times have no nanoseconds to give back.
    values = values.cast(pa.large_list(stored) if is_list else stored, safe=False)
    if kind == "float" and not is_list:
        values = pc.if_else(pc.is_nan(values), None, values)
    return kind + "[]" * is_list, values


def _from_python(values: Sequence[Any]) -> Iterator[tuple[str, pa.Array]]:
    types = set(map(type, values)) - {type(None)}
    if len(types) == 1 and types < {str, float, bool, int}:
        kind = _KIND_OF_TYPE[types.pop()]
        if kind != "integer" or max(map(abs, filter(None, values)), default=0) < 2**63:
            yield kind, pa.array(values, _KINDS[kind][1], from_pandas=True)
            return
    by_kind: dict[str, list[Any]] = defaultdict(lambda: [None] * len(values))
    for row, given in enumerate(values):
        value = _plain(given)
        if value is not None and value == value:
            by_kind[_kind(value)][row] = value
    for kind, column in by_kind.items():
        if kind in _SPELT:
            spell = str if kind != "json" else lambda value: json.dumps(value, default=_in_json)
            yield kind, pa.array([None if v is None else spell(v) for v in column], TEXT)
        else:
            stored = _KINDS[kind.removesuffix("[]")][1]
            yield kind, pa.array(column, pa.large_list(stored) if "[]" in kind else stored)


def _plain(value: Any, depth: int = 0) -> Any:
    """NumPy's values as Python's, and every sequence as a list."""
    if depth > MOST_NESTING:
        raise ValueError(f"it is nested over {MOST_NESTING} deep")
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple | set | frozenset):
        return [_plain(member, depth + 1) for member in value]
    if isinstance(value, Mapping):
        return {key: _plain(member, depth + 1) for key, member in value.items()}
    return value


def _kind(value: object) -> str:
    if isinstance(value, list):
        kinds = {_kind(member) for member in value if member is not None} or {"string"}
        return f"{kinds.pop()}[]" if len(kinds) == 1 and kinds < _KINDS.keys() else "json"
    if isinstance(value, dt.datetime):
        return "utc" if value.tzinfo else "datetime"
    if isinstance(value, int) and abs(value) >= 2**63:
        return "bigint"
    return next((_KIND_OF_TYPE[t] for t in type(value).__mro__ if t in _KIND_OF_TYPE), "json")


def _in_json(value: object) -> str:
    if isinstance(value, dt.date | dt.time | Decimal):
        return str(value)
    raise TypeError(f"give its {type(value).__name__} as text, a number, a date, a list or a dict")
