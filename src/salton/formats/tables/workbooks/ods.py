"""Reads ODS. calamine would neither stream it nor tell its merged cells."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from salton.formats import limits
from salton.formats.tables.grid import Merge
from salton.formats.tables.workbooks.cells import spell, spell_number
from salton.formats.tables.workbooks.package import elements
from salton.formats.tables.workbooks.sheet import Book, Cells, Sheet

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text")
)
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
_PARAGRAPHS = (f"{_TEXT}p", f"{_TEXT}h")
_CODE = re.compile(r"0\d*(?:[- ]\d+)*|\d+(?:-\d+)+")
_MAX_SPACES = 80
MANIFEST = "META-INF/manifest.xml"


def is_encrypted(archive: ZipFile) -> bool:
    return any(True for _ in elements(archive, MANIFEST, "encryption-data"))


def read_ods(book: Book, archive: ZipFile) -> None:
    hidden_styles, number = set(), 1
    sheet = book.add_sheet()
    for element in elements(archive, "content.xml", "style", "table-row", "table"):
        if element.tag == f"{_TABLE}table-row":
            repeats = _count(element, f"{_TABLE}number-rows-repeated")
            sheet.add_row(number, _cells(element, sheet, number), repeats)
            number += repeats
        elif element.tag == f"{_TABLE}table":
            sheet.name = element.get(f"{_TABLE}name", "")
            sheet.is_hidden = element.get(f"{_TABLE}style-name") in hidden_styles
            sheet.flush()
            sheet, number = book.add_sheet(), 1
        elif any(each.get(f"{_TABLE}display") == "false" for each in element):
            hidden_styles.add(element.get(f"{_STYLE}name"))
    # A table without a name is the cache of a link, and no sheet.
    book.sheets = [each for each in book.sheets if each.name]


def _count(element: Element, attribute: str) -> int:
    return max(1, int(element.get(attribute, 1)))


def _cells(row: Element, sheet: Sheet, number: int) -> Cells:
    cells: Cells = {}
    column = 0
    for cell in row:
        repeats = _count(cell, f"{_TABLE}number-columns-repeated")
        # A covered cell may still hold what it had before it was merged.
        if cell.tag == f"{_TABLE}table-cell" and len(cells) <= limits.MAX_COLUMNS:
            if value := _value(cell):
                end = column + min(repeats, limits.MAX_COLUMNS + 1)
                cells |= dict.fromkeys(range(column, end), value)
                if (spanned := _count(cell, f"{_TABLE}number-rows-spanned")) > 1:
                    sheet.merges.append(Merge(number, number + spanned - 1, column))
            elif cell.get(f"{_TABLE}formula") and not len(cell):
                sheet.add_unsaved_formula(number)
        column += repeats
    return cells


def _value(cell: Element) -> str:
    shown = "\n".join(["".join(_text(child)) for child in cell if child.tag in _PARAGRAPHS])
    kind = cell.get(f"{_OFFICE}value-type")
    with suppress(KeyError, ValueError):  # What is shown stands in for a value that is amiss.
        if kind in ("float", "percentage", "currency"):
            number = spell_number(cell.attrib[f"{_OFFICE}value"])
            is_code = _CODE.fullmatch(shown) and re.sub(r"\D", "", shown).lstrip("0") == number
            return shown if is_code else number
        if kind == "date":
            return spell(datetime.fromisoformat(cell.attrib[f"{_OFFICE}date-value"]))
        if kind == "boolean":
            return spell(cell.attrib[f"{_OFFICE}boolean-value"].lower() == "true")
    return cell.get(f"{_OFFICE}string-value") or shown


def _text(element: Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag in _SPACES:
            yield _SPACES[child.tag] * min(_count(child, f"{_TEXT}c"), _MAX_SPACES)
        elif child.tag.startswith(_TEXT):
            yield from _text(child)
        yield child.tail or ""
