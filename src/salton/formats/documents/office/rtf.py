"""An RTF file's paragraphs, tables, notes and text boxes, under its headings."""

import re
from collections.abc import Callable
from typing import NamedTuple

from salton.formats import limits
from salton.formats.documents.office import rtf_words as words
from salton.formats.documents.office.flow import Flow, outline_body
from salton.formats.documents.office.omissions import note_embedded
from salton.formats.documents.office.rtf_text import Decoder
from salton.formats.documents.office.rtf_tokens import TEXT, Tokens
from salton.formats.documents.office.styles import level_of_name, level_of_outline
from salton.formats.documents.section import Outline
from salton.formats.input_file import BLOCK_BYTES, InputFile

START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?=\{\s*\\rtf)")
DESTINATIONS = (*words.ASIDES, *words.MARGINS, "fonttbl", "stylesheet", "fldinst", "upr", "sn")


def outlines(input_file: InputFile) -> list[Outline]:
    content = _content(input_file)
    if not (start := START.match(content)):
        raise input_file.no_text("not RTF; correct its suffix, or save it again as RTF")
    return [outline_body(input_file, _Reader(input_file, content[start.end() :]).read())]


def _content(input_file: InputFile) -> bytes:
    # RTF names its own code pages, and Latin-1 passes each byte through for them.
    input_file.encoding = "latin-1"
    content = bytearray()
    with input_file.text() as stream:
        while block := stream.read(BLOCK_BYTES):
            content += block.encode("latin-1")
            input_file.check_characters(len(content))
    return bytes(content)


class _Group(NamedTuple):
    """The state that a group takes from the one around it, and that ends with it."""

    flow: Flow
    destination: str = ""
    font: int | None = None
    fallback_length: int = 1
    is_raised: bool = False
    is_deleted: bool = False
    in_table: bool = False
    style: int = 0
    level: int | None = None


