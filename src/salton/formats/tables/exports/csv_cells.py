"""An export as CSV. Each cell shows its own type, so a field may hold several.

Text that would read as another value or as a formula gets an apostrophe in front, which is how a
spreadsheet marks text. So does a formula after a semicolon or a line end, where a spreadsheet that
expects semicolons would start a cell. An apostrophe in those places is doubled.
"""

import datetime as dt
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from salton.formats.input_file import Chunk, InputFile, Values, in_batches
from salton.formats.tables.delimited import rows_of, with_shown_rows
from salton.formats.tables.exports.json_lines import (
    is_finite_floats,
    json_texts,
    value_in,
    vector_texts,
)
from salton.formats.tables.exports.layout import MARK, VECTOR, VERSION, Field
from salton.formats.tables.grid import Row, is_filled
from salton.index.fields import kind_of
from salton.index.rows import OWN_COLUMNS
from salton.kernels.arrays import TEXT, Array, Strings

START = rb'"?%b"?,' % MARK.encode()
_FORMULA = r"""[ \t"]*[-=+@＝＋－＠]|'"""
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_AROUND_DIGITS = r"[\s.,:/()%+\p{Sc}etzamp-]*"
# A spreadsheet would turn these into numbers, dates, truth values or errors.
_OTHER_VALUE = (
    rf"(?i:[\s.(\p{{Sc}}]*\d(\d|{_AROUND_DIGITS})*|true|false|#[a-z/0]+[!?]?"
    rf"|\d+[ ./-]*{_MONTH}[ ./\d-]*|{_MONTH}[ ./-]*\d[ ,./\d-]*)$"
)
_MARKED = rf"^([\t\r\n]|{_FORMULA}|{_OTHER_VALUE})"
# The id, the title and the text are always text, so only a field can be taken for these.
_MARKED_IN_FIELD = rf"{_MARKED}|^$|^[\[{{]"
_PLAIN_NUMBER = r"^(0|[1-9]\d{0,10})$"  # A spreadsheet shows and saves these as they are.
_INNER = rf"([;\r\n])({_FORMULA})"
_MAY_START_FORMULA = np.isin(np.arange(256), list(b" \t\"-=+@'" + "＝".encode()[:1]))
_INNER_MARK = re.compile(r"([;\r\n])'")
_READINGS: list[tuple[re.Pattern[str], Callable[[str], Any]]] = [
    (re.compile(pattern, re.ASCII | re.DOTALL), read)
    for pattern, read in (
        (r"-?(0|[1-9]\d*)", int),
        (r"-?\d+(\.\d+([eE][-+]?\d+)?|[eE][-+]?\d+)", float),
        (r"(?i:true|false)", lambda cell: cell.lower() == "true"),
        (r"\d{4}-\d\d-\d\d", dt.date.fromisoformat),
        (r"\d{4}-\d\d-\d\d[ T]\d\d:[\d:.+Z-]+", dt.datetime.fromisoformat),
        (r"[\[{].*", value_in),
    )
]


def header(fields: list[Field], with_vectors: bool) -> bytes:
    """Excel reads a file as UTF-8 only if it starts with a byte-order mark."""
    names = [MARK, *(field.name for field in fields), *[VECTOR] * with_vectors]
    cells = _text_cells(pa.array(names, TEXT), is_field=True)
    return "\ufeff".encode() + bytes(_lines([cells[at : at + 1] for at in range(len(cells))]))


def encoded(fields: list[Field], table: pa.Table, vectors: Array | None) -> pa.Buffer:
    columns = [pa.repeat(VERSION, len(table)), *(_cells(field, table) for field in fields)]
    return _lines(columns if vectors is None else [*columns, vector_texts(vectors)])


def _lines(columns: list[pa.Array]) -> pa.Buffer:
    sink, names = pa.BufferOutputStream(), list(map(str, range(len(columns))))
    options = pyarrow.csv.WriteOptions(include_header=False)
    pyarrow.csv.write_csv(pa.table(columns, names), sink, options)
    return sink.getvalue()


