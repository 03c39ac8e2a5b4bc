"""Finds running heads, running feet and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from salton.formats.documents.pdf.layout import Line, Page, usual_height

MARGIN = 0.18  # of the page's height, which holds the high page numbers of LaTeX on A4
MAX_LINES = 3
MAX_CELLS = 3  # left, centre and right
MIN_PAGES = 3
MIN_SHARE_OF_PAGES = 0.4
MAX_HEIGHT = 1.25  # of the body's, since anything larger is a heading or a slide's title
POINTS_PER_LEVEL = 6
ROMAN = [
    tens + ones
    for tens in ("", "x", "xx", "xxx")
    for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]
_NUMBER = r"(\d{1,5}|[ivx]{1,7})"
_OF_TOTAL = r"(?: ?(?:/|of|von|sur|de|di|van) ?\d{1,5})"
# A number counts if it is labelled or set off, unlike that of "Question 3". Tabs divide the cells.
PAGE_NUMBER = re.compile(
    rf"\b(?:page|p\.|seite|p[aá]gina) {_NUMBER}\b{_OF_TOTAL}?"
    rf"|(?:^|\t| [-\u2013\u2014|\xb7\u2022] )[-\u2013\u2014\[( ]{{0,3}}{_NUMBER}{_OF_TOTAL}?"
    r"[-\u2013\u2014\]) ]{0,3}(?:$|\t|[|\xb7\u2022] )",
    re.IGNORECASE,
)
WORD = re.compile(r"\w+")


class Candidate(NamedTuple):
    """A line in a page's top or bottom margin, set apart from the body.

    A line gives one for each number that may be the page's, and one that is read without a number.
    """

    page: int
    line: int
    level: int  # its distance from the nearer edge, rounded
    text: str  # without the page number
    offset: int | None  # of the printed number from the page's own
    has_body: bool


def without_running_heads(pages: list[Page]) -> list[Page]:
    """A head whose words are nowhere else is kept once, as an aside, so that they can be found."""
    height = usual_height([line for page in pages for line in page.lines])
    found = [each for at, page in enumerate(pages) for each in _candidates(at, page, height)]
    heads = {(each.page, each.line): each.text for each in _running(found, len(pages))}
    if not heads:
        return pages
    kept = []
    for at, page in enumerate(pages):
        body = [line for index, line in enumerate(page.lines) if (at, index) not in heads]
        kept.append(page._replace(lines=body, asides=list(page.asides)))
    known = set[str]()
    for page in kept:
        known.update(_words(" ".join(line.text for line in page.lines)))
    # A page with a body takes the copy if one can, so that the copy is not a section by itself.
    for at, index in sorted(heads, key=lambda place: not kept[place[0]].lines):
        if not known.issuperset(words := _words(heads[at, index])):
            known.update(words)
            kept[at].asides.append(pages[at].lines[index])
    return kept


def _words(text: str) -> list[str]:
    return WORD.findall(text.casefold())


def _running(candidates: list[Candidate], page_count: int) -> Iterator[Candidate]:
    """A running line has a number that keeps step with the pages, or repeats at one level."""
    # A page with nothing else on it is no evidence, since the line may be all that it has to say.
    evidence = [each for each in candidates if each.has_body]
    numbered = {(each.page, each.level, each.offset) for each in evidence}
    steps = Counter((level, offset) for _, level, offset in numbered)
    copies = Counter((each.level, each.text) for each in evidence if each.offset is None)
    levels = Counter[int]()
    for (level, _), count in copies.items():
        levels[level] += count if count >= MIN_PAGES else 0
    for each in candidates:
        in_step = steps[each.level, each.offset]
        if each.offset is None:
            is_usual_level = levels[each.level] >= MIN_SHARE_OF_PAGES * page_count
            is_running = is_usual_level and copies[each.level, each.text] >= MIN_PAGES
        elif each.text:
            # A number that never changes, such as a year, is in step on one page only.
            is_running = in_step >= (2 if each.offset == 0 else MIN_PAGES)
        else:
            is_running = each.offset == 0 or in_step >= (2 if each.offset < 0 else MIN_PAGES)
        if is_running:
            yield each


def _candidates(at: int, page: Page, body_height: float) -> Iterator[Candidate]:
    downwards = sorted(range(len(page.lines)), key=lambda index: -page.lines[index].box.top)
    margins = []
    for inwards, edge in ((downwards, page.box.top), (downwards[::-1], page.box.bottom)):
        lines = [page.lines[index] for index in inwards[: MAX_LINES + 4]]
        count = _count_in_margin(lines, edge, MARGIN * page.box.height)
        margins += [(index, edge) for index in inwards[:count]]
    for index, edge in margins:
        line = page.lines[index]
        cells = _tabbed(line)
        level = round((line.box.middle - edge) / POINTS_PER_LEVEL)
        has_body = len(margins) < len(page.lines)
        is_small = line.box.height <= MAX_HEIGHT * body_height
        for found in PAGE_NUMBER.finditer(cells):
            rest = (cells[: found.start()] + " " + cells[found.end() :]).strip()
            if is_small or not rest:
                offset = _value(found[1] or found[2]) - at - 1
                yield Candidate(at, index, level, rest, offset, has_body)
        if is_small:
            yield Candidate(at, index, level, cells, None, has_body)


def _count_in_margin(inwards: list[Line], edge: float, margin: float) -> int:
    """Counts the lines before a gap that is wider than the body's. A table's header has none."""
    gaps = [max(one.gap_to(other), other.gap_to(one)) for one, other in pairwise(inwards)]
    count = 0
    for at, line in enumerate(inwards[:MAX_LINES]):
        is_in_margin = abs(line.box.middle - edge) <= margin
        if not is_in_margin or len(line.cells) > MAX_CELLS:
            break
        if at == len(gaps):
            return at + 1
        spacing = min(gaps[at + 1 : at + 4]) if len(gaps) > at + 2 else 0
        is_apart = gaps[at] > max(0.6 * line.box.height, 1.5 * spacing)
        if is_apart and not _heads_table(line, inwards[at + 1 : at + 3]):
            count = at + 1
    return count


def _heads_table(line: Line, rows: list[Line]) -> bool:
    if len(line.cells) == 1 or PAGE_NUMBER.search(_tabbed(line)):
        return False
    return any(len(row.cells) == len(line.cells) for row in rows)


def _tabbed(line: Line) -> str:
    return "\t".join(cell.text for cell in line.cells)


def _value(number: str) -> int:
    if number.isdecimal():
        return int(number)
    return ROMAN.index(number.lower()) if number.lower() in ROMAN else 0
