"""Text gathered in reading order, as paragraphs and table rows."""

import re
from typing import NamedTuple

from salton.formats.documents.office.omissions import no_text
from salton.formats.documents.office.runs import RUBY_FIELD, Run, join_runs
from salton.formats.documents.section import Mark, Outline
from salton.formats.input_file import InputFile

LINE_BREAK: Run = ("\n", False)
PAGE_NUMBER = re.compile(r"(?:[\W\d]|page|of)*+", re.IGNORECASE)
FILE_NAME = re.compile(r".*\.(?:bmp|emf|gif|jpe?g|png|svg|tiff?|wmf)", re.IGNORECASE)


class Block(NamedTuple):
    """A paragraph or a table row. Only a heading has a level."""

    text: str
    level: int | None = None


class Flow:
    """A body, note, text box or slide. What would interrupt a block is put after that block."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.has_text = False  # Descriptions of pictures do not count.
        self._runs: list[Run] = []
        self._wants_gap = False
        self._glosses: list[str] = []
        self._asides: list[Block] = []
        self._margins: dict[str, None] = {}

    def add(self, text: str, is_raised: bool = False) -> None:
        if not text:
            return
        if self._wants_gap and self._runs and (self._runs[-1][0][-1] + text[0]).isalnum():
            self._runs.append((" ", False))
        self._wants_gap = False
        self._runs.append((text, is_raised))

    def add_gap(self) -> None:
        """Keeps the next text from fusing with the last."""
        self._wants_gap = True

    def add_gloss(self, text: str) -> None:
        """Adds the reading of ruby, or the description of a picture."""
        if text and not FILE_NAME.fullmatch(text):
            self._glosses.append(text)

    def add_field(self, instruction: str) -> None:
        """Adds the ruby that a field's instruction holds, since such a field has no value."""
        if ruby := RUBY_FIELD.match(instruction):
            self.add_gloss(ruby[1])
            self.add(ruby[2])

    def add_aside(self, aside: "Flow") -> None:
        """Adds a note, comment or text box. A heading in it would not head what follows it."""
        aside.end_block()
        self.has_text |= aside.has_text
        self._asides += (Block(block.text) for block in aside.blocks)

    def add_margin(self, margin: "Flow") -> None:
        """Adds a page header or footer, which is given once, after the body."""
        margin.end_block()
        texts = (block.text for block in margin.blocks)
        self._margins |= {text: None for text in texts if not PAGE_NUMBER.fullmatch(text)}

    def end_paragraph(self, level: int | None, in_table: bool) -> None:
        if not in_table:
            self.end_block(level)
        elif self._runs[-1:] != [LINE_BREAK]:
            self._runs.append(LINE_BREAK)

    def end_cell(self) -> None:
        if self._runs[-1:] == [LINE_BREAK]:
            self._runs.pop()
        self.add("\t")

    def end_block(self, level: int | None = None) -> None:
        if text := join_runs(self._runs).strip():
            self.blocks.append(Block(text, level))
            self.has_text = True
        if glosses := " ".join(self._glosses).strip():
            self.blocks.append(Block(glosses))
        self.blocks += self._asides
        self._runs, self._glosses, self._asides = [], [], []

    def text(self) -> str:
        self.end_block()
        return " ".join(block.text for block in self.blocks)

    def outline(self) -> Outline:
        self.end_block()
        lines: list[str] = []
        marks = []
        for block in self.blocks:
            start = len(lines)
            lines += [*block.text.split("\n"), ""]
            if block.level is not None:
                marks.append(Mark(start, len(lines), block.level, block.text))
        if self._margins:
            if marks:  # The margins do not belong under the last heading.
                marks.append(Mark(len(lines), len(lines), 0))
            lines += "\n".join(self._margins).split("\n")
        return Outline(lines, marks)


def outline_body(input_file: InputFile, body: Flow) -> Outline:
    outline = body.outline()
    if not body.has_text:
        raise no_text(input_file)
    return outline
