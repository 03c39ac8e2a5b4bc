"""Keeps the rows of a workbook's sheets in a temporary file.

A sheet lists its merged cells after its rows, and the main sheet is known only once all are seen.
"""

import io
import pickle
from collections.abc import Iterator
from copy import copy
from typing import IO

from salton.formats import limits
from salton.formats.input_file import Chunk, InputFile
from salton.formats.tables.grid import Merge, Row, read_grid
from salton.formats.tables.names import fold

Cells = dict[int, str]  # the filled ones, by their column from 0
# Towards the limit on unpacking, a row and a place in the grid count as these many bytes.
_ROW_BYTES, _PLACE_BYTES = 64, 2
_MAX_ROW = 1 << 31
ENCRYPTED = "encrypted; save it without a password"


class Book:
    def __init__(self, input_file: InputFile, spool: IO[bytes]) -> None:
        self.input_file, self.spool = input_file, spool
        self.sheets: list[Sheet] = []
        self.unpacked = 0

    def add_sheet(self, name: str = "", is_hidden: bool = False) -> "Sheet":
        self.sheets.append(sheet := Sheet(self, name, is_hidden))
        return sheet

    def is_wanted(self, name: str) -> bool:
        wanted = self.input_file.options.sheet
        return wanted is None or fold(wanted) == fold(name)


class Sheet:
    def __init__(self, book: Book, name: str, is_hidden: bool) -> None:
        self._book, self.name, self.is_hidden = book, name, is_hidden
        self.merges: list[Merge] = []
        self.fault = ""  # why its rows break off
        self._unsaved_formulas = self._first_unsaved = self._first_far_off = 0
        self._height = self._width = self._last_row = self._pending_size = 0
        self._pending: list[tuple[int, Cells]] = []
        self._offsets: list[int] = []

    @property
    def is_empty(self) -> bool:
        return not (self._height or self.fault or self._unsaved_formulas or self._first_far_off)

    def add_row(self, number: int, cells: Cells, repeats: int = 1) -> None:
        if cells and max(cells) >= limits.MAX_COLUMNS:
            if len(cells) > limits.MAX_COLUMNS:
                self.fault = f"over {limits.MAX_COLUMNS:,} columns; remove some"
            self._first_far_off = self._first_far_off or number
            cells = {at: cell for at, cell in cells.items() if at < limits.MAX_COLUMNS}
        if not cells:
            return
        # Shared strings, repeats and gaps all make a sheet larger than its XML.
        size, area = sum(map(len, cells.values()), _ROW_BYTES), self._height * self._width
        self._height, self._width = self._height + repeats, max(self._width, max(cells) + 1)
        self._book.unpacked += size * repeats + _PLACE_BYTES * (self._height * self._width - area)
        self._book.input_file.check_size(self._book.unpacked)
        first = max(number, self._last_row + 1)  # Ids are made of these, so none may repeat.
        self._last_row = first + repeats - 1
        if self._last_row > _MAX_ROW:
            raise ValueError(f"a row's number is over {_MAX_ROW:,}")
        for row in range(first, first + repeats):
            self._pending.append((row, cells))
            self._pending_size += size
            if self._pending_size > limits.BATCH_CHARACTERS // 8:
                self.flush()

    def add_unsaved_formula(self, row: int) -> None:
        self._unsaved_formulas += 1
        self._first_unsaved = self._first_unsaved or row

    def flush(self) -> None:
        self._offsets.append(self._book.spool.seek(0, io.SEEK_END))
        pickle.dump(self._pending, self._book.spool, pickle.HIGHEST_PROTOCOL)
        self._pending, self._pending_size = [], 0

    def rows(self) -> Iterator[Row]:
        for offset in self._offsets:
            self._book.spool.seek(offset)
            for number, cells in pickle.load(self._book.spool):
                row = [""] * self._width
                for column, cell in cells.items():
                    row[column] = cell
                yield number, row

    def as_input(self) -> InputFile:
        """Returns the file with notes of the sheet's own, which name it if there are others."""
        own = copy(self._book.input_file)
        own.notes = []
        if any(other is not self and not other.is_empty for other in self._book.sheets):
            own.name += f", sheet {self.name!r}"
        if self._unsaved_formulas:
            own.note(
                f"formulas with no saved value are read as empty: {self._unsaved_formulas:,};"
                " open the file in a spreadsheet program and save it",
                self._first_unsaved,
            )
        if self._first_far_off:
            own.note(f"cells past column {limits.MAX_COLUMNS:,} are left out", self._first_far_off)
        return own

    def chunks(self, own: InputFile) -> Iterator[Chunk]:
        if self.fault:
            raise own.error(self.fault)
        return read_grid(own, self.rows(), self.merges)
