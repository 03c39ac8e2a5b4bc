"""Cuts values to fit an answer. Sizes are bytes of JSON, which follow tokens in any script."""

import json
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

DEFAULT_BUDGET = 16_000
MIN_BUDGET = 4_000  # This leaves room for one hit, beside everything else at its largest.
_ELLIPSIS = "…"


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def size_of(value: object) -> int:
    return len(to_json(value).encode())


def start_of(text: str, room: int) -> str:
    """Returns the longest start that fits."""
    lengths = range(1, min(len(text), room) + 1)
    return text[: bisect_right(lengths, room, key=lambda length: size_of(text[:length]))]


def clipped(text: str, room: int) -> str:
    if size_of(text[:room]) <= room:
        return text
    return start_of(text, room - len(_ELLIPSIS.encode())) + _ELLIPSIS


def members_within(members: Mapping[str, Any], room: int) -> dict[str, Any]:
    """Keeps whole members only, since part of a value would pass for the value."""
    kept, left = {}, room - 1
    for name, value in members.items():
        if (size := size_of(name) + size_of(value) + 2) <= left:
            kept[name] = value
            left -= size
    return kept
