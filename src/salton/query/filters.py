"""Evaluates a filter by SQL's logic, in which a missing value is neither true nor false.

The syntax tree is walked here, and only the comparisons below ever run.
"""

import datetime as dt
import os
import re
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import filterfalse
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlglot import exp

from salton.errors import InputError
from salton.index.segment import Segment
from salton.index.segment_reader import EVERYTHING
from salton.index.snapshot import Snapshot
from salton.kernels.arrays import Array, flat, read_only
from salton.query import filter_parser as syntax
from salton.query.columns import Columns, Misfit, field_named, kinds_of, members_of
from salton.query.comparisons import (
    TypedColumn,
    are_comparable,
    compare,
    compare_columns,
    constant_for,
    is_in,
)
from salton.runtime.budget import spend
from salton.types.location import FILE
from salton.types.request import Untyped

# Each comparison, and the same with its sides swapped.
_COMPARISONS: dict[type, tuple[str, str]] = {
    exp.EQ: ("equal", "equal"),
    exp.GT: ("greater", "less"),
    exp.GTE: ("greater_equal", "less_equal"),
    exp.LT: ("less", "greater"),
    exp.LTE: ("less_equal", "greater_equal"),
    # It is negated afterwards, so that on a list it means "no member equals".
    exp.NEQ: ("equal", "equal"),
}
_MAX_PATTERN_LENGTH = 2000
_STEPS_IN_SLICE = 1 << 25
_MAX_GROUP_BYTES = 256 << 20
_MIN_KEPT = 1024  # A smaller segment is tested about as fast as its mask is kept.
_MAX_KEY_LENGTH = 1000
# Two values of these types are equal in a filter if they are printed alike.
_PLAIN = {str, int, float, bool, dt.date, Untyped}
_WILDCARDS = {"%": ".*", "_": "."}

# This tests a column against constants of its kind.
Test = Callable[[TypedColumn, list[Any]], pa.Array]


def filter_notes(
    snapshot: Snapshot, where: str, params: syntax.Params, with_examples: bool = True
) -> tuple[str, ...]:
    """Checks a filter against the index's fields, and names the values that it cannot compare."""
    tree, params = syntax.parse_with_params(where, params)
    evaluation = _Evaluation(Columns(snapshot, ()), params, is_whole=True)
    if snapshot.count:
        evaluation.truth(tree)
    return tuple(dict.fromkeys(misfit.in_words(with_examples) for misfit in evaluation.misfits))


def texts_taken_for_lists(snapshot: Snapshot, where: str, params: syntax.Params) -> list[str]:
    """Returns each field of `'x' IN field` that holds only plain text, and so is compared whole."""
    tree, _ = syntax.parse_with_params(where, params)
    named = (node.args.get("field") for node in tree.find_all(exp.In))
    names = {field.name.casefold() for field in named if isinstance(field, exp.Column)}
    fields = snapshot.fields.items()
    return [name for name, kinds in fields if name.casefold() in names and kinds == ["string"]]


def filter_key(where: str, params: syntax.Params) -> str | None:
    """Returns what a filter's mask can be kept by, or None if its parameters are not plain."""
    if not isinstance(params, dict | list | tuple | None):
        return None
    kinds = list(map(type, params.values() if isinstance(params, dict) else params or ()))
    if not _PLAIN.issuperset(kinds):
        return None
    key = repr((where, params, kinds))
    return key if len(key) <= _MAX_KEY_LENGTH else None