class _Reader:
    def __init__(self, input_file: InputFile, content: bytes) -> None:
        self._input_file = input_file
        self._tokens = Tokens(content)
        self._body = Flow()
        self._group = _Group(self._body)
        self._outer: list[_Group] = []
        self._decoder = Decoder(input_file, self._add)
        self._levels: dict[int, int | None] = {}
        self._shape_property = ""
        self._handlers = self._handlers_by_word()

    def _handlers_by_word(self) -> dict[str, Callable[[str, int | None], None]]:
        groups: dict[tuple[str, ...], Callable[[str, int | None], None]] = {
            ("{",): self._open,
            ("}",): self._close,
            DESTINATIONS: self._enter,
            ("ud",): self._enter_unicode_form,
            ("sv",): self._enter_shape_property,
            words.UNSHOWN: self._skip,
            words.CONTAINERS: lambda *_: None,
            tuple(words.CHARACTERS): lambda word, _: self._add(words.CHARACTERS[word]),
            (*words.EQUATION_TERMS, "chftn"): lambda *_: self._group.flow.add_gap(),
            words.PARAGRAPH_ENDS: self._end_paragraph,
            ("cell", "nestcell"): lambda *_: self._group.flow.end_cell(),
            ("row", "nestrow"): self._end_row,
            ("objemb", "objlink", "objautlink"): lambda *_: note_embedded(self._input_file),
            ("f", "uc", "plain", "super", "sub", "nosupersub", "up"): self._format_characters,
            ("deleted", "mvf"): self._format_characters,
            ("pard", "intbl", "s", "outlinelevel"): self._format_paragraph,
            Decoder.WORDS: lambda word, number: self._decoder.declare(
                word, number or 0, self._group.font
            ),
        }
        return {word: handler for group, handler in groups.items() for word in group}

    def read(self) -> Flow:
        decoder = self._decoder
        for word, number, text in self._tokens:
            if word == TEXT:
                decoder.add_bytes(text, self._group.font)
            elif word == "u":
                decoder.add_unit(number or 0, self._group.fallback_length)
            elif handler := self._handlers.get(name := word.removeprefix("*")):
                if name in words.CHARACTERS and decoder.is_fallback():
                    continue
                if name != "uc":  # This may stand between the halves of a surrogate pair.
                    decoder.flush()
                handler(name, number)
                if not self._outer:
                    if self._tokens.has_paragraphs_left():
                        self._input_file.note("what follows its closing brace was not read")
                    return self._body
            elif word != name:
                self._skip(name, number)
        decoder.flush()
        while self._outer:
            self._close("}", None)
        self._input_file.note("ends too soon, so text may be missing; get a new copy")
        return self._body

    def _add(self, text: str) -> None:
        if not self._group.is_deleted:
            self._group.flow.add(text, self._group.is_raised)

    def _open(self, word: str, number: int | None) -> None:
        if len(self._outer) == limits.MAX_RTF_NESTING:
            raise self._input_file.error(
                f"nested over {limits.MAX_RTF_NESTING} deep; save it again as RTF"
            )
        self._outer.append(self._group)
        if self._group.destination == "stylesheet":
            self._enter("style", None)

    def _skip(self, word: str, number: int | None) -> None:
        if len(self._outer) > 1:  # A stray word must not hide the rest of the document.
            self._tokens.skip_group()

    def _enter(self, destination: str, number: int | None) -> None:
        outer = self._group
        self._group = _Group(
            Flow(), destination, outer.font, outer.fallback_length, is_deleted=outer.is_deleted
        )

    def _enter_shape_property(self, word: str, number: int | None) -> None:
        (self._enter if self._shape_property in words.SHAPE_TEXTS else self._skip)(word, number)

    def _enter_unicode_form(self, word: str, number: int | None) -> None:
        """A `upr` group holds the same text twice, and only the second form is complete."""
        if self._group.destination == "upr" and len(self._outer) > 1:
            self._group = self._outer[-2]

    def _close(self, word: str, number: int | None) -> None:
        inner, self._group = self._group, self._outer.pop()
        if not self._outer:
            self._body.end_block(inner.level)
        if inner.flow is self._group.flow:
            return
        if inner.destination in words.ASIDES:
            self._group.flow.add_aside(inner.flow)
        elif inner.destination in words.MARGINS:
            self._body.add_margin(inner.flow)
        elif inner.destination == "sn":
            self._shape_property = inner.flow.text()
        elif inner.destination == "sv":
            self._group.flow.add_gloss(inner.flow.text())
        elif inner.destination == "fldinst":
            self._group.flow.add_field(inner.flow.text())
        elif inner.destination == "style" and inner.style:
            named = level_of_name(inner.flow.text().rstrip(";").partition(",")[0])
            self._levels[inner.style] = inner.level if named is None else named

    def _end_paragraph(self, word: str, number: int | None) -> None:
        if not (group := self._group).is_deleted:
            group.flow.end_paragraph(group.level, group.in_table)

    def _end_row(self, word: str, number: int | None) -> None:
        self._group.flow.end_paragraph(None, in_table=word == "nestrow")

    def _format_characters(self, word: str, number: int | None) -> None:
        group = self._group
        if word == "f":
            self._group = group._replace(font=number)
        elif word == "uc":
            self._group = group._replace(fallback_length=max(0, number or 0))
        elif word == "plain":
            self._group = group._replace(font=None, is_raised=False, is_deleted=False)
        elif word in ("deleted", "mvf"):
            self._group = group._replace(is_deleted=number != 0)
        else:
            self._group = group._replace(is_raised=word in ("super", "up") and number != 0)

    def _format_paragraph(self, word: str, number: int | None) -> None:
        group, number = self._group, number or 0
        if word == "pard":
            self._group = group._replace(in_table=False, style=0, level=None)
        elif word == "intbl":
            self._group = group._replace(in_table=True)
        elif word == "s":
            self._group = group._replace(style=number, level=self._levels.get(number))
        else:
            self._group = group._replace(level=level_of_outline(number))