def _cells(field: Field, table: pa.Table) -> pa.Array:
    parts = []
    for column, values in field.arrays(table):
        kind = kind_of(column)
        if column in OWN_COLUMNS or kind == "string":
            parts.append(_text_cells(values, is_field=column not in OWN_COLUMNS))
        elif kind in ("integer", "boolean", "date", "datetime", "utc"):
            parts.append(values)
        elif is_finite_floats(values):
            parts.append(_float_cells(values))
        else:
            parts.append(_inner_marked(json_texts(Field(field.name, (column,)), table)))
    if len(parts) > 1:
        return pc.coalesce(*(part.cast(TEXT) for part in parts))
    return parts[0] if parts else pa.nulls(len(table), TEXT)


def _float_cells(values: pa.Array) -> pa.Array:
    """Arrow spells a whole float as it does an integer."""
    texts = values.cast(TEXT)
    is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-"))
    return _where(is_whole, texts, lambda own: pc.replace_substring_regex(own, r"(\d)$", r"\1.0"))


def _text_cells(texts: pa.Array, is_field: bool) -> pa.Array:
    is_marked = pc.match_substring_regex(texts, _MARKED_IN_FIELD if is_field else _MARKED)
    if is_marked.true_count and not is_field:
        is_marked = pc.and_not(is_marked, pc.match_substring_regex(texts, _PLAIN_NUMBER))
    texts = _inner_marked(texts)
    return _where(is_marked, texts, lambda own: pc.utf8_replace_slice(own, 0, 0, "'"))


def _inner_marked(texts: pa.Array) -> pa.Array:
    """Few texts need a mark, and looking at bytes finds those much faster than a pattern does."""
    offsets, data = Strings.from_arrow(texts)
    places = np.flatnonzero((data == ord(";")) | (data <= ord("\r"))) + 1
    places += data.take(places, mode="clip") == ord(" ")
    places = places[_MAY_START_FORMULA[data.take(places, mode="clip")]]
    is_suspect = np.zeros(len(texts), np.bool_)
    is_suspect[np.searchsorted(offsets, places[places < len(data)], "right") - 1] = True
    return _where(
        pa.array(is_suspect), texts, lambda own: pc.replace_substring_regex(own, _INNER, r"\1'\2")
    )


def _where(mask: pa.Array, texts: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    if not mask.true_count:
        return texts
    return pc.replace_with_mask(texts, mask.fill_null(False), change(texts.filter(mask)))


def read(input_file: InputFile) -> Iterator[Chunk]:
    return with_shown_rows(partial(_chunks, input_file), rows_of(input_file, ",", is_exact=True))


def _chunks(input_file: InputFile, all_rows: Iterator[Row]) -> Iterator[Chunk]:
    rows = (row for row in all_rows if is_filled(row[1]))
    names = list(map(_text_in, next(rows)[1]))
    if len(set(names)) < len(names):
        raise input_file.error("two columns have the same name; rename one", 1)
    sized = ((start, sum(map(len, cells)), cells) for start, cells in rows)
    unnoted = set(names).difference(OWN_COLUMNS)
    for records, starts in in_batches(sized):
        for cells, start in zip(records, starts, strict=True):
            if len(cells) != len(names):
                fault = f"expected {len(names)} cells, found {len(cells)}; check its quotes"
                raise input_file.error(fault, start)
        columns: dict[str, Values] = {}
        for name, cells in zip(names, zip(*records, strict=True), strict=True):
            is_text = name in (*OWN_COLUMNS, VECTOR)
            columns[name] = values = list(map(_text_in if is_text else _value_in, cells))
            if name in unnoted and (cell := _respelt(cells, values)):
                unnoted.remove(name)
                cure = "write numbers as 1234.5 and dates as 2024-12-31"
                input_file.note(f"{cell!r:.40} in column {name!r} is read as text; {cure}")
        yield Chunk(columns, starts)


def _respelt(cells: Sequence[str], values: list[Any]) -> str | None:
    """Finds a number or a date that a spreadsheet has saved in a spelling of its own."""
    texts = pa.array([v for cell, v in zip(cells, values, strict=True) if v == cell], TEXT)
    found = texts.filter(pc.match_substring_regex(texts, f"^{_OTHER_VALUE}"))
    return found[0].as_py() if len(found) else None


def _text_in(cell: str) -> str:
    return _INNER_MARK.sub(r"\1", cell.removeprefix("'")) if "'" in cell else cell


def _value_in(cell: str) -> Any:
    for pattern, read in _READINGS:
        if pattern.fullmatch(cell):
            with suppress(ValueError, RecursionError):  # A cell that was typed in may be text.
                return read(_text_in(cell))
    return _text_in(cell) if cell else None
