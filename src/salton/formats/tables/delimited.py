"""Reads CSV and TSV."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

from salton.formats import limits
from salton.formats.input_file import Chunk, InputFile
from salton.formats.tables.grid import (
    Row,
    count_expected,
    extent,
    find_header,
    read_grid,
    take_head,
)
from salton.formats.tables.names import expected_names

DELIMITERS = ",;\t|"
SAMPLE_LINES = 200
# Excel reads this first line as the name of the delimiter.
DECLARATION = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)


def read_delimited(input_file: InputFile, usual: str) -> Iterator[Chunk]:
    """`usual` is the delimiter that the file's format suggests."""
    _allow_long_cells()
    with input_file.text() as text:
        sample = list(islice(_lines(text), SAMPLE_LINES))
    declared = DECLARATION.fullmatch(sample[0])
    delimiter = input_file.options.delimiter or (declared[1] if declared else None)
    if delimiter is None:
        expected = expected_names(input_file.options)
        delimiter = max(usual + DELIMITERS, key=lambda each: _fit(sample, each, expected))
    delimiter = {"tab": "\t", "\\t": "\t"}.get(delimiter, delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise input_file.error(f"--delimiter cannot be {delimiter!r}; give one character, or tab")
    if delimiter == ";":
        input_file.usual_decimal = None
    quoted = delimiter != "\t" or _follows_quoting(input_file)
    rows = islice(rows_of(input_file, delimiter, quoted), bool(declared), None)
    yield from with_shown_rows(partial(read_grid, input_file), rows)


def with_shown_rows(
    read: Callable[[Iterator[Row]], Iterator[Chunk]], rows: Iterator[Row]
) -> Iterator[Chunk]:
    """Adds each record's row in a spreadsheet, where a cell with line breaks takes only one."""
    by_line = {}

    def counted() -> Iterator[Row]:
        for number, (line, cells) in enumerate(rows, 1):
            if any(cells):
                by_line[line] = number
                yield line, cells

    for chunk in read(counted()):
        yield chunk._replace(shown_rows=list(map(by_line.pop, chunk.rows)))


def rows_of(
    input_file: InputFile, delimiter: str, quoted: bool = True, is_exact: bool = False
) -> Iterator[Row]:
    """With `is_exact`, the spaces after a delimiter belong to the next cell."""
    _allow_long_cells()
    with input_file.text() as text:
        yield from _rows(input_file, _lines(text), delimiter, quoted, is_exact)


def _allow_long_cells() -> None:
    # The limit is the process's, and 128 KiB by default, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARACTERS))


def _lines(text: Iterator[str]) -> Iterator[str]:
    return chain([next(text, "").lstrip("\ufeff")], text)


def _fit(sample: list[str], delimiter: str, expected: set[str]) -> tuple[int, bool, float, int]:
    """Returns how much the sample looks like a table when cut at `delimiter`."""
    head: list[Row] = []
    with suppress(csv.Error):
        head = take_head(enumerate(csv.reader(sample, delimiter=delimiter, skipinitialspace=True)))
    if not head:
        return 0, False, 0.0, 0
    at = find_header(head, expected)
    header = head[at][1]
    width = extent(header)
    even = sum(extent(cells) <= width <= len(cells) for _, cells in head[at:]) / len(head[at:])
    # Commas in a single column of prose also make rows of several cells, but uneven ones.
    is_table = width > 1 and (at == 0 or even > 0.9)
    return count_expected(header, expected), is_table, even, width


def _follows_quoting(input_file: InputFile) -> bool:
    """Spreadsheets quote TSV as they do CSV; most programs write quotation marks as plain text."""
    with input_file.text() as text:
        try:
            deque(csv.reader(_lines(text), delimiter="\t", strict=True), maxlen=0)
        except csv.Error:
            return False
    return True


def _rows(
    input_file: InputFile, lines: Iterable[str], delimiter: str, quoted: bool, is_exact: bool
) -> Iterator[Row]:
    reader = csv.reader(
        lines,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=not is_exact and delimiter not in " \t",
        strict=True,
    )
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise input_file.error(
            f"a cell does not end as it should ({error}); close its quotes and write a quotation"
            ' mark inside it as "", or pass --delimiter',
            start,
        ) from None
