"""Compares a field's column with constants, or with another column.

Numbers are compared exactly. Rounding to a float never reverses an order, so floats decide every
pair that they tell apart, and Python decides the ties.
"""

import datetime as dt
import operator
from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import InputError
from salton.index.fields import reader_of
from salton.kernels.arrays import flat
from salton.query import filter_parser as syntax
from salton.query.columns import MOMENTS, NUMBERS
from salton.types.request import Untyped

Number = int | float | Decimal

# Each operator goes by the name that Arrow and NumPy give it.
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "equal": operator.eq,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "less": operator.lt,
    "less_equal": operator.le,
}
_MAX_DAYS = 100_000_000  # Their microseconds still fit in 64 bits.
_OTHERS = {
    "string": str,
    "boolean": bool,
    "time": dt.time,
    "duration": dt.timedelta,
    "bytes": bytes,
}


class TypedColumn(NamedTuple):
    """The values of one kind in a field, with null for every other document."""

    kind: str
    values: pa.Array


def constant_for(name: str, kind: str, value: Any) -> Any:
    """Returns the value as one of this kind, or `InputError` if the two cannot be compared."""
    if type(value) is Untyped and kind != "string":
        value = syntax.typed(value)
    if kind in NUMBERS and isinstance(value, Number) and not isinstance(value, bool):
        return float("nan") if isinstance(value, Decimal) and value.is_nan() else value
    if kind in MOMENTS and isinstance(value, str | dt.date):
        return syntax.as_moment(str(value))
    if isinstance(value, dt.timedelta) and abs(value.days) > _MAX_DAYS:
        raise InputError(f"a duration in a filter is at most {_MAX_DAYS:,} days, not {value}")
    if kind == "time" and isinstance(value, str):
        return syntax.as_time(value)
    if kind in _OTHERS and isinstance(value, _OTHERS[kind]):
        return value.encode(errors="replace") if isinstance(value, str) else value
    raise InputError(f"field {name!r} holds {kind} values, which cannot be compared with {value!r}")


def are_comparable(kind: str, other: str) -> bool:
    families = (NUMBERS, MOMENTS, *([each] for each in _OTHERS))
    return any({kind, other}.issubset(family) for family in families)


def compare(comparison: str, column: TypedColumn, constant: Any) -> pa.Array:
    """`constant` comes from `constant_for`."""
    if column.kind not in NUMBERS or _is_int64(column, constant):
        values = _plain(column)
        return _compare_plain(comparison, values, pa.scalar(constant, values.type))
    floats, nearest = _floats(column), _nearest_float(constant)
    truth = _compare_plain(comparison, floats, pa.scalar(nearest))
    if column.kind == "float" and _holds("equal", nearest, constant):
        return truth
    ties = pc.equal(floats, nearest)
    return _settled(truth, ties, column, lambda value: _holds(comparison, value, constant))


def is_in(column: TypedColumn, constants: list[Any]) -> pa.Array:
    """Follows SQL's IN, where None is NULL."""
    members = [constant for constant in constants if constant is not None]
    if column.kind not in NUMBERS or all(_is_int64(column, member) for member in members):
        values = _plain(column)
        found = pc.is_in(values, pa.array(members, values.type))
    else:
        by_float: dict[float, list[Number]] = defaultdict(list)
        for member in members:
            by_float[_nearest_float(member) + 0.0].append(member)

        def is_member(value: Number) -> bool:
            return any(_holds("equal", value, each) for each in by_float[_nearest_float(value)])

        # Adding 0.0 turns -0.0 into 0.0, which Arrow would hash apart.
        found = pc.is_in(pc.add(_floats(column), 0.0), pa.array(list(by_float), pa.float64()))
        found = _settled(found, found, column, is_member)
    if len(members) < len(constants):
        found = pc.or_kleene(found, pa.scalar(None, pa.bool_()))
    values = column.values
    return pc.if_else(values.is_valid(), found, None) if values.null_count else found


def compare_columns(comparison: str, left: TypedColumn, right: TypedColumn) -> pa.Array:
    """The kinds must be comparable."""
    if left.kind not in NUMBERS or left.kind == right.kind in ("integer", "float"):
        return getattr(pc, comparison)(_plain(left), _plain(right))
    floats = _floats(left), _floats(right)
    ties = flat(pc.equal(*floats).fill_null(False))
    sides = (map(reader_of(c.kind), c.values.filter(ties).to_pylist()) for c in (left, right))
    verdicts = [_holds(comparison, a, b) for a, b in zip(*sides, strict=True)]
    truth = flat(getattr(pc, comparison)(*floats))
    return pc.replace_with_mask(truth, ties, pa.array(verdicts, pa.bool_()))


def _holds(comparison: str, a: Number, b: Number) -> bool:
    """A float also equals the decimal that it is printed as, so 0.1 is 0.1."""
    for one, other in ((a, b), (b, a)):
        if isinstance(one, float) and isinstance(other, Decimal) and Decimal(repr(one)) == other:
            return _OPERATORS[comparison](0, 0)
    return _OPERATORS[comparison](a, b)


def _settled(
    truth: pa.Array, ties: pa.Array, column: TypedColumn, test: Callable[[Number], bool]
) -> pa.Array:
    """Returns `truth`, with each distinct value among the ties tested exactly."""
    ties, read = flat(ties.fill_null(False)), reader_of(column.kind)
    tied = flat(column.values.filter(ties)).dictionary_encode()
    verdicts = pa.array([test(read(value)) for value in tied.dictionary.to_pylist()], pa.bool_())
    return pc.replace_with_mask(flat(truth), ties, verdicts.take(tied.indices))


def _compare_plain(comparison: str, values: pa.Array, constant: pa.Scalar) -> pa.Array:
    """NumPy has the same comparisons, and is four times as fast on plain numbers."""
    if values.null_count or values.type not in (pa.int64(), pa.float64()):
        return getattr(pc, comparison)(values, constant)
    truth = getattr(np, comparison)(values.to_numpy(), constant.as_py())
    bits = pa.py_buffer(np.packbits(truth, bitorder="little"))
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, bits], 0)


def _is_int64(column: TypedColumn, constant: Number) -> bool:
    return column.kind == "integer" and type(constant) is int and abs(constant) < 2**63


def _plain(column: TypedColumn) -> pa.Array:
    """Dates and times become UTC, so that all three kinds compare."""
    return column.values.cast(pa.timestamp("us")) if column.kind in MOMENTS else column.values


def _floats(column: TypedColumn) -> pa.Array:
    return column.values.cast(pa.float64(), safe=False)


def _nearest_float(number: Number) -> float:
    return float(Decimal(number))  # A huge integer would overflow, where a Decimal gives infinity.
