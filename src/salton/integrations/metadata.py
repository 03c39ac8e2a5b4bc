"""Turns a framework's free-form metadata into a document's title and fields, and back."""

import re
from collections.abc import Mapping
from typing import Any

from salton.errors import InputError
from salton.types.context import ContextPassage
from salton.types.documents import Document
from salton.types.location import LOCATION_FIELDS, Location

_NONE = "_none"  # This field lists the keys whose value is None, which no field can hold.
_PREFIX = "metadata_"
# Keys that already look prefixed are prefixed again, so that no two meet in one field.
_RESERVED = re.compile(
    f"({_PREFIX})*({'|'.join(['id', 'title', 'text', _NONE, *LOCATION_FIELDS])})"
)


def row_of(id: str, text: str, metadata: Mapping[str, Any]) -> dict[str, Any]:
    row = {_field_for(key, value): value for key, value in metadata.items() if value is not None}
    if missing := [key for key, value in metadata.items() if value is None]:
        row[_NONE] = missing
    return row | {"id": id, "text": text}


def metadata_of(document: Document | ContextPassage, location: Location | None) -> dict[str, Any]:
    metadata: dict[str, Any] = {"title": document.title} if document.title else {}
    for name, value in document.fields.items():
        if name == _NONE and isinstance(value, list):
            metadata |= dict.fromkeys(value)
        else:
            metadata[name.removeprefix(_PREFIX) if _RESERVED.fullmatch(name) else name] = value
    if location:
        metadata.setdefault("source", location.path)
        metadata["_location"] = location.to_dict()
    return metadata


def metadata_of_passage(passage: ContextPassage) -> dict[str, Any]:
    span = {"id": passage.id, "start": passage.start, "end": passage.end}
    return metadata_of(passage, passage.location) | {"_span": span}


def id_of(passage: ContextPassage) -> str:
    """Frameworks merge by id, and one document may give several passages."""
    return f"{passage.id}:{passage.start}-{passage.end}"


def around_options(
    id: str | None, metadata: Mapping[str, Any], search: Mapping[str, Any]
) -> dict[str, Any]:
    """Returns the span of a passage or of a whole document, and the scope of its search."""
    scope = {name: search.get(name) for name in ("scope", "scope_params")}
    return {**(metadata.get("_span") or {"id": id}), **scope}


def has_budget(options: Mapping[str, Any]) -> bool:
    return bool(options.get("characters") or options.get("tokens"))


def filter_for(wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Returns `where` and `params` for metadata that has each key's value, or any of a list."""
    if not isinstance(wanted, Mapping) or any(isinstance(v, Mapping) for v in wanted.values()):
        raise InputError('filter maps keys to values; for other tests, use where="year > 2020"')
    tests, params = [], []
    for key, value in wanted.items():
        values = list(value) if isinstance(value, list | tuple | set) else [value]
        name = _field_for(key, values[0] if values else None).replace('"', '""')
        tests.append(f'"{name}" IS NULL' if value is None else f'"{name}" IN (?)')
        params += [] if value is None else [values]
    return {"where": " AND ".join(tests), "params": params}


def _field_for(key: str, value: object) -> str:
    if not isinstance(key, str):
        raise InputError(f"metadata keys are strings, and {key!r} is not")
    is_title = key == "title" and isinstance(value, str) and value != ""
    return _PREFIX + key if _RESERVED.fullmatch(key) and not is_title else key
