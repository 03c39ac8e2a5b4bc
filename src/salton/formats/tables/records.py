"""Reads JSON Lines, and JSON arrays of objects."""

import json
import re
from collections.abc import Iterator
from itertools import chain, count
from typing import IO, Any

import pyarrow as pa

from salton.formats import limits
from salton.formats.input_file import BLOCK_BYTES, Chunk, InputFile, Values, in_batches
from salton.formats.tables.names import tidy, unused_name

# A record comes with where it starts and its length in characters.
Record = tuple[int, int, Any]
NOT_SPACE = re.compile(r"[^ \t\r\n\ufeff]")
TOO_DEEP = f"nested more than {limits.MAX_NESTING} deep; flatten it"
ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
# Python and pandas write NaN for a missing number, although JSON has no such word.
_decode = json.JSONDecoder(parse_constant=lambda _: None, strict=False).raw_decode


def first_character(input_file: InputFile) -> str:
    with input_file.text() as text:
        return _Window(text).peek()


def read_records(input_file: InputFile) -> Iterator[Chunk]:
    """Reads either layout, whatever the suffix: many programs write JSON Lines to a .json file."""
    parse = _array if first_character(input_file) == "[" else _lines
    names = _Names(input_file)
    with input_file.text() as text:
        for records, starts in in_batches(_objects(input_file, parse(input_file, text))):
            yield _chunk(input_file, names, records, starts)


def _objects(input_file: InputFile, records: Iterator[Record]) -> Iterator[Record]:
    for start, length, record in records:
        if type(record) is not dict:
            raise input_file.error('not an object; write each as {"text": "..."}', start)
        yield start, length, record


def _lines(input_file: InputFile, text: IO[str]) -> Iterator[Record]:
    for number, line in enumerate(text, 1):
        if line := line.strip(" \t\r\n\ufeff"):
            try:
                record, end = _decode(line)
                if end < len(line):
                    raise json.JSONDecodeError("Extra data", line, end)
            except RecursionError:
                raise input_file.error(TOO_DEEP, number) from None
            except ValueError as error:
                raise input_file.error(
                    f"not valid JSON ({_cause(error)}); write one object a line or one array of"
                    " objects, or pass --format",
                    number,
                ) from None
            yield number, end, record


def _cause(error: ValueError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"{error.msg.removesuffix(' at')} at {error.doc[error.pos :][:20]!r}"
    return "a number is too long"


class _Window:
    """The part of a text that is being parsed."""

    def __init__(self, text: IO[str]) -> None:
        self.text = text
        self.buffer = ""
        self.at = 0
        self.lines_before = 0

    def extend(self) -> bool:
        """Doubles what is unread, so that parsing a huge record again and again stays linear."""
        more = self.text.read(max(BLOCK_BYTES, len(self.buffer) - self.at))
        if more:
            self.lines_before += self.buffer.count("\n", 0, self.at)
            self.buffer, self.at = self.buffer[self.at :] + more, 0
        return bool(more)

    def peek(self) -> str:
        """Move to the next character that is not white space. Empty at the end."""
        while not (found := NOT_SPACE.search(self.buffer, self.at)):
            self.at = len(self.buffer)
            if not self.extend():
                return ""
        self.at = found.start()
        return found[0]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self.at += found
        return found

    def value(self) -> tuple[int, Any]:
        while True:
            try:
                value, end = _decode(self.buffer, self.at)
            except json.JSONDecodeError as error:
                # A value cut by the window fails within a token of the cut, or in an open string.
                cut = len(self.buffer) - error.pos < 16 or error.msg.startswith("Unterminated")
                fits = len(self.buffer) - self.at < limits.MAX_CELL_CHARACTERS
                if not (cut and fits and self.extend()):
                    raise
            else:
                length, self.at = end - self.at, end
                return length, value

    def error(self, message: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(message, self.buffer, self.at)


def _array(input_file: InputFile, text: IO[str]) -> Iterator[Record]:
    input_file.unit = "record"
    window = _Window(text)
    window.take("[")
    ordinal = 0
    try:
        for ordinal in count(1):
            if window.take("]"):
                break
            yield ordinal, *window.value()
            if not window.take(",") and window.peek() != "]":
                raise window.error("Expecting ',' or ']'")
        if window.peek():
            raise window.error("Extra data")
    except RecursionError:
        raise input_file.error(TOO_DEEP, ordinal) from None
    except ValueError as error:
        line = window.lines_before + window.buffer.count("\n", 0, getattr(error, "pos", window.at))
        raise input_file.error(
            f"not valid JSON on line {line + 1} ({_cause(error)}); write one array of objects",
            ordinal,
        ) from None


class _Names(dict[str, str]):
    """The column of each key. `Year` in one record and `year` in the next share one."""

    def __init__(self, input_file: InputFile) -> None:
        self.input_file = input_file
        self.spellings: dict[str, str] = {}

    def learn(self, record: dict[str, Any], start: int) -> None:
        for key in [key for key in record if key not in self]:
            name = tidy(key.encode(errors="replace").decode()) or "column"
            name = self.spellings.get(name.casefold(), name)
            self[key] = self.spellings[name.casefold()] = name
        if len(self) > limits.MAX_COLUMNS:
            raise self.input_file.error(
                f"over {limits.MAX_COLUMNS:,} different keys; nest the rare ones under one", start
            )

    def separate(self, key: str) -> str:
        """Give a column of its own to a key that shares a record with another spelling."""
        name = unused_name(self[key], self.spellings)
        self.input_file.note(f"{self[key]!r} is repeated; key {key!r} is called {name!r}")
        self[key] = self.spellings[name.casefold()] = name
        return name


def _chunk(input_file: InputFile, names: _Names, records: list[Any], starts: list[int]) -> Chunk:
    keys = dict.fromkeys(chain.from_iterable(records))
    if keys.keys() - names.keys():
        for record, start in zip(records, starts, strict=True):
            names.learn(record, start)
    columns: dict[str, list[Any]] = {}
    for key in keys:
        name, values = names[key], [record.get(key) for record in records]
        if name in columns:
            pairs = list(zip(columns[name], values, strict=True))
            if any(None not in pair for pair in pairs):
                name = names.separate(key)
            else:
                values = [new if old is None else old for old, new in pairs]
        columns[name] = values
    return Chunk({name: _pack(input_file, each, starts) for name, each in columns.items()}, starts)


def _pack(input_file: InputFile, values: list[Any], starts: list[int]) -> Values:
    kinds = set(map(type, values)) - {type(None)} or {str}
    if len(kinds) == 1 and (arrow_type := ARROW_TYPES.get(next(iter(kinds)))):
        try:
            return pa.array(values, arrow_type)
        except (OverflowError, UnicodeError):
            pass
    return [_checked(input_file, value, start) for value, start in zip(values, starts, strict=True)]


def _checked(input_file: InputFile, value: Any, start: int, depth: int = 1) -> object:
    if isinstance(value, str):
        try:
            value.encode()
        except UnicodeError:
            half = "a string holds half of a surrogate pair (\\ud800 to \\udfff); remove it"
            raise input_file.error(half, start) from None
    elif isinstance(value, int) and depth == 1 and not -(2**63) <= value < 2**63:
        return str(value)
    elif isinstance(value, list | dict):
        if depth >= limits.MAX_NESTING:
            raise input_file.error(TOO_DEEP, start)
        for item in chain(value, value.values()) if isinstance(value, dict) else value:
            _checked(input_file, item, start, depth + 1)
    return value
