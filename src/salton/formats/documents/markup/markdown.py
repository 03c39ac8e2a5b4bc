"""A Markdown file as prose, with its front matter as fields."""

from typing import Any

from salton.errors import listing
from salton.formats.documents.markup.blocks import outline_markdown
from salton.formats.documents.markup.front_matter import (
    MAX_FIELDS,
    SEARCHABLE,
    front_matter_length,
    read_front_matter,
)
from salton.formats.documents.section import Outline
from salton.formats.documents.text import read_text
from salton.formats.input_file import InputFile


def outlines(input_file: InputFile) -> list[Outline]:
    source = read_text(input_file).split("\n")
    length = front_matter_length(source)
    outline = outline_markdown([""] * length + source[length:]).numbered()
    if not length:
        return [outline]
    try:
        fields = _fields(input_file, source[:length])
    except ValueError as error:
        input_file.note(f"its front matter is {error}, so it is read as text; correct it")
        return [outline._replace(lines=["", *source[1 : length - 1], *outline.lines[length - 1 :]])]
    if not any(outline.lines):
        input_file.note("holds only front matter, so no search finds it; add some text")
    titles = (value for name, value in fields.items() if name.lower() == "title")
    return [
        outline._replace(
            title=next((title for title in titles if isinstance(title, str)), ""),
            fields=fields,
            searchable=tuple(name for name in fields if name.lower() in SEARCHABLE),
        )
    ]


def _fields(input_file: InputFile, lines: list[str]) -> dict[str, Any]:
    fields, left_out = read_front_matter(lines)
    if left_out:
        input_file.note(
            f"left out of its front matter: {listing(name[:64] for name in left_out)};"
            f" up to {MAX_FIELDS} keys with plain names and short, plain values become fields"
        )
    return fields
