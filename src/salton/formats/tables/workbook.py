"""Reads XLSX."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from salton.errors import SourceError, listing, suggest
from salton.formats.input_file import Chunk, InputFile
from salton.formats.tables.grid import (
    NumberCell,
    Row,
    count_expected,
    extent,
    find_header,
    read_grid,
    take_head,
)
from salton.formats.tables.names import expected_names, fold

# openpyxl has no error of its own for a damaged workbook. XML errors are SyntaxErrors.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError),
    *(SyntaxError, LookupError, ValueError, TypeError),
)
# These number formats write codes, such as 00000 or 000\-00\-0000.
CODE_FORMAT = re.compile(r"0(\\?[- ]?0)+")


def read_workbook(input_file: InputFile) -> Iterator[Chunk]:
    input_file.unit = "row"
    try:
        with zipfile.ZipFile(input_file.file) as archive:
            input_file.check_size(sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings():
            # These are about styles and drawings that would be lost on saving.
            warnings.filterwarnings("ignore", module="openpyxl")
            book = openpyxl.load_workbook(input_file.file, read_only=True, data_only=True)
            with closing(book):
                sheet = _pick_sheet(input_file, book.worksheets)
                yield from read_grid(input_file, _rows(sheet), is_sheet=True)
    except SourceError:
        raise
    except DAMAGE as error:
        raise input_file.error(
            f"not a readable XLSX workbook ({error}); save it as one without a password,"
            " or pass --format"
        ) from None


def _pick_sheet(input_file: InputFile, sheets: list[Any]) -> Any:
    if (wanted := input_file.options.sheet) is not None:
        for sheet in sheets:
            if fold(sheet.title) == fold(wanted):
                return sheet
        raise input_file.error(f"no sheet {wanted!r}; {suggest(wanted, (s.title for s in sheets))}")
    expected = expected_names(input_file.options)
    fits = {}
    for sheet in sheets:
        if head := take_head(_rows(sheet)):
            at = find_header(head, expected)
            header = head[at][1]
            has_records = len(head) > at + 1
            is_shown = sheet.sheet_state == "visible"
            fits[sheet] = (
                has_records,
                is_shown,
                count_expected(header, expected),
                extent(header) > 1,
            )
    best = max(fits, key=fits.__getitem__, default=sheets[0])
    if others := [sheet.title for sheet in fits if sheet is not best]:
        input_file.note(f"read sheet {best.title!r}, not {listing(others)}; --sheet picks another")
    return best


def _rows(sheet: Any) -> Iterator[Row]:
    # Some programs record a wrong size, and openpyxl would stop reading there.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, list(map(_spell, cells))


def _spell(cell: Any) -> str:
    """Returns a cell as a clean CSV file would hold it, so that both are typed alike."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float):
        if not value.is_integer() or abs(value) >= 1e15:
            return NumberCell(repr(value))
        value = int(value)
    if type(value) is int and value >= 0 and CODE_FORMAT.fullmatch(cell.number_format):
        pattern = cell.number_format.replace("\\", "")
        digits = str(value).zfill(pattern.count("0"))
        if len(digits) == pattern.count("0"):
            return str(pattern.replace("0", "{}").format(*digits))
    return str(value)
