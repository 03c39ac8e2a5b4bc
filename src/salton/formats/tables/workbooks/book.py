"""Opens a workbook, whose content tells its format, and picks its main sheet."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from zipfile import ZipFile

from salton.errors import SourceError, suggest
from salton.formats.documents.office.archive import METHODS
from salton.formats.input_file import COMPOUND_FILE, InputFile
from salton.formats.tables.grid import count_expected, extent, find_header, take_head
from salton.formats.tables.names import expected_names, fold
from salton.formats.tables.workbooks import ods
from salton.formats.tables.workbooks.binary import read_binary
from salton.formats.tables.workbooks.package import DAMAGE
from salton.formats.tables.workbooks.sheet import ENCRYPTED, Book, Sheet
from salton.formats.tables.workbooks.xlsx import read_xlsx


@contextmanager
def open_book(input_file: InputFile) -> Iterator[Book]:
    input_file.unit = "row"
    with tempfile.TemporaryFile() as spool:
        book = Book(input_file, spool)
        try:
            _read(book)
        except SourceError:
            raise
        except DAMAGE as error:
            raise input_file.error(
                f"not a readable XLSX, XLS or ODS workbook ({error}); get a new copy,"
                " or pass --format"
            ) from None
        yield book


def _read(book: Book) -> None:
    if book.input_file.magic == COMPOUND_FILE:
        read_binary(book, ".xls")
    else:
        with ZipFile(book.input_file.file) as archive:
            book.input_file.check_size(sum(member.file_size for member in archive.infolist()))
            if any(member.compress_type not in METHODS for member in archive.infolist()):
                raise ValueError("it is packed by a method that no spreadsheet uses")
            if "xl/workbook.bin" in archive.NameToInfo:
                read_binary(book, ".xlsb")
            elif ods.MANIFEST not in archive.NameToInfo:
                read_xlsx(book, archive)
            elif ods.is_encrypted(archive):
                raise book.input_file.no_text(ENCRYPTED)
            else:
                ods.read_ods(book, archive)
    if not book.sheets:
        raise ValueError("it has no sheets")
    if len({sheet.name for sheet in book.sheets}) < len(book.sheets):
        raise ValueError("two of its sheets have one name")


def main_sheet(book: Book, preferred: Iterable[str] = ()) -> Sheet:
    """Returns the sheet that --sheet names, or a preferred one, or the likeliest table.

    Its rows get the file's plain ids, so callers rely on this choice staying as it is.
    """
    options = book.input_file.options
    for name in preferred if options.sheet is None else [options.sheet]:
        if alike := [sheet for sheet in book.sheets if fold(sheet.name) == fold(name)]:
            return max(alike, key=lambda sheet: sheet.name == name)
    if options.sheet is not None:
        cure = suggest(options.sheet, (sheet.name for sheet in book.sheets))
        raise book.input_file.error(f"no sheet {options.sheet!r}; {cure}")
    expected = expected_names(options)
    return max(book.sheets, key=lambda sheet: _fit(sheet, expected))


def _fit(sheet: Sheet, expected: set[str]) -> tuple[bool, bool, int, bool]:
    is_shown = not sheet.is_hidden
    if not (head := take_head(sheet.rows())):
        # A sheet that is damaged from its start may have been a table.
        return bool(sheet.fault), bool(sheet.fault) and is_shown, -1, False
    at = find_header(head, expected)
    header = head[at][1]
    return len(head) > at + 1, is_shown, count_expected(header, expected), extent(header) > 1
