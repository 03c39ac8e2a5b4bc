"""A filter into a mask of documents, with SQL's logic: a missing value is neither true nor false.

The syntax tree is walked here, and only the comparisons below ever run.
"""

import datetime as dt
import re
from collections.abc import Callable
from decimal import Decimal
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from salton.arrays import TEXT, Array, flat, read_only
from salton.errors import InputError
from salton.ranking import filter_syntax as syntax
from salton.ranking.columns import Columns, field_named, kinds_of, members_of
from salton.request import Untyped
from salton.store.snapshot import EVERYTHING

# Each comparison, and the same with its sides swapped.
_COMPARISONS: dict[type, tuple[str, str]] = {
    exp.EQ: ("equal", "equal"),
    exp.GT: ("greater", "less"),
    exp.GTE: ("greater_equal", "less_equal"),
    exp.LT: ("less", "greater"),
    exp.LTE: ("less_equal", "greater_equal"),
    exp.NEQ: ("equal", "equal"),  # then negated, so that on a list it means "no member equals"
}
_LONGEST_PATTERN = 2000
_WILDCARDS = {"%": ".*", "_": "."}
_NUMBERS = ("integer", "float", "decimal", "bigint")
_MOMENTS = ("date", "datetime", "utc")
_OTHERS = {
    "string": (str, TEXT),
    "boolean": (bool, pa.bool_()),
    "time": (dt.time, pa.time64("us")),
    "duration": (dt.timedelta, pa.duration("us")),
    "bytes": (bytes, pa.large_binary()),
}

# Of a column and the constants, both of one type.
Test = Callable[[pa.Array, pa.Array], pa.Array]


def filter_mask(columns: Columns, where: str, params: syntax.Params) -> Array:
    """The live documents of which the filter is true."""
    tree, params = syntax.parse_with_params(where, params)
    if not columns.size:
        return EVERYTHING
    truth = flat(_Evaluation(columns, params).truth(tree))
    truth = truth.fill_null(False) if truth.null_count else truth
    # Arrow's own conversion takes a bit at a time.
    bits = np.unpackbits(np.frombuffer(truth.buffers()[1], np.uint8), bitorder="little")
    mask = bits[truth.offset : truth.offset + len(truth)].view(np.bool_)
    return read_only(mask & columns.live if len(columns.live) else mask)


class _Evaluation:
    def __init__(self, columns: Columns, params: syntax.Params) -> None:
        self._columns, self._snapshot, self._params = columns, columns.snapshot, params

    def truth(self, node: exp.Expr) -> pa.Array:
        if isinstance(node, exp.Paren):
            return self.truth(node.this)
        if isinstance(node, exp.And | exp.Or):
            join = pc.and_kleene if isinstance(node, exp.And) else pc.or_kleene
            return reduce(join, map(self.truth, node.flatten()))
        if isinstance(node, exp.Not):
            return pc.invert(self.truth(node.this))
        escape = ""
        if isinstance(node, exp.Escape):
            node, escape = node.this, str(self._constant(node.expression))
        truth = self._predicate(node, escape)
        return pc.invert(truth) if node.args.get("negate") or type(node) is exp.NEQ else truth

    def _predicate(self, node: exp.Expr, escape: str) -> pa.Array:
        if type(node) in _COMPARISONS:
            return self._comparison(node)
        if isinstance(node, exp.In) and not node.args.get("query") and not node.args.get("unnest"):
            return self._membership(node)
        if isinstance(node, exp.Between) and not node.args.get("symmetric"):
            return self._test(node.this, [node.args["low"], node.args["high"]], _between)
        if isinstance(node, exp.Like | exp.ILike):
            return self._like(node, escape)
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            present = self._merged(node.this, lambda name, kind, values: values.is_valid(), True)
            return pc.invert(present.fill_null(False))
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
            return pc.equal(self.truth(node.this), node.expression.this).fill_null(False)
        if isinstance(node, exp.Column):
            return self._test(node, [exp.true()], lambda values, _: values)
        if isinstance(node, exp.Boolean):
            return pa.repeat(node.this, self._columns.size)
        raise syntax.unsupported(node)

    def _comparison(self, node: exp.Expr) -> pa.Array:
        left, right = node.this.unnest(), node.expression.unnest()
        if isinstance(right, exp.Any) and not isinstance(node, exp.NEQ):
            right = right.this.unnest()
        compare, swapped = _COMPARISONS[type(node)]
        if isinstance(left, exp.Column) and isinstance(right, exp.Column):
            return self._between_fields(left, right, getattr(pc, compare))
        if isinstance(right, exp.Column):
            left, right, compare = right, left, swapped
        return self._test(left, [right], lambda values, given: _compared(compare, values, given[0]))

    def _between_fields(self, left: exp.Column, right: exp.Column, compare: Test) -> pa.Array:
        def against_right(name: str, kind: str, values: pa.Array) -> pa.Array:
            def pair(other_name: str, other_kind: str, others: pa.Array) -> pa.Array:
                families = (_NUMBERS, _MOMENTS, *([other] for other in _OTHERS))
                if not any({kind, other_kind}.issubset(family) for family in families):
                    raise InputError(
                        f"cannot compare {name!r} ({kind}) with {other_name!r} ({other_kind})"
                    )
                whole = kind == other_kind == "integer"
                return compare(_widened(values, kind, whole), _widened(others, other_kind, whole))

            return self._merged(right, pair, True)

        return self._merged(left, against_right, True)

    def _membership(self, node: exp.In) -> pa.Array:
        field = node.args.get("field")
        if isinstance(field, exp.Column):
            return self._test(field, [node.this], lambda values, given: pc.equal(values, given[0]))
        members = syntax.constants([field] if field else node.expressions, self._params)
        return self._test_values(node.this, members, _is_in)

    def _like(self, node: exp.Expr, escape: str) -> pa.Array:
        pattern = self._constant(node.expression)
        if not isinstance(pattern, str) or len(pattern) > _LONGEST_PATTERN or len(escape) > 1:
            raise InputError(
                f"LIKE takes a text of up to {_LONGEST_PATTERN:,} characters, and ESCAPE one"
            )
        # Not Arrow's own LIKE, which takes a backslash as an escape in some places only.
        pieces = re.findall(f"{re.escape(escape)}.|." if escape else ".", pattern, re.DOTALL)
        body = "".join(_WILDCARDS.get(piece) or rf"\x{{{ord(piece[-1]):x}}}" for piece in pieces)
        spelt = f"(?s){f'^{body}$'.removeprefix('^.*').removesuffix('.*$')}"

        def like(values: pa.Array, _: pa.Array) -> pa.Array:
            if values.type != TEXT:
                raise InputError(f"LIKE needs a text field, and {node.this.name!r} is not one")
            return pc.match_substring_regex(values, spelt, ignore_case=isinstance(node, exp.ILike))

        return self._test_values(node.this, [pattern], like)

    def _constant(self, node: exp.Expr) -> Any:
        return syntax.constant(node, self._params)

    def _test(self, field: exp.Expr, constants: list[exp.Expr], test: Test) -> pa.Array:
        values = list(map(self._constant, constants))
        if any(value is None for value in values):
            raise InputError("nothing equals NULL; write IS NULL or IS NOT NULL")
        return self._test_values(field, values, test)

    def _test_values(self, field: exp.Expr, constants: list[Any], test: Test) -> pa.Array:
        return self._merged(
            field, lambda name, kind, values: test(*_aligned(name, kind, values, constants))
        )

    def _merged(
        self,
        field: exp.Expr,
        test: Callable[[str, str, pa.Array], pa.Array],
        whole_lists: bool = False,
    ) -> pa.Array:
        """The test on each of a field's columns. A list passes if any member does."""
        if not isinstance(field := field.unnest(), exp.Column):
            raise syntax.unsupported(field)
        spelt = ".".join(part.name for part in field.parts) if field.table else field.name
        name = field_named(self._snapshot, spelt, " (text goes in 'single quotes')")
        truths = []
        for kind in kinds_of(self._snapshot, name):
            values = self._columns.values(name, kind)
            if whole_lists or not kind.endswith("[]"):
                truth = test(name, kind, values)
                truths.append(pc.if_else(values.is_valid(), truth, None) if whole_lists else truth)
                continue
            members, docs = members_of(values)
            passes = np.zeros(len(values), np.bool_)
            # An empty list is stored as one of strings, and must not clash with a number.
            if len(members) > members.null_count:
                passes[docs[np.asarray(test(name, kind[:-2], members).fill_null(False))]] = True
            truths.append(pc.if_else(values.is_valid(), passes, None))
        if len(truths) == 1:
            return truths[0]
        return pc.coalesce(pa.nulls(self._columns.size, pa.bool_()), *truths)


