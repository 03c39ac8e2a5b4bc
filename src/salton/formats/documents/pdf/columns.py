"""Reads columns of prose one after the other, where a page draws them row by row."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from statistics import fmean

from salton.formats.documents.pdf.layout import WIDE_GAP, Cell, Line, usual_height
from salton.formats.documents.pdf.ligatures import RIGHT_TO_LEFT

# These three are in heights of a line.
MAX_ROW_GAP = 2.2
MAX_RISE = 0.7
MIN_COLUMN_WIDTH = 5
MAX_COLUMNS = 30
PUNCTUATION = re.compile(r"\w[.,;?!\u060c](?:\s|$)|[\u3001\u3002\uff0c]")
SENTENCE_ENDS = tuple(".:?!\u3002")

Extent = tuple[float, float]
Block = tuple[list[Line], list[Extent]]


def order_columns(lines: list[Line]) -> Iterator[Line]:
    for block, extents in _blocks(lines):
        columns = _divide(block, extents) if len(block) > 1 and len(extents) > 1 else []
        if not _are_prose_columns(columns):
            yield from block
            continue
        text = " ".join(line.text for line in block)
        if 2 * sum(map(len, RIGHT_TO_LEFT.findall(text))) > len(text):
            columns.reverse()
        # A short title that is centred over a wide gutter comes out as a column of its own.
        columns.sort(key=lambda column: column != block[:1])
        for column in columns:
            yield from column


def _blocks(lines: list[Line]) -> Iterator[Block]:
    """Yields each run of lines that leave a gutter free, and the extents between its gutters."""
    gutter = WIDE_GAP * usual_height(lines)
    block: list[Line] = []
    extents: list[Extent] = []
    for line in lines:
        own = _merge([(cell.left, cell.right) for cell in line.cells], gutter)
        merged = _merge(extents + own, gutter)
        if block and 2 <= len(merged) <= MAX_COLUMNS and _continues(block, extents, merged, line):
            block.append(line)
            extents = merged
        else:
            yield from _without_heading(block, extents)
            block, extents = [line], own
    yield from _without_heading(block, extents)


def _without_heading(block: list[Line], extents: list[Extent]) -> list[Block]:
    """Parts a block from a last line that stands alone, since that heads the text below."""
    if len(block) > 2 and len(block[-1].cells) == 1:
        above, last = block[-2:]
        if above.gap_to(last) > above.box.height / 2:
            return [(block[:-1], extents), ([last], [])]
    return [(block, extents)]


def _merge(extents: Iterable[Extent], gutter: float) -> list[Extent]:
    merged: list[Extent] = []
    for left, right in sorted(extents):
        if not merged or left - merged[-1][1] >= gutter:
            merged.append((left, right))
        elif right > merged[-1][1]:
            merged[-1] = merged[-1][0], right
    return merged


def _continues(block: list[Line], extents: list[Extent], merged: list[Extent], line: Line) -> bool:
    # A line that closes one of the gutters of several rows starts something else.
    if len(block) > 2 and len(merged) < len(extents) and len(line.cells) < len(extents):
        return False
    above = block[-1]
    # Text that climbs the page again is already drawn by column, or by a table's cell.
    climbs = line.box.middle - above.box.middle > MAX_RISE * above.box.height
    return not climbs and above.gap_to(line) < MAX_ROW_GAP * above.box.height


def _divide(block: list[Line], extents: list[Extent]) -> list[list[Line]]:
    starts = [left for left, _ in extents]

    def column_of(cell: Cell) -> int:
        return bisect_right(starts, cell.left) - 1

    columns: list[list[Line]] = [[] for _ in extents]
    for line in block:
        for at, cells in groupby(sorted(line.cells, key=column_of), column_of):
            columns[at].append(line.with_cells(list(cells)))
    return [column for column in columns if column]


def _are_prose_columns(columns: list[list[Line]]) -> bool:
    """A table or a form has at least one column whose lines do not run on into each other."""
    tall = [column for column in columns if len(column) > 1]
    if len(tall) < 2 or not all(map(_is_prose, tall)):
        return False
    widths = [max(line.box.width for line in column) for column in tall]
    side_by_side = min(each[0].box.top for each in tall) > max(each[-1].box.top for each in tall)
    return side_by_side and min(widths) >= max(widths) / 3


def _is_prose(column: list[Line]) -> bool:
    """Prose wraps: its lines fill the column, and their sentences go on in the next."""
    widest = max(line.box.width for line in column)
    is_tabular = fmean(len(line.cells) > 1 for line in column) > 0.5
    if is_tabular or widest < MIN_COLUMN_WIDTH * usual_height(column):
        return False
    texts = [line.text for line in column]
    wrapped = [line for line, below in pairwise(column) if _runs_on(line.text, below.text)]
    if not wrapped or fmean(line.box.width > 0.6 * widest for line in wrapped) < 0.7:
        return False
    running_on = len(wrapped) / (len(column) - 1)
    if any(map(PUNCTUATION.search, texts)):
        return running_on >= 1 / 3
    return running_on >= 2 / 3 and fmean(len(text.split()) for text in texts[:-1]) >= 4


def _runs_on(line: str, following: str) -> bool:
    if line.endswith(SENTENCE_ENDS):
        return False
    return following[0].isalpha() and not following[0].isupper()
