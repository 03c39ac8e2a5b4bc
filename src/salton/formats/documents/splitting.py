"""An outline cut into sections of a searchable size."""

import zlib
from collections.abc import Iterator
from itertools import pairwise

from salton.formats.documents.section import Mark, Outline, Section

MAX_CHARACTERS = 2000
MIN_CHARACTERS = 700
MAX_TITLE_CHARACTERS = 200
BELOW_ALL_LEVELS = 1 << 30


def split(outline: Outline, default_title: str) -> Iterator[Section]:
    numbers, pages = outline.numbers, outline.pages
    title = _tidy(outline.title) or default_title
    for headings, start, body, end in _spans(outline):
        for first, last in _cut(outline, start, body, end):
            yield Section(
                title=headings[-1] if headings else title,
                text="\n".join(outline.lines[first : last + 1]),
                headings=headings,
                line=numbers[first] if numbers else None,
                end_line=numbers[last] if numbers else None,
                page=pages[first] if pages else None,
                part=outline.part,
                fields=outline.fields,
            )


def _tidy(name: str) -> str:
    return " ".join(name.split())[:MAX_TITLE_CHARACTERS]


def _spans(outline: Outline) -> Iterator[tuple[tuple[str, ...], int, int, int]]:
    """Gives each run of lines under one heading: its path, start, body's start and end."""
    lines, pages = outline.lines, outline.pages or ()
    page_starts = {at for at in range(1, len(pages)) if pages[at] != pages[at - 1]}
    breaks = [Mark(at, at, BELOW_ALL_LEVELS) for at in (0, *page_starts)]
    marks = sorted([*breaks, *outline.marks], key=lambda mark: mark.start)
    path: list[tuple[int, str]] = []
    start = body = 0
    for mark, following in pairwise([*marks, Mark(len(lines), len(lines), 0)]):
        while path and path[-1][0] >= mark.level:
            path.pop()
        if name := _tidy(mark.name):
            path.append((mark.level, name))
        body, end = max(body, mark.body), following.start
        is_bare = not any(line.strip() for line in lines[body:end])
        if is_bare and end < len(lines) and end not in page_starts:
            continue
        yield tuple(name for _, name in path), start, body, end
        start = end


def _cut(outline: Outline, start: int, body: int, end: int) -> Iterator[tuple[int, int]]:
    """Returns the first and last line of each section in a span, less blank lines at the edges."""
    lines = outline.lines
    filled = [at for at in range(start, end) if lines[at].strip()]
    first = 0
    while first < len(filled):
        size = len(lines[filled[first]])
        cuts = []
        for position in range(first + 1, len(filled)):
            before, at = filled[position - 1], filled[position]
            cuts.append((before < body, _cost(outline, before, at, size), position))
            size += sum(len(line) + 1 for line in lines[before + 1 : at + 1])
            # A heading stays with the line after it, however long that is.
            if size > MAX_CHARACTERS and not before < body <= at:
                following = min(cuts)[-1]
                break
        else:
            following = len(filled)
        yield filled[first], filled[following - 1]
        first = following


def _cost(outline: Outline, before: int, at: int, size: int) -> tuple[int, ...]:
    """Returns how poor a place line `at` is to start a section, after `size` characters.

    Among equal places a hash of the line picks, not its distance from the start, so the cuts after
    an edit soon fall where they did before.
    """
    line = outline.lines[at]
    inside = 2 if at == before + 1 else int(at in outline.joined)
    if size < MIN_CHARACTERS:
        return inside, 1, -size
    return inside, 0, line[0].isspace(), zlib.crc32(line.encode())