def _compared(name: str, values: pa.Array, given: pa.Scalar) -> pa.Array:
    """NumPy has the same comparisons, and is four times as fast on plain numbers."""
    if values.null_count or values.type not in (pa.int64(), pa.float64()):
        return getattr(pc, name)(values, given)
    bits = np.packbits(getattr(np, name)(values.to_numpy(), given.as_py()), bitorder="little")
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, pa.py_buffer(bits)], 0)


def _between(values: pa.Array, ends: pa.Array) -> pa.Array:
    return pc.and_(
        _compared("greater_equal", values, ends[0]), _compared("less_equal", values, ends[1])
    )


def _is_in(values: pa.Array, members: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):  # hashing tells -0.0 from 0.0
        values, members = pc.add(values, 0.0), pc.add(members, 0.0)
    found = pc.is_in(values, members.drop_null())
    if members.null_count:
        found = pc.or_kleene(found, pa.scalar(None, pa.bool_()))
    return pc.if_else(values.is_valid(), found, None) if values.null_count else found


def _widened(values: pa.Array, kind: str, whole: bool) -> pa.Array:
    """Numbers as floats unless `whole`, and dates and times as UTC."""
    if kind in _NUMBERS and not whole:
        return values.cast(pa.float64(), safe=False)
    return values.cast(pa.timestamp("us")) if kind in _MOMENTS else values


def _aligned(name: str, kind: str, values: pa.Array, given: list[Any]) -> tuple[pa.Array, pa.Array]:
    """A column and some constants, as one type."""

    def convert(value: Any) -> Any:
        if kind in _NUMBERS and isinstance(value, int | float | Decimal):
            if not isinstance(value, bool):
                return value if whole else float(Decimal(value))
        elif kind in _MOMENTS and isinstance(value, str | dt.date):
            return syntax.as_moment(str(value))
        elif kind in _OTHERS and isinstance(value, _OTHERS[kind][0]):
            return value.encode(errors="replace") if isinstance(value, str) else value
        raise InputError(
            f"field {name!r} holds {kind} values, which cannot be compared with {value!r}"
        )

    given = [syntax.typed(v) if type(v) is Untyped and kind != "string" else v for v in given]
    whole = kind == "integer" and all(type(v) is int and abs(v) < 2**63 for v in given)
    converted = [None if value is None else convert(value) for value in given]
    values = _widened(values, kind, whole)
    return values, pa.array(converted, values.type)