def filter_mask(
    snapshot: Snapshot, where: str, params: syntax.Params, is_whole: bool = True
) -> Array:
    """Returns the live documents of which the filter is true.

    Each segment keeps its own part, so after a commit only new segments are tested. Only the whole
    index can refuse a comparison, since another shard may hold values that fit it.
    """
    key = filter_key(where, params)
    tree, params = syntax.parse_with_params(where, params)
    if not snapshot.count:
        return EVERYTHING
    segments = [reader.segment for reader in snapshot.readers]
    meaning = key, snapshot.schema_key
    parts: dict[Segment, Any] = {own: own.cache.get(meaning) if key else None for own in segments}
    for group in _groups([own for own in segments if parts[own] is None]):
        truth = _Evaluation(Columns(snapshot, group), params, is_whole).truth(tree)
        for segment, bits in zip(group, _bits_of(truth, group), strict=True):
            parts[segment] = bits
            if key and segment.size >= _MIN_KEPT:
                segment.cache.keep(meaning, bits)
    # A mask of bits is an eighth of the work, so the deletions are taken out before it is unpacked.
    masks = (
        np.unpackbits(bits & r.bits if r.has_deletions else bits, count=r.segment.size)
        for r, bits in zip(snapshot.readers, parts.values(), strict=True)
    )
    return read_only(np.concatenate([*masks]).view(np.bool_))


def _groups(segments: list[Segment]) -> list[list[Segment]]:
    """A test of texts decompresses all of its group's. Even no segments are one group, so that a
    filter that has become wrong is refused.
    """
    groups: list[list[Segment]] = [[]]
    size = 0
    for segment in segments:
        size += segment.file.size
        if size > _MAX_GROUP_BYTES and groups[-1]:
            groups.append([])
            size = segment.file.size
        groups[-1].append(segment)
    return groups


def _bits_of(truth: pa.Array | pa.ChunkedArray, segments: list[Segment]) -> Iterator[Array]:
    """Yields each segment's share as bits. Arrow's own conversion takes one at a time."""
    truth, start = truth.fill_null(False) if truth.null_count else truth, 0
    for segment in segments:
        own = flat(truth[start : start + segment.size])
        bits = np.frombuffer(own.buffers()[1], np.uint8)
        yield np.packbits(
            np.unpackbits(bits, count=own.offset + len(own), bitorder="little")[own.offset :]
        )
        start += segment.size


