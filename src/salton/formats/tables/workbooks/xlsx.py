"""Reads XLSX and XLSM, in the Transitional and Strict forms of ECMA-376.

openpyxl cannot open the Strict form, and calamine neither streams nor tells number formats.
"""

import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from salton.errors import SourceError
from salton.formats.documents.office.archive import resolve
from salton.formats.tables.grid import Merge
from salton.formats.tables.workbooks.cells import spell, spell_number, speller
from salton.formats.tables.workbooks.package import DAMAGE, elements, local_name
from salton.formats.tables.workbooks.sheet import Book, Cells, Sheet

# These formats are built in (Part 1, 18.8.30). Only their kind matters: a date, or a duration.
_DATE_IDS = (*range(14, 23), *range(27, 37), 45, 47, *range(50, 59))
_BUILT_IN_FORMATS = dict.fromkeys(map(str, _DATE_IDS), "yyyy") | {"46": "[h]"}
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_RANGE = re.compile(r"([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)")
_TRUE = ("1", "true")


class _Relationship(NamedTuple):
    kind: str
    member: str


class _Shared(NamedTuple):
    """What the cells of every sheet refer to."""

    strings: list[str]
    spellers: dict[str, Callable[[str], str]]  # by the number of a style


def read_xlsx(book: Book, archive: ZipFile) -> None:
    main = dict(_relationships(archive, "").values())["officeDocument"]
    related = _relationships(archive, main)
    is_1904, members = False, []
    for element in elements(archive, main, "workbookPr", "sheet"):
        is_1904 = is_1904 or element.get("date1904") in _TRUE
        key = next((value for name, value in element.items() if name.endswith("}id")), "")
        if key and related[key].kind == "worksheet":
            is_hidden = element.get("state", "visible") != "visible"
            members.append((book.add_sheet(element.attrib["name"], is_hidden), related[key].member))
    by_kind, present = dict(related.values()), archive.NameToInfo
    shared = _Shared([], {})
    if (strings := by_kind.get("sharedStrings", "")) in present:
        shared.strings.extend(map(_rich_text, elements(archive, strings, "si")))
    if (styles := by_kind.get("styles", "")) in present:
        shared.spellers.update(_spellers(archive, styles, is_1904))
    unread = {member for _, member in members}
    for sheet, member in members:
        if book.is_wanted(sheet.name):
            try:
                # Sheets that shared one member would get around the limit on unpacking.
                unread.remove(member)
                _read_sheet(archive, member, sheet, shared)
            except SourceError:
                raise
            except DAMAGE as error:
                sheet.fault = f"a damaged sheet ({error}); get a new copy"
            sheet.flush()


def _relationships(archive: ZipFile, member: str) -> dict[str, _Relationship]:
    folder, name = posixpath.split(member)
    return {
        element.attrib["Id"]: _Relationship(
            posixpath.basename(element.attrib["Type"]),
            resolve(member, element.attrib["Target"]),
        )
        for element in elements(
            archive, posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship"
        )
    }


def _spellers(archive: ZipFile, member: str, is_1904: bool) -> dict[str, Callable[[str], str]]:
    formats, ids = dict(_BUILT_IN_FORMATS), []
    for element in elements(archive, member, "numFmts", "cellXfs"):
        if local_name(element) == "numFmts":
            formats |= {each.get("numFmtId", ""): each.get("formatCode", "") for each in element}
        else:
            ids = [style.get("numFmtId", "") for style in element]
    by_id = {id: speller(formats.get(id, ""), is_1904) for id in set(ids)}
    return {str(style): by_id[id] for style, id in enumerate(ids)}


def _read_sheet(archive: ZipFile, member: str, sheet: Sheet, shared: _Shared) -> None:
    number = 0
    for element in elements(archive, member, "row", "mergeCell"):
        if span := _RANGE.fullmatch(element.get("ref", "")):
            sheet.merges.append(Merge(int(span[2]), int(span[3]), _column(span[1])))
            continue
        # A row or a cell that does not give its place follows the last one.
        number, column = int(float(element.get("r") or number + 1)), -1
        cells: Cells = {}
        for cell in element:
            place = cell.get("r")
            column = _column(place.rstrip("0123456789")) if place else column + 1
            if value := _value(cell, shared):
                cells[column] = value
            elif value is None:
                sheet.add_unsaved_formula(number)
        sheet.add_row(number, cells)


@cache
def _column(letters: str) -> int:
    if not re.fullmatch(r"[A-Za-z]{1,3}", letters):
        raise ValueError(f"no column is called {letters[:20]!r}")
    return sum((ord(c) - 64) * 26**at for at, c in enumerate(reversed(letters.upper()))) - 1


def _value(cell: Element, shared: _Shared) -> str | None:
    """Returns None for a formula with no saved value."""
    kind, written, is_formula = cell.get("t", "n"), None, False
    for child in cell:
        if child.tag.endswith("}v"):
            written = child.text or ""
        elif child.tag.endswith("}is"):
            return _rich_text(child)
        else:
            is_formula = is_formula or child.tag.endswith("}f")
    if not written:
        is_empty_text = kind == "str" and written is not None
        return None if is_formula and not is_empty_text else ""
    if kind == "s":
        return shared.strings[int(written)]
    if kind == "n":
        return shared.spellers.get(cell.get("s", "0"), spell_number)(written)
    if kind == "b":
        return spell(written in _TRUE)
    if kind == "d":
        with suppress(ValueError):  # A time of day or a duration stays as it is written.
            return spell(datetime.fromisoformat(written.removesuffix("Z")))
    return _unescaped(written)


def _rich_text(element: Element) -> str:
    """Joins the runs of a string, without its phonetic guides."""
    parts = [
        text.text or ""
        for child in element
        for text in (child if child.tag.endswith("}r") else (child,))
        if text.tag.endswith("}t")
    ]
    return _unescaped("".join(parts))


def _unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
