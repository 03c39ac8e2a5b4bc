"""A part of a file that is searched on its own, and the outline that it is cut from."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple


class Part(NamedTuple):
    """A numbered part of a file. `kind` is a member of `Location`, such as "slide"."""

    kind: str
    number: int


class Section(NamedTuple):
    """`line` and `end_line` count from 1 and are inclusive. Only a PDF has pages."""

    title: str
    text: str
    headings: tuple[str, ...] = ()
    line: int | None = None
    end_line: int | None = None
    page: int | None = None
    part: Part | None = None
    fields: Mapping[str, Any] = MappingProxyType({})


class Mark(NamedTuple):
    """A heading or definition, which ends all open ones of its level or deeper.

    The lines from `start` up to `body` are only its heading. Without a name, it opens nothing.
    """

    start: int
    body: int
    level: int
    name: str = ""


class Outline(NamedTuple):
    """What a reader finds in a file or in one part. `numbers` and `pages` place each line."""

    lines: Sequence[str]
    marks: Sequence[Mark] = ()
    title: str = ""
    numbers: Sequence[int] | None = None
    pages: Sequence[int] | None = None
    # These lines continue a block, such as fenced code, even after a blank line.
    joined: frozenset[int] = frozenset()
    part: Part | None = None
    fields: Mapping[str, Any] = MappingProxyType({})  # Each of its sections gets these.
    searchable: tuple[str, ...] = ()  # those of `fields` that are worth searching

    def numbered(self) -> "Outline":
        """Returns it with the line numbers of a text that is the file's, line for line."""
        return self._replace(numbers=range(1, len(self.lines) + 1))


def valid_unicode(text: str) -> str:
    """Replaces halves of surrogate pairs, which an escape can spell but no index can store."""
    return text if text.isascii() else text.encode(errors="replace").decode()
