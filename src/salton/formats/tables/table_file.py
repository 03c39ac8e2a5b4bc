"""Opens the tables of a file: its only one, or one for each sheet of a workbook."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from salton.errors import SourceError
from salton.formats.input_file import COMPOUND_FILE, ZIP, Chunk, InputFile, NoTextError, open_input
from salton.formats.tables.delimited import read_delimited
from salton.formats.tables.exports.files import read_export
from salton.formats.tables.grid import NoTableError
from salton.formats.tables.records import first_character, read_records
from salton.formats.tables.table import Table
from salton.formats.tables.workbooks.book import main_sheet, open_book
from salton.types.sync_options import FORMATS, WORKBOOK_FORMATS, TableOptions

SUFFIXES = {f".{name}": name for name in FORMATS} | {".ndjson": "jsonl"}
SIGNATURES = {b"PAR1": "parquet", ZIP: "xlsx", COMPOUND_FILE: "xls"}


class Tables(NamedTuple):
    """A file's tables, with a workbook's main sheet first."""

    by_sheet: dict[str | None, Table]
    main_sheet: str | None
    notes: list[str]


def is_table(path: Path) -> bool:
    """Returns whether the suffix is a table's."""
    return _format_by_suffix(path) is not None


def _format_by_suffix(path: Path) -> str | None:
    name = path.name.lower()
    found = SUFFIXES.get(Path(name.removesuffix(".gz")).suffix)
    return None if name.endswith(".gz") and found in ("parquet", *WORKBOOK_FORMATS) else found


@contextmanager
def open_table(
    path: Path,
    options: TableOptions,
    opened: IO[bytes] | None = None,
    is_coded: bool | None = None,
    earlier_sheet: str = "",
) -> Iterator[Tables]:
    """Reads the file at `path`, or on standard input for "-". Raises `SourceError`.

    For `is_coded`, see `pick_columns`. `earlier_sheet` stays the main one while it is there.
    """
    with open_input(path, options, opened) as input_file, tempfile.TemporaryFile() as spool:
        file_format = options.format or SIGNATURES.get(input_file.magic) or _format_by_suffix(path)
        if file_format is None:
            file_format = "json" if first_character(input_file) in ("[", "{") else "csv"
        if file_format in WORKBOOK_FORMATS:
            yield _sheets(input_file, spool, is_coded, earlier_sheet)
        else:
            exported = read_export(input_file)
            chunks = exported or _read(input_file, file_format)
            kind = "export" if exported else file_format
            table = Table(input_file, chunks, kind, spool, is_coded)
            yield Tables({None: table}, None, input_file.notes)


def _sheets(
    input_file: InputFile, spool: IO[bytes], is_coded: bool | None, earlier_sheet: str
) -> Tables:
    tables: dict[str | None, Table] = {}
    faults: list[SourceError] = []
    left_out, notes = [], []
    with open_book(input_file) as book:
        main = main_sheet(book, filter(None, [earlier_sheet]))
        others = book.sheets if input_file.options.sheet is None else []
        for sheet in [main, *(each for each in others if each is not main and not each.is_empty)]:
            own, is_main = sheet.as_input(), sheet is main
            if sheet.is_hidden and not is_main:
                left_out.append(f"{own.name}: left out, since it is hidden; --sheet reads it")
                continue
            remarks = list(own.notes)
            try:
                tables[sheet.name] = Table(
                    own, sheet.chunks(own), "sheet", spool, is_coded, is_secondary=not is_main
                )
                notes += own.notes
            except SourceError as error:
                if is_main and not isinstance(error, NoTextError | NoTableError):
                    raise
                faults.append(type(error)("; ".join([str(error), *_unplaced(remarks, own)])))
                left_out.append(f"{faults[-1]} (the sheet is left out)")
    if not tables:
        raise faults[0]
    return Tables(tables, main.name, left_out + notes)


def _unplaced(notes: list[str], input_file: InputFile) -> Iterator[str]:
    return (note.removeprefix(input_file.name).lstrip(":, ") for note in notes)


def _read(input_file: InputFile, file_format: str) -> Iterator[Chunk]:
    if file_format == "parquet":
        from salton.formats.tables.parquet import read_parquet  # Its library is slow to import.

        return read_parquet(input_file)
    if file_format in ("json", "jsonl"):
        return read_records(input_file)
    return read_delimited(input_file, "\t" if file_format == "tsv" else ",")
