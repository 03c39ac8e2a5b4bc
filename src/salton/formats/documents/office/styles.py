"""Heading levels, and what a style inherits from those it is based on."""

import re
from collections.abc import Mapping
from typing import TypeVar

Value = TypeVar("Value")

# Word keeps the English names of its own styles in the file, whatever language it shows.
HEADING_STYLE = re.compile(r"heading ?([1-9])|title", re.IGNORECASE)
BODY_OUTLINE_LEVEL = 9


def level_of_name(style_name: str) -> int | None:
    heading = HEADING_STYLE.fullmatch(style_name)
    return int(heading[1] or 0) if heading else None


def level_of_outline(outline_level: int) -> int | None:
    """Word counts outline levels from 0, and gives the last one to body text."""
    return outline_level + 1 if 0 <= outline_level < BODY_OUTLINE_LEVEL else None


def inherit(own: Mapping[str, Value], parents: Mapping[str, str]) -> dict[str, Value]:
    """Gives each style the value of its nearest ancestor that has one. Cycles do no harm."""
    children: dict[str, list[str]] = {}
    for style, parent in parents.items():
        if style not in own:
            children.setdefault(parent, []).append(style)
    values, pending = dict(own), list(own)
    while pending:
        parent = pending.pop()
        heirs = children.pop(parent, [])
        values |= dict.fromkeys(heirs, values[parent])
        pending += heirs
    return values
