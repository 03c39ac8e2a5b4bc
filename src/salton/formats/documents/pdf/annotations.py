"""What a page shows besides its content: the values of form fields, and comments."""

import ctypes
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from heapq import merge
from operator import attrgetter
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from salton.formats.documents.pdf.layout import Box, Cell, Line

HIDDEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
# A link's contents are not shown, and a pop-up shows those of its parent.
WITHOUT_COMMENT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)
DRAWING_TEXT = (raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_WATERMARK)
# These export values say only that a box is checked.
PLAIN_STATE = re.compile(r"yes|on|true|\d*", re.IGNORECASE)


class Annotations(NamedTuple):
    values: list[Line]
    comments: list[str]
    stamps: set[int]  # the indexes of those that may draw text, but do not give it


@contextmanager
def form_environment(document: pdfium.PdfDocument) -> Iterator[Any]:
    """Opens PDFium's view of the fields, with no JavaScript.

    `init_forms` would skip a document that lost its list of fields, as merged ones often do.
    """
    callbacks = raw.FPDF_FORMFILLINFO(version=2)
    form = raw.FPDFDOC_InitFormFillEnvironment(document, callbacks)
    try:
        yield form
    finally:
        raw.FPDFDOC_ExitFormFillEnvironment(form)


def read_annotations(form: Any, page: pdfium.PdfPage, turns: int) -> Annotations:
    found = Annotations([], [], set())
    with ExitStack() as stack:
        widgets = []
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, index)
            stack.callback(raw.FPDFPage_CloseAnnot, annotation)
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            if kind in WITHOUT_COMMENT or raw.FPDFAnnot_GetFlags(annotation) & HIDDEN:
                continue
            if kind == raw.FPDF_ANNOT_WIDGET:
                widgets.append(annotation)
            else:
                comment = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
                found.comments.extend(filter(str.strip, comment.splitlines()))
                if kind in DRAWING_TEXT and not comment.strip():
                    found.stamps.add(index)
        if widgets:
            # This makes fields of the page's widgets that the document does not list.
            raw.FORM_OnAfterLoadPage(page, form)
            stack.callback(raw.FORM_OnBeforeClosePage, page, form)
        for widget in widgets:
            if value := " ".join(_value(form, widget).split()):
                box = _box(widget).turned(turns)
                found.values.append(Line([Cell(value, box.left, box.right)], box))
    return found


def _string(getter: Callable[..., int], *arguments: object) -> str:
    """Calls one of PDFium's getters for the size in bytes, and then for the UTF-16 text."""
    size = getter(*arguments, None, 0)
    buffer = (raw.FPDF_WCHAR * (size // 2))()
    getter(*arguments, buffer, ctypes.sizeof(buffer))
    return bytes(buffer).decode("utf-16-le", "replace").replace("\0", "")


def _box(annotation: Any) -> Box:
    found = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, found)
    left, right = sorted((found.left, found.right))
    bottom, top = sorted((found.bottom, found.top))
    return Box(left, bottom, right, top)


def _value(form: Any, widget: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return f"[x] {_checked_name(form, widget)}" if raw.FPDFAnnot_IsChecked(form, widget) else ""
    if kind in (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX):
        # A choice shows its label, and its value may be only a code.
        labels = [
            _string(raw.FPDFAnnot_GetOptionLabel, form, widget, index)
            for index in range(raw.FPDFAnnot_GetOptionCount(form, widget))
            if raw.FPDFAnnot_IsOptionSelected(form, widget, index)
        ]
        if labels:
            return ", ".join(labels)
    elif kind != raw.FPDF_FORMFIELD_TEXTFIELD:
        return ""
    if raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _checked_name(form: Any, widget: Any) -> str:
    state = _string(raw.FPDFAnnot_GetFormFieldExportValue, form, widget)
    if not PLAIN_STATE.fullmatch(state):
        return state
    tooltip = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
    return tooltip or _string(raw.FPDFAnnot_GetFormFieldName, form, widget).rpartition(".")[2]


def with_values(lines: list[Line], values: list[Line]) -> list[Line]:
    """Puts each value in the line that it is level with, or else under the line above it."""
    if not lines or not values:
        return lines + values
    upwards = sorted(range(len(lines)), key=lambda at: lines[at].box.middle)
    middles = [lines[at].box.middle for at in upwards]
    beside, under = defaultdict[int, list[Cell]](list), defaultdict[int, list[Line]](list)
    for value in sorted(values, key=lambda value: (-value.box.top, value.box.left)):
        above = bisect_left(middles, value.box.middle)
        nearby = upwards[max(above - 2, 0) : above + 2]
        level = [at for at in nearby if value.box.is_level_with(lines[at].box)]
        if level:
            beside[min(level, key=lambda at: _distance(lines[at].box, value.box))] += value.cells
        else:
            under[upwards[above] if above < len(lines) else -1].append(value)
    placed = under[-1]
    for at, line in enumerate(lines):
        placed += [_with_cells(line, beside[at]) if at in beside else line, *under[at]]
    return placed


def _distance(label: Box, value: Box) -> float:
    across = max(label.left - value.right, value.left - label.right, 0)
    return across + abs(label.middle - value.middle)


def _with_cells(line: Line, cells: list[Cell]) -> Line:
    """Merges by place, but keeps the order of the line's own cells, which may be right to left."""
    by_place = attrgetter("left")
    return line.with_cells(list(merge(line.cells, sorted(cells, key=by_place), key=by_place)))
