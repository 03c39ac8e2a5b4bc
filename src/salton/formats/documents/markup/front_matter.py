"""A Markdown file's front matter, in YAML or TOML, as fields."""

import datetime as dt
import math
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from salton.formats.documents.section import valid_unicode

MAX_FIELDS = 40
MAX_CHARACTERS = 1 << 16
MAX_NESTING = 20
MAX_ALIASES = 16  # Each alias can double the size of what is loaded.
# Every section of the file stores each field, so a long value would be multiplied.
MAX_VALUE_CHARACTERS = 4000
SEARCHABLE = {
    *("title", "subtitle", "alias", "aliases", "tags", "keywords"),
    *("description", "summary", "abstract"),
}
_MAX_DOTS = 200
_ENDS = {"---": ("---", "..."), "+++": ("+++",)}
_FIRST_KEY = re.compile(r"[\w\"'-][^:=]*[:=]|\[[\w.\[\]]+\]\s*$")
_NAME = re.compile(r"[^\W_][\w -]{0,63}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# YAML 1.1 reads NO as false, 0123 as octal and 12:30 as 750. Only these spellings are converted.
_SPELLINGS = {
    "bool": re.compile("(?i)true|false"),
    "int": re.compile(r"0|[-+]?[1-9]\d{0,17}"),
    "float": re.compile("[^:]+"),
    "timestamp": re.compile("(?!)"),  # Dates are read later, since quoted ones count too.
}


class _Loader(yaml.CSafeLoader):
    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        spelling = _SPELLINGS.get(node.tag.rpartition(":")[2])
        if spelling and isinstance(node, yaml.ScalarNode) and not spelling.fullmatch(node.value):
            return node.value
        return super().construct_object(node, deep)


def front_matter_length(lines: list[str]) -> int:
    """Counts its lines, with the two that enclose it."""
    if not (ends := _ENDS.get(lines[0].rstrip())):
        return 0
    last = next((at for at in range(1, len(lines)) if lines[at].rstrip() in ends), 0)
    # A file may also open with a horizontal rule.
    content = (line for line in lines[1:last] if line.strip() and not line.startswith("#"))
    return last + 1 if _FIRST_KEY.match(next(content, "").lstrip()) else 0


def read_front_matter(lines: list[str]) -> tuple[dict[str, Any], list[str]]:
    """Returns the fields, and the keys that cannot be fields. Raises `ValueError` if broken."""
    source = "\n".join(lines[1:-1]) + "\n"
    if len(source) > MAX_CHARACTERS:
        raise ValueError(f"over {MAX_CHARACTERS:,} characters")
    language = "TOML" if lines[0].startswith("+") else "YAML"
    try:
        loaded = _load_toml(source) if language == "TOML" else _load_yaml(source)
    except (yaml.YAMLError, ValueError, IndexError, RecursionError):
        raise ValueError(f"not valid {language}, or too complex") from None
    if not isinstance(loaded, dict):
        raise ValueError("not a mapping of keys to values")
    fields, left_out = {}, []
    for name, given in _flattened(loaded):
        value = _field(given, is_text=name.lower() in SEARCHABLE)
        if value is not None and _NAME.fullmatch(name):
            fields[name] = value
        elif given not in (None, [], {}):
            left_out.append(name)
    # The searched fields come first, so that the limit never costs a file its title.
    ordered = sorted(fields.items(), key=lambda field: field[0].lower() not in SEARCHABLE)
    return dict(ordered[:MAX_FIELDS]), left_out + [name for name, _ in ordered[MAX_FIELDS:]]


def _load_toml(source: str) -> object:
    # The parser's time and memory are quadratic in the parts of a dotted key.
    if any(line.count(".") > _MAX_DOTS for line in source.split("\n")):
        raise ValueError("too complex")
    return tomllib.loads(source)


def _load_yaml(source: str) -> object:
    # The loader recurses in C, so the depth is checked on the parser's events first.
    depth = aliases = 0
    for event in yaml.parse(source, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > MAX_NESTING or aliases > MAX_ALIASES:
            raise ValueError("too complex")
    return yaml.load(source, _Loader)


def _flattened(mapping: dict[Any, Any]) -> Iterator[tuple[str, Any]]:
    """Names the members of a nested mapping after both keys, as in `author_name`."""
    for key, value in mapping.items():
        if isinstance(value, dict):
            yield from ((valid_unicode(f"{key}_{inner}"), each) for inner, each in value.items())
        else:
            yield valid_unicode(str(key)), value


def _field(given: object, is_text: bool) -> object:
    """Returns a plain value or a list of them, or else None."""
    members = given if isinstance(given, list) else [given]
    values = [_plain(member, is_text) for member in members if member is not None]
    if not values or None in values or sum(len(str(v)) for v in values) > MAX_VALUE_CHARACTERS:
        return None
    if not isinstance(given, list):
        return values[0]
    return values if len(set(map(type, values))) == 1 else list(map(str, values))


def _plain(value: object, is_text: bool) -> object:
    if not isinstance(value, str | int | float | dt.date | dt.time):
        return None
    if isinstance(value, int | float):
        is_storable = abs(value) < 2**63 if isinstance(value, int) else math.isfinite(value)
        return (str(value) if is_text else value) if is_storable else None
    text = valid_unicode(str(value)).strip()
    if not is_text and _DATE.match(text):
        with suppress(ValueError, OverflowError):
            if _DATE.fullmatch(text):
                return dt.date.fromisoformat(text)
            moment = dt.datetime.fromisoformat(text)
            return moment.astimezone(dt.UTC) if moment.tzinfo else moment
    return text
