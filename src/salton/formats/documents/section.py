"""A part of a file that is searched on its own, and the outline that it is cut from."""

from collections.abc import Sequence
from typing import NamedTuple


class Section(NamedTuple):
    """`line` and `end_line` count from 1 and are inclusive. Only a PDF has pages."""

    title: str
    text: str
    headings: tuple[str, ...] = ()
    line: int | None = None
    end_line: int | None = None
    page: int | None = None


class Mark(NamedTuple):
    """A heading or definition, which ends all open ones of its level or deeper.

    The lines from `start` up to `body` are only its heading. Without a name, it opens nothing.
    """

    start: int
    body: int
    level: int
    name: str = ""


class Outline(NamedTuple):
    """What a format's reader finds. `numbers` and `pages` give the place of each line."""

    lines: Sequence[str]
    marks: Sequence[Mark] = ()
    title: str = ""
    numbers: Sequence[int] | None = None
    pages: Sequence[int] | None = None
    # These lines continue a block, such as fenced code, even after a blank line.
    joined: frozenset[int] = frozenset()
