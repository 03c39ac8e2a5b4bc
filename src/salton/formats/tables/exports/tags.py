"""Spells a value that JSON has no type for as an object of one member: {"$date": "2024-12-31"}."""

import datetime as dt
import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from salton.errors import InputError
from salton.types.request import Untyped

# Each tag's type, the way to JSON, and the way back. A subclass comes before its base.
_TAGS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "$untyped": (Untyped, str.__str__, Untyped),
    "$datetime": (dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    "$date": (dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "$time": (dt.time, dt.time.isoformat, dt.time.fromisoformat),
    "$microseconds": (
        dt.timedelta,
        lambda span: span // dt.timedelta.resolution,
        lambda count: dt.timedelta(microseconds=count),
    ),
    "$decimal": (Decimal, str, Decimal),
    "$bytes": (bytes, bytes.hex, bytes.fromhex),
    "$float": (float, repr, float),
}


def tagged(value: Any) -> Any:
    if type(value) in (str, int, bool, type(None)) or (
        type(value) is float and math.isfinite(value)
    ):
        return value
    if isinstance(value, Mapping):
        members = {key: tagged(member) for key, member in value.items()}
        return {"$object": members} if _tag_of(members) else members
    if isinstance(value, list | tuple | set | frozenset | range):
        return list(map(tagged, value))
    if hasattr(value, "dtype"):  # NumPy's values have a dtype.
        from salton.kernels.arrays import plain_numpy

        return tagged(plain_numpy(value))
    for tag, (kind, spell, _) in _TAGS.items():
        if isinstance(value, kind):
            return {tag: spell(value)}
    if isinstance(value, str | int):
        return value
    raise InputError(f"a {type(value).__name__} cannot be sent to a server")


def untagged(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(untagged, value))
    if not isinstance(value, dict):
        return value
    tag = _tag_of(value)
    try:
        if tag in _TAGS:
            return _TAGS[tag][2](value[tag])
        members = (value[tag] if tag else value).items()
    except (ArithmeticError, AttributeError, TypeError, ValueError):
        raise InputError(f"{value!r:.80} is not a valid {tag}") from None
    return {key: untagged(member) for key, member in members}


def _tag_of(members: dict[Any, Any]) -> str | None:
    key = next(iter(members)) if len(members) == 1 else None
    return key if key in _TAGS or key == "$object" else None
