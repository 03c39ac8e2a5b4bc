"""A Jupyter notebook of format 3 or 4, by cell."""

import json
import re
from collections.abc import Iterator
from typing import Any

from salton.errors import listing
from salton.formats.documents.markup.blocks import outline_markdown
from salton.formats.documents.markup.html import outline_html
from salton.formats.documents.section import Mark, Outline, Part, valid_unicode
from salton.formats.documents.structured.terminal import without_escapes
from salton.formats.documents.text import read_text
from salton.formats.input_file import InputFile

MAX_OUTPUT_CHARACTERS = 10_000  # of one cell
# This is all that the text of a picture or a widget says, as in <Figure size 640x480>.
_PLACEHOLDER = re.compile(r"\[?<[\w.]+[ :].{0,200}>\]?|<[\w.]+>")


def outlines(input_file: InputFile) -> Iterator[Outline]:
    headings: list[Mark] = []
    shortened = []
    for number, cell in enumerate(_cells(input_file), 1):
        if not isinstance(cell, dict):
            continue
        outline = _source(cell)
        output = "\n".join(filter(None, map(_output, _objects(cell.get("outputs")))))
        if len(output) > MAX_OUTPUT_CHARACTERS:
            shortened.append(number)
        yield outline._replace(
            lines=[*outline.lines, "", *output[:MAX_OUTPUT_CHARACTERS].split("\n")],
            marks=[*headings, *outline.marks],
            part=Part("cell", number),
        )
        for mark in outline.marks:
            outer = [heading for heading in headings if heading.level < mark.level]
            headings = [*outer, mark._replace(start=0, body=0)]
    if shortened:
        input_file.note(
            f"the output of cell {listing(shortened)} is read only up to"
            f" {MAX_OUTPUT_CHARACTERS:,} characters; save the rest as a file"
        )


def _cells(input_file: InputFile) -> list[Any]:
    if not (text := read_text(input_file)).strip():
        return []
    try:
        notebook = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise input_file.error(
            "damaged, since it is not valid JSON; resolve any merge conflict, or save it again",
            getattr(error, "lineno", None),
        ) from None
    match notebook:
        case {"cells": list(cells)}:
            return cells
        case {"worksheets": list(sheets)}:
            return [cell for sheet in _objects(sheets) for cell in _objects(sheet.get("cells"))]
    raise input_file.error("not a notebook, since it has no cells; correct its suffix")


def _source(cell: dict[str, Any]) -> Outline:
    lines = _text(cell.get("source") or cell.get("input")).split("\n")
    match cell:
        case {"cell_type": "markdown"}:
            return outline_markdown(lines)
        case {"cell_type": "heading", "level": int(level)} if 1 <= level <= 6:
            return outline_markdown([f"{'#' * level} {' '.join(lines)}"])
    return Outline(lines)


def _output(output: dict[str, Any]) -> str:
    if "ename" in output:  # A traceback mostly quotes libraries, so only the error is kept.
        return _as_shown(f"{_text(output['ename'])}: {_text(output.get('evalue'))}")
    # Format 3 has short names in the output itself, and format 4 has MIME types under "data".
    data = output["data"] if isinstance(output.get("data"), dict) else output
    if markdown := _text(data.get("text/markdown")):
        lines = markdown[: 2 * MAX_OUTPUT_CHARACTERS].split("\n")
        return "\n".join(outline_markdown(lines).lines)
    plain = _as_shown(_text(data.get("text/plain") or data.get("text")))
    if plain and ("stream" in output.values() or not _PLACEHOLDER.fullmatch(plain)):
        return plain
    html = _text(data.get("text/html") or data.get("html"))
    return "\n".join(outline_html(html).lines).strip() if html else ""


def _as_shown(text: str) -> str:
    """A carriage return starts its line again, as a progress bar does."""
    lines = without_escapes(text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines).strip("\n")


def _text(value: object) -> str:
    """Text is a string, or a list of its lines."""
    pieces = value if isinstance(value, list) else [value]
    text = "".join(piece for piece in pieces if isinstance(piece, str))
    return valid_unicode(text).replace("\r\n", "\n")


def _objects(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
