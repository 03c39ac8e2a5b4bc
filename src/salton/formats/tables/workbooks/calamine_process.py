"""A script that pickles a workbook's sheets to standard output, for `binary.py`.

Each sheet's description is followed by its rows and None, and the last sheet by another None. The
script imports nothing of Salton's, so that it starts quickly.
"""

import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import python_calamine as calamine

# An XLSX file with a password is a compound file, as XLS is, with a stream of this name.
_PACKAGE = "EncryptedPackage".encode("utf-16-le")


def _messages(path: Path) -> Iterator[object]:
    try:
        book = calamine.CalamineWorkbook.from_path(path)
    except (calamine.CalamineError, OSError) as error:
        is_encrypted = isinstance(error, calamine.PasswordError) or _PACKAGE in path.read_bytes()
        yield PermissionError() if is_encrypted else ValueError(str(error))
        return
    for about in book.sheets_metadata:
        if about.typ != calamine.SheetTypeEnum.WorkSheet:
            continue
        is_hidden = about.visible != calamine.SheetVisibleEnum.Visible
        try:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
        except calamine.CalamineError as error:
            yield about.name, is_hidden, [], str(error)
        else:
            yield about.name, is_hidden, sheet.merged_cell_ranges, ""
            top, left = sheet.start or (0, 0)
            for number, row in enumerate(sheet.to_python(skip_empty_area=True), top + 1):
                if row.count("") < len(row):
                    yield number, {at: cell for at, cell in enumerate(row, left) if cell != ""}
        yield None
    yield None


if __name__ == "__main__":
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # The system may have a lower limit, or none to set.
            resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[2]),) * 2)
    sys.stdout.buffer.writelines(map(pickle.dumps, _messages(Path(sys.argv[1]))))
