"""Markdown's headings, as CommonMark defines them."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt

from salton.formats.documents.section import Mark, Outline
from salton.formats.documents.text import read_text
from salton.formats.input_file import InputFile

# Inline markup is most of a parser's work, and only headings need it.
BLOCKS = MarkdownIt().disable(["inline", "text_join"])
INLINE = MarkdownIt()
FRONT_MATTER_ENDS = {"---": ("---", "..."), "+++": ("+++",)}
FRONT_MATTER_KEY = re.compile(r"[\w\"'-][^:=]*[:=]")
TITLE = re.compile(r"title\s*[:=]\s*(?![\s>|])(.+)", re.IGNORECASE)


def outlines(input_file: InputFile) -> list[Outline]:
    return [outline_markdown(read_text(input_file).split("\n")).numbered()]


def outline_markdown(lines: list[str]) -> Outline:
    skipped = _front_matter_length(lines)
    tokens = BLOCKS.parse("\n" * skipped + "\n".join(lines[skipped:]))
    marks = [
        Mark(token.map[0], token.map[1], int(token.tag[1]), _plain(inline.content))
        for token, inline in pairwise(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    fences = (token.map for token in tokens if token.type == "fence" and token.map)
    titles = (found[1].strip("\"' ") for found in map(TITLE.match, lines[:skipped]) if found)
    return Outline(
        lines,
        marks,
        title=next(titles, ""),
        joined=frozenset(at for start, end in fences for at in range(start + 1, end)),
    )


def _front_matter_length(lines: list[str]) -> int:
    ends = FRONT_MATTER_ENDS.get(lines[0].rstrip(), ())
    last = next((at for at in range(1, len(lines)) if lines[at].rstrip() in ends), 0)
    # A file may also open with a horizontal rule.
    content = (line for line in lines[1:last] if line.strip() and not line.startswith("#"))
    return last + 1 if FRONT_MATTER_KEY.match(next(content, "")) else 0


def _plain(heading: str) -> str:
    return "".join(
        " " if token.type.endswith("break") else token.content
        for token in INLINE.parseInline(heading[:1000])[0].children or ()
        if token.type != "html_inline"
    )
