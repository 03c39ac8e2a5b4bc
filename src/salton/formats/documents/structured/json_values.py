"""JSON that is not a table, as its decoded keys and values on their source lines.

It is scanned and not parsed, since a parser gives no lines and refuses comments or a cut-off file.
"""

import json
import re
from typing import NamedTuple

from salton.formats.credentials import holds_private_key
from salton.formats.documents.section import Mark, Outline, valid_unicode
from salton.formats.documents.splitting import MAX_CHARACTERS, MIN_CHARACTERS
from salton.formats.documents.structured.terminal import without_escapes
from salton.formats.documents.text import read_text
from salton.formats.input_file import InputFile

_TOKEN = re.compile(
    r"""(?P<string>"(?:[^"\\\n]++|\\.?)*+"?)(?P<colon>[ \t]*+:)?
    |(?P<comment>//.*|/\*.*?(?:\*/|$))
    |(?P<open>[{\[])|(?P<close>[}\]])|(?P<comma>,)|(?P<newline>\n)
    |(?P<other>[^\s"{}\[\],][^\n"{}\[\],]*+)""",
    re.VERBOSE | re.MULTILINE,
)
_decode = json.JSONDecoder(strict=False).decode
_MAX_HEADINGS = 6


class _Container(NamedTuple):
    key: str
    start: int  # the index of its first line
    offset: int  # in the source
    slot: int  # the index of its mark


def outlines(input_file: InputFile) -> list[Outline]:
    text = read_text(input_file)
    # A JSON Web Key is known by its quoted names, so it has to reach that check as it is.
    if holds_private_key(text.encode()):
        return [Outline(text.split("\n")).numbered()]
    return [_Scanner(text).outline()]


def has_comments(text: str) -> bool:
    is_possible = "//" in text or "/*" in text
    return is_possible and any(token["comment"] for token in _TOKEN.finditer(text))


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._lines: list[str] = []
        self._numbers: list[int] = []
        self._marks: list[Mark | None] = []
        self._open: list[_Container] = []
        self._line = ""
        self._number = 1

    def outline(self) -> Outline:
        key = ""
        for token in _TOKEN.finditer(self._text):
            match token.lastgroup:
                case "colon":
                    key = _string(token["string"])
                    self._add(f"{key}:")
                    continue
                case "newline":
                    self._end_line()
                    self._number += 1
                    continue
                case "string":
                    self._add(_string(token[0]))
                case "open":
                    self._start(key, token.start())
                case "close" if self._open:
                    self._close(token.end())
                case "comma" if self._line[-1:] not in ("", ","):
                    self._line += ","
                case "comment" | "other":
                    self._add(token[0].rstrip())
            key = ""
        self._end_line()
        marks = [mark for mark in self._marks if mark]
        return Outline(self._lines, marks, numbers=self._numbers)

    def _add(self, value: str) -> None:
        # A short value stays on one line, so that the lines after it keep their places.
        first, *rest = value.split("\n") if len(value) > MAX_CHARACTERS else [_one_line(value)]
        if len(self._line) > MIN_CHARACTERS:  # A section is cut only between lines.
            self._end_line()
        self._line = f"{self._line} {first}" if self._line else first
        for line in rest:
            self._end_line()
            self._line = line

    def _end_line(self) -> None:
        self._lines.append(self._line.rstrip(", "))
        self._numbers.append(self._number)
        self._line = ""

    def _start(self, key: str, offset: int) -> None:
        self._open.append(_Container(key, len(self._lines), offset, len(self._marks)))
        if key:
            self._marks.append(None)

    def _close(self, offset: int) -> None:
        """The key of a large object or array becomes the heading of its sections."""
        container, level = self._open.pop(), len(self._open)
        is_large = offset - container.offset > MIN_CHARACTERS and len(self._lines) > container.start
        if container.key and is_large and level <= _MAX_HEADINGS:
            start = container.start
            self._marks[container.slot] = Mark(start, start, level, container.key)
            if self._line:
                self._end_line()
            self._marks.append(Mark(len(self._lines), len(self._lines), level))


def _string(token: str) -> str:
    if "\\" not in token:
        return token.strip('"')
    try:
        return without_escapes(valid_unicode(_decode(token)))
    except ValueError:  # It is cut off, or has a bad escape such as a Windows path's.
        return token.strip('"')


def _one_line(value: str) -> str:
    return value.replace("\n", " ").replace("\r", " ")
