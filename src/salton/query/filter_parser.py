"""Parses the text of a filter into a syntax tree, and its constants into values."""

import datetime as dt
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from itertools import accumulate
from typing import Any
from uuid import UUID

import numpy as np
import sqlglot
from sqlglot import exp

from salton.errors import InputError, QuerySyntaxError
from salton.kernels.arrays import plain_numpy

MAX_CHARACTERS = 100_000
MAX_NESTING = 32

Params = Mapping[str, Any] | Sequence[Any] | None

# No quotes, comments or parameters, so that a number is a number wherever it stands.
_BARE = re.compile(r"(?:[A-Za-z0-9_ <>=!(),.]|(?<!\d)-(?=\d))*")
_NUMBER = re.compile(r"(?<![\w.)-])-?\d{1,18}(?:\.\d+)?(?![\w.])")
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d(?::?\d\d)?)?"
# Texts, quoted names and comments are matched too, so that a date in one is passed over.
_UNQUOTED_MOMENT = re.compile(
    r"""'[^']*'?|"[^"]*"?|--.*|/\*(?s:.*?)(?:\*/|\Z)|(?<![\w.:/-])"""
    rf"(?:(?P<date>\d{{4}}-\d\d-\d\d(?:[T ]{_TIME})?)|(?P<time>{_TIME})"
    r"|(?P<not_iso>\d{1,4}(?P<mark>[-/.])\d{1,2}(?P=mark)\d{1,4}))(?!\d)"
)


def parse_with_params(where: str, params: Params) -> tuple[exp.Expr, Params]:
    """Filters that differ only in their numbers are parsed once: it takes longer than a search."""
    if not params and len(where) < 1000 and _BARE.fullmatch(where):
        with suppress(InputError):  # The fault is reported below, in the filter's own words.
            return parse_filter(_NUMBER.sub("?", where)), list(map(typed, _NUMBER.findall(where)))
    tree = parse_filter(where)
    check_params(tree, params)
    return tree, params


@lru_cache(maxsize=128)
def parse_filter(where: str) -> exp.Expr:
    if len(where) > MAX_CHARACTERS:
        raise InputError(
            f"a filter has at most {MAX_CHARACTERS:,} characters; bind long lists as params"
        )
    unquoted = re.sub(r"""'[^']*'|"[^"]*"|[^()]""", "", where)
    if max(accumulate(1 if c == "(" else -1 for c in unquoted), default=0) > MAX_NESTING:
        raise InputError(f"the filter has too many brackets: they nest up to {MAX_NESTING} deep")
    _refuse_unquoted_moments(where)
    try:
        tree = sqlglot.parse_one(where, into=exp.Condition)
    except sqlglot.ParseError as error:
        detail = error.errors[0] if error.errors else {}
        word = detail.get("highlight") or ""
        lines_before = where.split("\n")[: (detail.get("line") or 1) - 1]
        at = max(
            0, sum(len(line) + 1 for line in lines_before) + (detail.get("col") or 0) - len(word)
        )
        raise QuerySyntaxError(
            f"the filter does not parse at character {at + 1}, near {word!r}; write it as in "
            "SQL, with 'text' in single quotes and any odd \"field name\" in double ones",
            at,
        ) from None
    except sqlglot.TokenError:
        raise QuerySyntaxError("the filter has a quote or a comment that is not closed") from None
    except Exception as error:  # sqlglot builds some functions from unchecked arguments.
        raise InputError("a filter can call no function") from error
    unnamed = [node for node in tree.find_all(exp.Placeholder, bfs=False) if not node.this]
    for number, node in enumerate(unnamed):
        node.meta["number"] = number
    tree.meta["unnamed"] = len(unnamed)
    return tree


