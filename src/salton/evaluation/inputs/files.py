"""Reads records from a file, whose content tells its form. Names such as `qrels` do not."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from salton.errors import SourceError, listing
from salton.evaluation.inputs.records import Layout, Record, record_of, records_in
from salton.evaluation.options import LabelOptions
from salton.formats.input_file import Chunk, InputFile, open_input
from salton.formats.tables.delimited import read_delimited
from salton.formats.tables.grid import HEAD_ROWS
from salton.formats.tables.names import fold
from salton.formats.tables.records import first_character, read_records
from salton.formats.tables.table_file import SIGNATURES
from salton.formats.tables.workbooks.book import main_sheet, open_book
from salton.types.sync_options import WORKBOOK_FORMATS, TableOptions


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def source_of(given: object) -> str:
    return str(given) if is_path(given) else "Python objects"


def records_of(
    given: Any, layout: Layout, options: LabelOptions, notes: list[str]
) -> Iterator[Record]:
    """Any remarks on reading the file are added to `notes`."""
    if not is_path(given):
        yield from records_in(given, layout, f"the {layout.name}")
        return
    reading = TableOptions(
        text=layout.names,
        encoding=options.encoding,
        delimiter=options.delimiter,
        sheet=options.sheet,
    )
    with open_input(Path(given).expanduser(), reading) as input_file:
        try:
            yield from _of_file(input_file, layout)
        except SourceError as error:  # The table readers offer a flag that is not needed here.
            raise SourceError(str(error).removesuffix(", or pass --format")) from None
        notes += input_file.notes


def read_json_object(input_file: InputFile) -> dict[str, Any] | None:
    """Returns None if more follows the first object, as in JSON Lines."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise input_file.error(f"the key {key!r} is repeated in one object; keep one")
        return members

    with input_file.text() as text:
        content = text.read().lstrip("\ufeff")
    try:
        value = json.loads(content, strict=False, object_pairs_hook=without_repeats)
    except SourceError:
        raise
    except (ValueError, RecursionError) as error:
        if (cause := getattr(error, "msg", "too large or too deep")) == "Extra data":
            return None
        line = getattr(error, "lineno", None)
        raise input_file.error(f"not valid JSON ({cause}); correct it", line) from None
    return value if isinstance(value, dict) else None


def _of_file(input_file: InputFile, layout: Layout) -> Iterator[Record]:
    if SIGNATURES.get(input_file.magic) in WORKBOOK_FORMATS:
        return _of_sheet(input_file, layout)
    if SIGNATURES.get(input_file.magic) == "parquet":
        from salton.formats.tables.parquet import read_parquet

        return _of_chunks(input_file, read_parquet(input_file), layout)
    if input_file.is_binary():
        raise input_file.error("not a text file; save it as CSV, JSON or XLSX")
    first = first_character(input_file)
    if first == "{" and (whole := read_json_object(input_file)) is not None:
        if not _is_record(whole, layout):
            return records_in(_unwrapped(whole), layout, input_file.name)
        return iter([record_of(input_file.name, whole, layout)])
    if first in ("{", "["):
        return _of_chunks(input_file, read_records(input_file), layout)
    if first == "<" and layout.from_markup:
        with input_file.text() as text:
            found = layout.from_markup(text.read())
        return (Record(input_file.place(line), cells) for line, cells in found)
    if _has_header(input_file, layout):
        usual = "\t" if ".tsv" in input_file.name.lower() else ","
        return _of_chunks(input_file, read_delimited(input_file, usual), layout)
    return _of_lines(input_file, layout)


def _of_sheet(input_file: InputFile, layout: Layout) -> Iterator[Record]:
    """One workbook may hold both the queries and their labels."""
    with open_book(input_file) as book:
        sheet = main_sheet(book, layout.sheets)
        own = sheet.as_input()
        yield from _of_chunks(own, sheet.chunks(own), layout)
    input_file.notes += own.notes
    others = [each.name for each in book.sheets if each is not sheet and not each.is_empty]
    is_named = input_file.options.sheet or fold(sheet.name) in map(fold, layout.sheets)
    if others and not is_named:
        input_file.note(f"read sheet {sheet.name!r}, not {listing(others)}; --sheet picks another")


def _is_record(value: dict[str, Any], layout: Layout) -> bool:
    """JSON Lines with a single line hold one record, which must not pass for a mapping by query."""
    cells = record_of("", value, layout).cells
    return any(isinstance(cells.get(role), str | int) for role in ("query_id", "text", "doc"))


def _unwrapped(value: dict[str, Any]) -> object:
    """Returns the records of {"queries": [{…}, …]}."""
    inner = next(iter(value.values())) if len(value) == 1 else None
    return inner if isinstance(inner, list) and inner and isinstance(inner[0], dict) else value


def _lines(input_file: InputFile) -> Iterator[tuple[int, str]]:
    with input_file.text() as text:
        for number, line in enumerate(text, 1):
            if (line := line.lstrip("\ufeff").strip()) and not line.startswith("# "):
                yield number, line


def _has_header(input_file: InputFile, layout: Layout) -> bool:
    def is_header(line: str) -> bool:
        cells = re.split(rf"[,;\t|{re.escape((input_file.options.delimiter or ',')[0])}]", line)
        return any(fold(cell.strip(' "')) in layout.names for cell in cells)

    head = [line for _, line in islice(_lines(input_file), HEAD_ROWS)]
    if head and layout.from_line(head[0]):
        return sum(fold(cell.strip(' "')) in layout.names for cell in head[0].split("\t")) > 1
    return any(map(is_header, head))


def _of_lines(input_file: InputFile, layout: Layout) -> Iterator[Record]:
    roles = None
    for number, line in _lines(input_file):
        cells = layout.from_line(line)
        if cells is None or cells.keys() != (roles := roles or cells.keys()):
            raise input_file.error(f"expected {layout.line_form}; found {line[:60]!r}", number)
        yield Record(input_file.place(number), cells)


def _of_chunks(input_file: InputFile, chunks: Iterable[Chunk], layout: Layout) -> Iterator[Record]:
    for columns, rows, *_ in chunks:
        values = (each if isinstance(each, list) else each.to_pylist() for each in columns.values())
        for row, *cells in zip(rows, *values, strict=True):
            yield record_of(input_file.place(row), dict(zip(columns, cells, strict=True)), layout)
