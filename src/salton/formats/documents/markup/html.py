"""The content of an HTML page, with its source lines."""

from collections.abc import Iterable
from itertools import accumulate

from salton.formats.documents.markup.boilerplate import Suspect, boilerplate
from salton.formats.documents.markup.page import Page
from salton.formats.documents.markup.page_text import PageText
from salton.formats.documents.section import Outline
from salton.formats.documents.text import read_text
from salton.formats.input_file import InputFile


def outlines(input_file: InputFile) -> list[Outline]:
    return [outline_html(read_text(input_file))]


def outline_html(text: str) -> Outline:
    page = Page(text)
    counts = page.counts()
    left_out = boilerplate(page.suspects, counts)
    outline = _without(page.text, left_out)
    if _has_body(outline):
        return outline
    # The page is only a list of links, so they are its content.
    return _without(page.text, (each for each in left_out if counts.mains and not each.in_main))


def _without(text: PageText, left_out: Iterable[Suspect]) -> Outline:
    # Suspects nest, so their lines are found by a running sum, in linear time.
    changes = [0] * (len(text.lines) + 1)
    for suspect in left_out:
        changes[suspect.lines.start] += 1
        changes[suspect.lines.stop] -= 1
    is_kept = [depth == 0 for depth in accumulate(changes[:-1])]
    kept = [at for at, keeps in enumerate(is_kept) if keeps]
    moved = list(accumulate(is_kept, initial=0))
    return Outline(
        lines=[text.lines[at] for at in kept],
        marks=[
            mark._replace(start=moved[mark.start], body=moved[mark.body])
            for mark in text.marks
            if is_kept[mark.start]
        ],
        title=text.title,
        numbers=[text.numbers[at] for at in kept],
    )


def _has_body(outline: Outline) -> bool:
    headings = {at for mark in outline.marks for at in range(mark.start, mark.body)}
    return any(line for at, line in enumerate(outline.lines) if at not in headings)


def shown_lines(fragment: str) -> list[str]:
    """Returns all the text of a piece of HTML, line for line with its source."""
    text = Page(fragment).text
    lines: list[list[str]] = [[] for _ in range(fragment.count("\n") + 1)]
    for line, number in zip(text.lines, text.numbers, strict=True):
        if line:
            lines[number - 1].append(line)
    return [" ".join(pieces) for pieces in lines]
