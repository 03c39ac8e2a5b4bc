"""Reads XLS and XLSB with calamine.

calamine allocates a sheet's whole rectangle, and aborts the process if that fails, as it can on a
damaged file. So it runs in a process of its own.
"""

import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import IO

from salton.formats import limits
from salton.formats.tables.grid import Merge
from salton.formats.tables.workbooks.cells import spell
from salton.formats.tables.workbooks.sheet import ENCRYPTED, Book

_SCRIPT = Path(__file__).with_name("calamine_process.py")
# The largest rectangle of an XLS sheet fits in this, with the lists that Python makes of it.
_MIN_MEMORY_BYTES = 2 << 30
_MIN_SECONDS, _BYTES_PER_SECOND = 60, 100_000


def read_binary(book: Book, suffix: str) -> None:
    """Raises `ValueError` for a damaged workbook."""
    file, size = book.input_file.file, book.input_file.size
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        # Only with a suffix to go by does calamine say what is wrong with a file.
        with (path := Path(folder, f"book{suffix}")).open("wb") as copy:
            file.seek(0)
            shutil.copyfileobj(file, copy)
        memory = _MIN_MEMORY_BYTES + limits.MAX_PACKING_RATIO * size
        try:
            subprocess.run(
                [sys.executable, "-P", _SCRIPT, path, str(memory)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,  # Without a pipe to wait on, `run` polls for the end.
                timeout=_MIN_SECONDS + size / _BYTES_PER_SECOND,
                check=True,
            )
        except subprocess.SubprocessError:
            raise ValueError("it is damaged, or its cells lie too far apart") from None
        output.seek(0)
        _load(book, output)


def _load(book: Book, output: IO[bytes]) -> None:
    while (message := pickle.load(output)) is not None:
        if isinstance(message, PermissionError):
            raise book.input_file.no_text(ENCRYPTED)
        if isinstance(message, ValueError):
            raise message
        name, is_hidden, merges, fault = message
        sheet = book.add_sheet(name, is_hidden)
        sheet.merges = [Merge(top + 1, bottom + 1, left) for (top, left), (bottom, _) in merges]
        sheet.fault = fault and f"a damaged sheet ({fault}); get a new copy"
        while row := pickle.load(output):
            number, values = row
            sheet.add_row(number, {column: spell(value) for column, value in values.items()})
        sheet.flush()
