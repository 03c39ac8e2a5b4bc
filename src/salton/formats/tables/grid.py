"""Finds the header among rows of cells, from delimited text or a sheet, and cuts out columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from salton.errors import SourceError, listing
from salton.formats import limits
from salton.formats.input_file import Chunk, InputFile
from salton.formats.tables.names import expected_names, fold, tidy, unused_name

Row = tuple[int, list[str]]
HEAD_ROWS = 50
MAX_NAME_LENGTH = 80
TOTALS = ("total", "totals", "grandtotal", "sum", "summe", "gesamt", "totale", "合计")


class NumberCell(str):
    """A sheet's number, spelt with a decimal point and with no thousands mark."""


class NoTableError(SourceError):
    """Cells that make no table of documents, as on a workbook's cover or a sheet of figures."""


class Merge(NamedTuple):
    """A merged cell's first and last rows, and its first column, which counts from 0."""

    top: int
    bottom: int
    column: int


def is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def extent(cells: list[str]) -> int:
    """Returns the number of cells up to the last filled one."""
    return next((end for end in range(len(cells), 0, -1) if cells[end - 1].strip()), 0)


def take_head(rows: Iterable[Row]) -> list[Row]:
    return list(islice((row for row in rows if is_filled(row[1])), HEAD_ROWS))


def count_expected(cells: list[str], expected: set[str]) -> int:
    return len(expected & {fold(cell) for cell in cells if len(cell) <= 4 * MAX_NAME_LENGTH})


def find_header(head: list[Row], expected: set[str]) -> int:
    """Returns the header's position in `head`.

    Titles and remarks above it are narrower than it is.
    """
    extents = [extent(cells) for _, cells in head]
    scores = [count_expected(cells, expected) for _, cells in head]
    named = [
        at
        for at, score in enumerate(scores)
        if score > 1 or (score and extents[at] > max(extents[:at], default=0))
    ]
    if named:
        return max(named, key=scores.__getitem__)
    counts = Counter(extents)
    width = max(counts, key=lambda value: (counts[value], value))
    return next(
        at
        for at, (_, cells) in enumerate(head)
        if extents[at] >= width or sum(map(bool, cells)) > max(1, width * 2 / 3)
    )


def read_grid(
    input_file: InputFile, rows: Iterator[Row], merges: Sequence[Merge] | None = None
) -> Iterator[Chunk]:
    """Returns the records under the header. Only a sheet has `merges`."""
    is_sheet = merges is not None
    head = take_head(rows)
    if not head:
        return
    expected = expected_names(input_file.options)
    at = find_header(head, expected)
    header_row, header = head[at]
    if not count_expected(header, expected) and not input_file.options.text and _is_data(header):
        raise NoTableError(
            f"{input_file.place(header_row)}: this looks like data, not column names;"
            " add a header, or name a column with --text"
        )
    if at:
        above = listing((" ".join(cells).strip()[:40] for _, cells in head[:at]), 3)
        input_file.note(f"taken as the header; skipped above it: {above}", header_row)
    names = _name_columns(input_file, header, header_row)
    width, needed = len(names), extent(header)
    # Files joined end to end repeat their header; in a single column, that may be a value.
    repeated = header if extent(header) > 1 else None

    records: list[list[str]] = []
    starts: list[int] = []
    size = repeats = 0
    body = chain(head[at + 1 :], rows)
    for start, cells in _unmerged(input_file, body, merges) if merges else body:
        if not cells or not (cells[0].strip() or is_filled(cells)):
            continue
        if len(cells) != width:
            if len(cells) < needed or extent(cells) > width:
                cure = "check its quotes, or pass --delimiter"
                found = len(cells) if len(cells) < needed else extent(cells)
                raise input_file.error(f"expected {width} cells, found {found}; {cure}", start)
            cells = (cells + [""] * width)[:width]
        if cells == repeated:
            repeats += 1
            continue
        if len(starts) == limits.BATCH_ROWS or size > limits.BATCH_CHARACTERS:
            yield _chunk(names, records, starts, is_sheet)
            records, starts, size = [], [], 0
        records.append(cells)
        starts.append(start)
        size += sum(map(len, cells), width)
    if records and _is_total(records[-1]):
        input_file.note(f"skipped the closing {records.pop()[0].strip()!r} row", starts.pop())
    if starts:
        yield _chunk(names, records, starts, is_sheet)
    if repeats:
        input_file.note(f"skipped repeats of the header: {repeats}")


def _unmerged(input_file: InputFile, body: Iterable[Row], merges: Sequence[Merge]) -> Iterator[Row]:
    """Repeats a merged cell down the rows that it spans.

    Only the body is given, so a merged title or header never reaches the records.
    """
    by_top = defaultdict(list)
    for merge in merges:
        by_top[merge.top].append(merge)
    spanning: dict[int, tuple[int, str]] = {}  # Each column has a last row and a value.
    size = 0
    for number, cells in body:
        spanning = {column: span for column, span in spanning.items() if span[0] >= number}
        for column, (_, value) in spanning.items():
            cells[column] = cells[column] or value
            size += len(value)
        input_file.check_size(size)
        for _, bottom, column in by_top.get(number, ()):
            if column < len(cells):
                spanning[column] = bottom, cells[column]
        yield number, cells


def _is_data(header: list[str]) -> bool:
    return bool(re.fullmatch(r"[\d.,-]+", header[0])) or max(map(len, header)) > MAX_NAME_LENGTH


def _is_total(cells: list[str]) -> bool:
    """A row of totals has a label, then sums under the numbers and nothing under the words."""
    rest = [cell.strip() for cell in cells[1:]]
    is_sums = any(rest) and not all(rest) and not any(map(str.isalpha, "".join(rest)))
    return fold(cells[0]).removesuffix(":") in TOTALS and is_sums


def _name_columns(input_file: InputFile, header: list[str], row: int) -> list[str]:
    if extent(header) > limits.MAX_COLUMNS:
        raise input_file.error(f"over {limits.MAX_COLUMNS:,} columns; remove some", row)
    names: dict[str, str] = {}
    for position, cell in enumerate(header[: limits.MAX_COLUMNS], 1):
        wanted = tidy(cell) or f"column_{position}"
        name = unused_name(wanted, names)
        if name != wanted:
            input_file.note(f"{wanted!r} is repeated; column {position} is called {name!r}", row)
        names[name.casefold()] = name
    return list(names.values())


def _chunk(names: list[str], records: list[list[str]], starts: list[int], is_sheet: bool) -> Chunk:
    columns, numbers = {}, {}
    for name, cells in zip(names, zip(*records, strict=True), strict=True):
        values = pc.utf8_trim_whitespace(pa.array(cells, pa.string()))
        if b"\r" in bytes(values.buffers()[2]):
            values = pc.replace_substring_regex(values, r"\r\n?", "\n")
        columns[name] = pc.if_else(pc.equal(values, ""), None, values)
        if is_sheet and NumberCell in set(map(type, cells)):
            numbers[name] = pa.array([type(cell) is NumberCell for cell in cells])
    return Chunk(columns, starts, numbers)