class _Evaluation:
    def __init__(self, columns: Columns, params: syntax.Params, is_whole: bool) -> None:
        self._columns, self._snapshot, self._params = columns, columns.snapshot, params
        self._is_whole = is_whole
        self.misfits: list[Misfit] = []

    def truth(self, node: exp.Expr) -> pa.Array:
        spend()
        if isinstance(node, exp.Paren):
            return self.truth(node.this)
        if isinstance(node, exp.And | exp.Or):
            join = pc.and_kleene if isinstance(node, exp.And) else pc.or_kleene
            return reduce(join, map(self.truth, node.flatten()))
        if isinstance(node, exp.Not):
            return pc.invert(self.truth(node.this))
        escape = ""
        if isinstance(node, exp.Escape):
            node, escape = node.this, str(syntax.constant(node.expression, self._params))
        truth = self._predicate(node, escape)
        return pc.invert(truth) if node.args.get("negate") or type(node) is exp.NEQ else truth

    def _predicate(self, node: exp.Expr, escape: str) -> pa.Array:
        if type(node) in _COMPARISONS:
            return self._comparison(node)
        if isinstance(node, exp.In) and not node.args.get("query") and not node.args.get("unnest"):
            return self._membership(node)
        if isinstance(node, exp.Between) and not node.args.get("symmetric"):
            ends = self._constants(node.args["low"], node.args["high"])
            return self._test(node.this, ends, _between)
        if isinstance(node, exp.Like | exp.ILike):
            return self._like(node, escape)
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            present = (column.values.is_valid() for column in self._field(node.this)[1])
            return pc.invert(reduce(pc.or_, present, pa.repeat(False, self._columns.size)))
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean):
            return pc.equal(self.truth(node.this), node.expression.this).fill_null(False)
        if isinstance(node, exp.Column):
            return self._test(node, [True], lambda column, _: column.values)
        if isinstance(node, exp.Boolean):
            return pa.repeat(node.this, self._columns.size)
        raise syntax.unsupported(node)

    def _comparison(self, node: exp.Expr) -> pa.Array:
        left, right = node.this.unnest(), node.expression.unnest()
        if isinstance(right, exp.Any) and not isinstance(node, exp.NEQ):
            right = right.this.unnest()
        comparison, swapped = _COMPARISONS[type(node)]
        if _is_field(left) and _is_field(right):
            return self._between_fields(left, right, comparison)
        if _is_field(right):
            left, right, comparison = right, left, swapped
        if comparison == "equal":
            return self._test(left, self._constants(right), _equals_any)
        return self._test(
            left, self._constants(right), lambda column, given: compare(comparison, column, *given)
        )

    def _between_fields(self, left: exp.Expr, right: exp.Expr, comparison: str) -> pa.Array:
        (name, own), (other_name, others) = self._field(left), self._field(right)
        pairs = [(a, b) for a in own for b in others if are_comparable(a.kind, b.kind)]
        if own and others and not pairs and self._is_whole:
            raise InputError(
                f"cannot compare {name!r} ({own[0].kind}) with {other_name!r} ({others[0].kind})"
            )
        for side, (field, columns) in enumerate([(name, own), (other_name, others)]):
            for column in columns:
                if pairs and column.kind not in {pair[side].kind for pair in pairs}:
                    self._note(field, column.kind, f"the field {(other_name, name)[side]!r}")
        return self._joined([compare_columns(comparison, a, b) for a, b in pairs])

    def _membership(self, node: exp.In) -> pa.Array:
        field = node.args.get("field")
        if isinstance(field, exp.Column):
            return self._test(field, self._constants(node.this), _equals_any)
        members = syntax.constants([field] if field else node.expressions, self._params)
        return self._test(node.this, members, _equals_any)

    def _like(self, node: exp.Expr, escape: str) -> pa.Array:
        pattern = syntax.constant(node.expression, self._params)
        if not isinstance(pattern, str) or len(pattern) > _MAX_PATTERN_LENGTH or len(escape) > 1:
            raise InputError(
                f"LIKE takes a text of up to {_MAX_PATTERN_LENGTH:,} characters, and ESCAPE one"
            )
        # Arrow's own LIKE is avoided, since it takes a backslash as an escape in some places only.
        pieces = re.findall(f"{re.escape(escape)}.|." if escape else ".", pattern, re.DOTALL)
        body = "".join(_WILDCARDS.get(piece) or rf"\x{{{ord(piece[-1]):x}}}" for piece in pieces)
        spelt = f"(?s){f'^{body}$'.removeprefix('^.*').removesuffix('.*$')}"
        ignore_case = isinstance(node, exp.ILike)

        def like(column: TypedColumn, _: list[Any]) -> pa.Array:
            # A pattern may take a step for each of its characters at each byte. Going by slices
            # lets a server stop it.
            values, found = column.values, []
            steps = len(pattern) * values.get_total_buffer_size()
            rows = max(1, len(values) // (1 + steps // _STEPS_IN_SLICE))
            for start in range(0, len(values) or 1, rows):
                spend()
                some = values.slice(start, rows)
                found.append(flat(pc.match_substring_regex(some, spelt, ignore_case=ignore_case)))
            return pa.concat_arrays(found)

        return self._test(node.this, [pattern], like, is_pattern=True)

    def _constants(self, *nodes: exp.Expr) -> list[Any]:
        values = [syntax.constant(node, self._params) for node in nodes]
        if any(value is None for value in values):
            raise InputError("nothing equals NULL; write IS NULL or IS NOT NULL")
        return values

    def _field(self, node: exp.Expr) -> tuple[str, list[TypedColumn]]:
        """Returns a field's name, and its column for each kind of value."""
        if not _is_field(node := node.unnest()):
            raise syntax.unsupported(node)
        if isinstance(node, exp.Cast):
            name, columns = self._field(node.this)
            if self._is_whole and columns and not any(map(_is_moment, columns)):
                raise InputError(f"field {name!r} holds no dates, so it cannot be cast to DATE")
            for column in filterfalse(_is_moment, columns):
                self._note(name, column.kind, "a date")
            dates = filter(_is_moment, columns)
            return name, [TypedColumn("date", each.values.cast(pa.date32())) for each in dates]
        assert isinstance(node, exp.Column)
        spelt = ".".join(part.name for part in node.parts) if node.table else node.name
        name = field_named(self._snapshot, spelt, " (text goes in 'single quotes')")
        kinds = kinds_of(self._snapshot, name)
        return name, [TypedColumn(kind, self._columns.values(name, kind)) for kind in kinds]

    def _test(
        self, field: exp.Expr, constants: list[Any], test: Test, is_pattern: bool = False
    ) -> pa.Array:
        """Tests each kind of value in a field. A list passes if any member does.

        A value that cannot be compared is treated as a missing one. It is an error only if a
        constant fits none of the field's values.
        """
        name, columns = self._field(field)
        is_equality = test is _equals_any
        if name == FILE and columns and (is_equality or is_pattern) and _any_relative(constants):
            columns = [TypedColumn("string[]", self._columns.spellings_of_files)]
        truths, misfits = [], []
        for column in columns:
            kind = column.kind.removesuffix("[]")
            # An empty list is stored as one of strings, and must not clash with a number.
            if kind != column.kind and self._columns.example(name, column.kind) is None:
                truths.append(pc.if_else(column.values.is_valid(), False, None))
                continue
            given, errors = _constants_for(name, kind, constants, is_pattern)
            misfits.append(errors)
            # No number, date or truth value is equal to a word such as 'unknown'.
            is_decided = is_equality and (given or all(map(syntax.is_word, constants)))
            if errors and not (is_decided and kind != "json"):
                self._note(name, column.kind, repr(constants[min(errors)]))
            elif kind == column.kind:
                truths.append(test(column, given))
            else:
                truths.append(_any_member(test, kind, column.values, given))
        for place, error in misfits[0].items() if misfits and self._is_whole else ():
            if all(place in errors for errors in misfits):
                raise error
        return self._joined(truths)

    def _note(self, name: str, kind: str, other: str) -> None:
        if example := self._columns.example(name, kind):
            self.misfits.append(Misfit(name, kind, other, example))

    def _joined(self, truths: list[pa.Array]) -> pa.Array:
        """Each document has a value in at most one of a field's columns."""
        if len(truths) == 1:
            return truths[0]
        return pc.coalesce(pa.nulls(self._columns.size, pa.bool_()), *truths)


def _is_field(node: exp.Expr) -> bool:
    if isinstance(node, exp.Cast) and node.to.is_type("date"):
        node = node.this.unnest()
    return isinstance(node, exp.Column)


def _is_moment(column: TypedColumn) -> bool:
    return are_comparable(column.kind, "date")


def _any_relative(paths: list[Any]) -> bool:
    return any(isinstance(p, str) and not (os.path.isabs(p) or p[:1] == "%") for p in paths)  # noqa: PTH117


def _constants_for(
    name: str, kind: str, constants: list[Any], is_pattern: bool
) -> tuple[list[Any], dict[int, InputError]]:
    """Returns the constants that fit a kind, and by its place the error of each that does not."""
    given, errors = [], {}
    for place, constant in enumerate(constants):
        try:
            if is_pattern and kind != "string":
                raise InputError(
                    f"field {name!r} holds {kind} values, which cannot be compared with a pattern"
                )
            given.append(None if constant is None else constant_for(name, kind, constant))
        except InputError as error:
            errors[place] = error
    return given, errors


def _any_member(test: Test, kind: str, lists: pa.Array, constants: list[Any]) -> pa.Array:
    members, docs = members_of(lists)
    passes = np.zeros(len(lists), np.bool_)
    truth = test(TypedColumn(kind, members), constants)
    passes[docs[np.asarray(truth.fill_null(False), np.bool_)]] = True
    return pc.if_else(lists.is_valid(), passes, None)


def _equals_any(column: TypedColumn, constants: list[Any]) -> pa.Array:
    if len(constants) == 1 and constants[0] is not None:
        return compare("equal", column, constants[0])
    return is_in(column, constants)


def _between(column: TypedColumn, ends: list[Any]) -> pa.Array:
    low, high = ends
    return pc.and_(compare("greater_equal", column, low), compare("less_equal", column, high))