def _refuse_unquoted_moments(where: str) -> None:
    """SQL reads 2025-03-01 as a subtraction, so its own complaint would not help."""
    for found in _UNQUOTED_MOMENT.finditer(where):
        if found["not_iso"]:
            advice = f"put the date in quotes, and write {found[0]} in the form '2024-12-31'"
        elif kind := found.lastgroup:
            advice = f"put the {kind} in quotes: '{found[0]}'"
        else:
            continue
        raise QuerySyntaxError(advice, found.start())


def check_params(tree: exp.Expr, params: Params) -> None:
    if isinstance(params, str | bytes) or not isinstance(params, Mapping | Sequence | None):
        raise InputError(f"params is a mapping for :name or a list for ?, not {params!r}")
    given = len(params) if isinstance(params, Sequence) else 0
    if given != tree.meta["unnamed"]:
        raise InputError(f"the filter has {tree.meta['unnamed']} of ?, but params lists {given}")


def unsupported(node: exp.Expr) -> InputError:
    return InputError(
        f"a filter cannot use {node.sql()[:80]!r}; it compares fields with values, by = != < <= > "
        ">= IN BETWEEN LIKE ILIKE IS, and tests a list by 'value' IN field"
    )


def constant(node: exp.Expr, params: Params) -> Any:
    if isinstance(node, exp.Paren):
        return constant(node.this, params)
    if isinstance(node, exp.Literal | exp.Boolean | exp.Null):
        try:
            return node.to_py()
        except (ValueError, ArithmeticError):
            raise unsupported(node) from None
    if isinstance(node, exp.Neg) and node.this.is_number:
        number = constant(node.this, params)
        # A Decimal's own minus would round it to 28 digits.
        return number.copy_negate() if isinstance(number, Decimal) else -number
    if isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.TEMPORAL_TYPES):
        return _cast(constant(node.this, params), node.to)
    if not isinstance(node, exp.Placeholder):
        raise unsupported(node)
    if node.this and not (isinstance(params, Mapping) and node.name in params):
        raise InputError(f"the filter uses :{node.name}, but params has no such key")
    return _plain(params[node.name if node.this else node.meta["number"]])  # type: ignore[index]


def constants(nodes: list[exp.Expr], params: Params) -> list[Any]:
    """Returns the members of an IN list, where a parameter may stand for many."""
    values: list[Any] = []
    for value in (constant(node, params) for node in nodes):
        many = isinstance(value, Collection) and not isinstance(value, str | bytes)
        values += map(_plain, value) if many else [value]
    return values


def typed(text: str) -> Any:
    """Returns the number or the truth value that a text spells, or else the text."""
    if re.fullmatch(r"[-+]?\d{1,18}", text):
        return int(text)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,9})?", text):
        return Decimal(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def as_moment(text: str) -> dt.datetime:
    try:
        return dt.datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f"{text!r} is not a date; write it as 2024-12-31 or 2024-12-31 23:59"
        ) from None


def as_time(text: str) -> dt.time:
    try:
        time = dt.time.fromisoformat("0" * (text[1:2] == ":") + text)
    except ValueError:
        time = None
    if time is None or time.tzinfo:
        raise InputError(f"{text!r} is not a time of day; write it as 09:30 or 23:59:59")
    return time


def is_word(value: object) -> bool:
    """Returns whether it is a text that cannot mean a number, a date or a truth value."""
    return isinstance(value, str) and typed(value) is value and not re.search(r"\d", value)


def _cast(value: Any, to: exp.DataType) -> Any:
    if to.is_type("time"):
        if isinstance(value, str):
            value = as_time(value) if ":" in value[:3] else as_moment(value)
        return value.time() if isinstance(value, dt.datetime) else value
    value = as_moment(value) if isinstance(value, str) else value
    return value.date() if isinstance(value, dt.datetime) and to.is_type("date") else value


def _plain(value: Any) -> Any:
    if isinstance(value, UUID):  # A field stores one as text.
        return str(value)
    return plain_numpy(value) if isinstance(value, np.generic) else value
