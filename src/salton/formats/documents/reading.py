"""A file read as sections."""

import os
import stat
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import IO, NamedTuple

from salton.errors import SourceError
from salton.formats import limits
from salton.formats.documents.binaries import binary_reason
from salton.formats.documents.markup import MARKDOWN
from salton.formats.documents.readers import READERS
from salton.formats.documents.section import Outline, Section
from salton.formats.documents.splitting import split
from salton.formats.documents.text import read_text
from salton.formats.input_file import InputFile, open_input
from salton.types.sync_options import TableOptions

RESTRUCTURED_TEXT = (".rst", ".rest")
PLAIN = (".txt", ".text", ".log")
STREAMED = (".mbox",)  # These are read a part at a time, so only their text is limited.


class Contents(NamedTuple):
    sections: list[Section]
    notes: list[str]  # on what was left out or guessed
    searchable: tuple[str, ...]  # the sections' fields that are worth searching


def read_document(
    path: Path, encoding: str | None = None, opened: IO[bytes] | None = None
) -> Contents:
    """Raises `SourceError` if the file cannot be read."""
    name = os.fsencode(path.name).decode(errors="replace").removesuffix(".gz")
    # Sphinx publishes its sources as page.rst.txt.
    if name.removesuffix(".txt").endswith(MARKDOWN + RESTRUCTURED_TEXT):
        name = name.removesuffix(".txt")
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise SourceError(f"{path}: not a regular file; save its content as one")
        if reason := binary_reason(path.name):
            raise SourceError(f"{path}: {reason}")
        with open_input(path, TableOptions(encoding=encoding), opened) as input_file:
            return _contents(input_file, name)
    except OSError as error:
        raise SourceError(
            f"{path}: cannot be read ({error.strerror}); check the path and its permissions"
        ) from None


def _contents(input_file: InputFile, name: str) -> Contents:
    sections: list[Section] = []
    searchable, characters = dict[str, None](), 0
    for outline in _outlines(input_file, name):
        input_file.check_characters(characters := characters + sum(map(len, outline.lines)))
        sections += split(outline, Path(name).stem)
        searchable |= dict.fromkeys(outline.searchable)
    return Contents(sections, input_file.notes, tuple(searchable))


def _outlines(input_file: InputFile, name: str) -> Iterable[Outline]:
    suffix = Path(name).suffix.lower() or ".pdf" * (input_file.magic == b"%PDF")
    if input_file.size > limits.MAX_DOCUMENT_BYTES and suffix not in STREAMED:
        raise input_file.error(f"larger than {limits.MAX_DOCUMENT_BYTES >> 30} GiB; split it")
    if suffix in READERS:
        return import_module(READERS[suffix]).outlines(input_file)  # type: ignore[no-any-return]
    return [_outline_lines(read_text(input_file).split("\n"), name, suffix).numbered()]


def _outline_lines(lines: list[str], name: str, suffix: str) -> Outline:
    if suffix in PLAIN:
        return Outline(lines)
    if suffix in RESTRUCTURED_TEXT:
        from salton.formats.documents.rst import outline_rst

        return outline_rst(lines)
    from salton.formats.documents.code import outline_code

    return outline_code(lines, name)
