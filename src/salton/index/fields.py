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
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError
from salton.kernels.arrays import TEXT, flat, plain_numpy, starts_of

MAX_NESTING = 100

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
# These kinds are stored as text, and each is read back by its function.
_SPELT: dict[str, Callable[[str], Any]] = {"json": json.loads, "decimal": Decimal, "bigint": int}
_MICROSECONDS = {"s": 10**6, "ms": 10**3, "us": 1}
_DAY = 86_400 * 10**6
_EPOCH = dt.datetime(1970, 1, 1)
_YEARS = tuple(
    (end - _EPOCH) // dt.timedelta.resolution for end in (dt.datetime.min, dt.datetime.max)
)
# The microseconds that Python can give back, for each kind that counts time.
_RANGES = dict.fromkeys(("date", "datetime", "utc"), _YEARS) | {
    "time": (0, _DAY - 1),
    "duration": (1 - 2**63, 2**63 - 1),
}
_FAULTS = (TypeError, ValueError, ArithmeticError, RecursionError)
_LISTS = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)


def name_of(column: str) -> str:
    return column.partition(":")[2]


def kind_of(column: str) -> str:
    return column.partition(":")[0]


def type_of(kind: str) -> pa.DataType:
    """Returns the Arrow type that stores a kind."""
    member = kind.removesuffix("[]")
    stored = TEXT if member in _SPELT else _KINDS[member][1]
    return stored if member == kind else pa.large_list(stored)


def field_columns(
    name: str, values: pa.Array | pa.ChunkedArray | Sequence[object], ids: pa.Array
) -> Iterator[tuple[str, pa.Array]]:
    """Returns the columns that store a field. None and NaN stand for a missing value."""
    try:
        for kind, column in _stored(values):
            yield f"{kind}:{name}", column
    except _FAULTS:
        for row in range(len(values)):
            one = values[row : row + 1] if isinstance(values, Sequence) else values.take([row])
            try:
                list(_stored(one))
            except _FAULTS as error:
                raise InputError(
                    f"field {name!r} of document {ids[row].as_py()!r} cannot be stored: {error}"
                ) from None
        raise


def field_value(column: str, scalar: pa.Scalar) -> Any:
    return reader_of(column)(scalar.as_py())


def values_of(column: str, stored: pa.Array | pa.ChunkedArray) -> list[Any]:
    """Returns the values that were given, with None for those that are missing."""
    values: list[Any] = stored.to_pylist()
    return list(map(reader_of(column), values)) if kind_of(column) in _SPELT else values


def reader_of(column: str) -> Callable[[Any], Any]:
    """Returns a function from what a column stores to the value that was given."""
    read = _SPELT.get(kind_of(column))
    return lambda stored: read(stored) if read and stored is not None else stored


def _stored(
    values: pa.Array | pa.ChunkedArray | Sequence[object],
) -> Iterator[tuple[str, pa.Array]]:
    if isinstance(values, Sequence):
        return _from_python(values)
    values = flat(values)
    values.validate(full=True)  # Arrow lets text that is not UTF-8 into an array.
    stored = _from_arrow(values)
    return iter([stored]) if stored else _from_python(values.to_pylist())


def _from_arrow(values: pa.Array) -> tuple[str, pa.Array] | None:
    """Returns None where the values have to be looked at one by one."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    is_list = any(test(values.type) for test in _LISTS)
    type = values.type.value_type if is_list else values.type
    kind = next((kind for kind, (takes, _) in _KINDS.items() if takes(type)), None)
    if kind is None or type == pa.uint64():
        return None
    if not is_list:
        values = _widened(kind, values)
        return kind, pc.if_else(pc.is_nan(values), None, values) if kind == "float" else values
    offsets = starts_of(pc.list_value_length(values).fill_null(0).to_numpy())
    members = _widened(kind, values.flatten())
    return f"{kind}[]", pa.LargeListArray.from_arrays(offsets, members, mask=values.is_null())


def _widened(kind: str, values: pa.Array) -> pa.Array:
    """Returns the values in the type that stores their kind."""
    stored = _KINDS[kind][1]
    if values.type == pa.float16():
        floats = plain_numpy(values.to_numpy(zero_copy_only=False))
        return pa.array(floats, stored, from_pandas=True)
    if values.type == pa.float32():  # By way of text, 0.1 does not become 0.10000000149.
        return values.cast(pa.string()).cast(stored)
    # The cast is not "safe", because Python's times have no nanoseconds to give back.
    return (_in_range(kind, values) if kind in _RANGES else values).cast(stored, safe=False)


def _in_range(kind: str, values: pa.Array) -> pa.Array:
    """Refuses times that Python could not read back. An infinity becomes the first or the last."""
    width, unit = values.type.bit_width, getattr(values.type, "unit", "ms")
    if unit == "ns":  # Nanoseconds in 64 bits reach only from 1677 to 2262.
        return values
    ticks = values.view(pa.int64() if width == 64 else pa.int32())
    # Databases such as PostgreSQL and DuckDB write "infinity" as the largest integer.
    infinity = 2 ** (width - 1) - 1
    is_infinite = pc.or_(pc.equal(ticks, infinity), pc.less_equal(ticks, -infinity))
    tick = _DAY if values.type == pa.date32() else _MICROSECONDS[unit]
    low, high = -(-_RANGES[kind][0] // tick), _RANGES[kind][1] // tick
    ends = pc.min_max(ticks.filter(pc.invert(is_infinite))).as_py()
    if ends["min"] is not None and not low <= ends["min"] <= ends["max"] <= high:
        raise ValueError(f"its {values.type} is out of Python's range, such as the years 1 to 9999")
    clipped = pc.min_element_wise(ticks, pa.scalar(high, ticks.type), skip_nulls=False)
    clipped = pc.max_element_wise(clipped, pa.scalar(low, ticks.type), skip_nulls=False)
    return clipped.view(values.type)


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
            spell = _as_json if kind == "json" else str
            yield kind, pa.array([None if v is None else spell(v) for v in column], TEXT)
        else:
            yield kind, pa.array(column, type_of(kind))


def _plain(value: Any, depth: int = 0) -> Any:
    """Turns NumPy's values into Python's, a UUID into text, and every sequence into a list."""
    if depth > MAX_NESTING:
        raise ValueError(f"it is nested over {MAX_NESTING} deep")
    if isinstance(value, np.generic | np.ndarray):
        value = plain_numpy(value)
    # Arrow's times have no zone, so one with a zone would lose it.
    if isinstance(value, UUID) or (isinstance(value, dt.time) and value.tzinfo):
        return str(value)
    if isinstance(value, dt.datetime) and value.tzinfo:
        value.astimezone(dt.UTC)  # This overflows now if reading it back would.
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


def _as_json(value: object) -> str:
    # Unescaped, half of a surrogate pair is refused here, and not when someone prints it.
    return json.dumps(value, ensure_ascii=False, default=_in_json)


def _in_json(value: object) -> str:
    if isinstance(value, dt.date | dt.time | dt.timedelta | Decimal):
        return str(value)
    if isinstance(value, bytes):
        return value.hex()
    raise TypeError(f"give its {type(value).__name__} as text, a number, a date, a list or a dict")
